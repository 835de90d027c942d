"""A worker's heartbeat, and the chores that it shares with the other workers."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack

from pharynx.analyses.analyser import LoadedModel
from pharynx.analyses.findings import Findings
from pharynx.jobs.queue import Queue
from pharynx.store.database.outages import OUTAGES, name_of
from pharynx.store.store import Store

log = logging.getLogger(__name__)

GIVEN_UP = Findings.failed(
    "interrupted", "The analysis was interrupted too often to finish. Send the file again."
)


def repeat(chore: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    """On a thread of its own, so that no chore waits for another."""

    def loop() -> None:
        failing = False
        while not stopping.wait(seconds):
            try:
                chore()
                failing = False
            except Exception as error:
                if not failing and not stopping.is_set():
                    fault = None if isinstance(error, OUTAGES) else error
                    message = "`%s` fails with %s, and is being retried"
                    log.error(message, chore.__name__, name_of(error), exc_info=fault)
                failing = True

    threading.Thread(target=loop, name=chore.__name__, daemon=True).start()


class Heartbeat:
    def __init__(self, store: Store, queue: Queue, worker_id: str, takeover_s: float) -> None:
        self._store, self._queue, self._id, self._takeover_s = store, queue, worker_id, takeover_s
        self._cut_off_at, self._cut_off, self._left = -math.inf, False, False
        # A process with no analysers never beats, so it would not notice an outage.
        self._beats = False
        self._beating = threading.Lock()
        self.models: list[LoadedModel] = []
        self.able = True

    def beat(self) -> None:
        with self._beating:
            self._beats = True
            try:
                if self.able and not self._left:
                    self._store.workers.beat(self._id, self.models)
            except OUTAGES:
                self._cut_off = True
                raise
            if self._cut_off:
                self._cut_off_at, self._cut_off = time.monotonic(), False

    def leave(self) -> None:
        """The others then take over what is unfinished, without waiting for a silence."""
        with self._beating:
            self._left = True
            self._store.workers.leave(self._id)

    def keep_house(self) -> None:
        """A chore that fails holds up no other: retention must go on when the disk is full."""
        with ExitStack() as chores:
            chores.callback(self._store.follow_packs)
            chores.callback(self._store.tidy)
            self._tend_queue()

    def _tend_queue(self) -> None:
        # After an outage every worker looks dead, until it has had the time to beat again.
        settled = not self._cut_off and time.monotonic() - self._cut_off_at > self._takeover_s
        if self._beats and settled and (taken := self._queue.take_over(self._store.workers.alive)):
            log.info("Took over %d jobs from a worker that is gone", taken)
        self._queue.clear_ended(self._give_up)

    def _give_up(self, record_id: str) -> None:
        if claimed := self._store.analyses.claim(record_id):
            self._store.analyses.finish(record_id, claimed.attempt, GIVEN_UP)
