"""A worker's heartbeat, and the periodic maintenance that it shares with the other workers."""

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


def repeat(task: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    """Runs a periodic task on a thread of its own, so that no task waits for another."""

    def loop() -> None:
        failing = False
        while not stopping.wait(seconds):
            try:
                task()
                failing = False
            except Exception as error:
                if not failing and not stopping.is_set():
                    fault = None if isinstance(error, OUTAGES) else error
                    message = "`%s` fails with %s, and is being retried"
                    log.error(message, task.__name__, name_of(error), exc_info=fault)
                failing = True

    threading.Thread(target=loop, name=task.__name__, daemon=True).start()


class Heartbeat:
    def __init__(self, store: Store, queue: Queue, worker_id: str, takeover_s: float) -> None:
        self._store, self._queue, self._id, self._takeover_s = store, queue, worker_id, takeover_s
        self._reconnected_at, self._disconnected, self._deregistered = -math.inf, False, False
        # A process with no analysers never beats, so it would not notice an outage.
        self._beats = False
        self._lock = threading.Lock()
        self.models: list[LoadedModel] = []
        self.healthy = True

    def beat(self) -> None:
        with self._lock:
            self._beats = True
            try:
                if self.healthy and not self._deregistered:
                    self._store.workers.beat(self._id, self.models)
            except OUTAGES:
                self._disconnected = True
                raise
            if self._disconnected:
                self._reconnected_at, self._disconnected = time.monotonic(), False

    def deregister(self) -> None:
        """The others then take over what is unfinished, without waiting for the timeout."""
        with self._lock:
            self._deregistered = True
            self._store.workers.deregister(self._id)

    def run_maintenance(self) -> None:
        """A task that fails holds up no other: retention must go on when the disk is full."""
        with ExitStack() as tasks:
            tasks.callback(self._store.sync_packs)
            tasks.callback(self._store.run_maintenance)
            self._recover_jobs()

    def _recover_jobs(self) -> None:
        # After an outage every worker looks dead, until it has had the time to beat again.
        connected_s = time.monotonic() - self._reconnected_at
        settled = not self._disconnected and connected_s > self._takeover_s
        if self._beats and settled and (taken := self._queue.take_over(self._store.workers.alive)):
            log.info("Took over %d jobs from a worker that is gone", taken)
        self._queue.delete_finished(self._give_up)

    def _give_up(self, record_id: str) -> None:
        if claimed := self._store.analyses.claim(record_id):
            self._store.analyses.finish(record_id, claimed.attempt, GIVEN_UP)
