"""Takes records from the queue, has a child analyse each and stores what comes out."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from pharynx.analyses.analyser import LoadedModel
from pharynx.analyses.findings import Findings
from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError
from pharynx.jobs.pool import Child, CrashError, HangError, Pool, Spec
from pharynx.jobs.queue import Queue
from pharynx.packs.shelf import History, Shelf
from pharynx.settings import Settings
from pharynx.store.store import Store

log = logging.getLogger(__name__)

ANALYSER = "pharynx.analyses.analyser:Analyser.warmed"
MAX_CRASHES = 3
DRAIN_SECONDS = 20
RESTART_SECONDS = 2
SHELF_SECONDS = 0.25

CRASHED = Findings.failed(
    "crashed",
    "The file crashed the analysis three times. Export it in another format and send it again.",
)
GIVEN_UP = Findings.failed(
    "interrupted", "The analysis was interrupted too often to finish. Send the file again."
)


class _UnwantedError(Exception):
    """The record was erased, or another worker has taken it over."""


class Worker:
    def __init__(self, settings: Settings, store: Store, factory: str = ANALYSER) -> None:
        self._settings, self._store, self._id = settings, store, uuid.uuid4().hex
        spec = Spec(factory, (settings,), settings.job_seconds, settings.job_megabytes)
        self._pool = Pool(spec, settings.analysers)
        self._models: list[LoadedModel] = []
        self._shelf, self._announced = Shelf(settings.data_dir), History()
        self._able = True
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep_house, name="housekeeping", daemon=True)
        self.queue = Queue(store.engine, self._id)
        self.on_finish: Callable[[str], None] = lambda record_id: None

    def start(self) -> None:
        try:
            self._pool.wait_until_started()
        except CrashError as error:
            raise PharynxError("bad_start", f"The models could not be loaded: {error}") from error
        self._announce_models()
        self._store.workers.beat(self._id, self._models)
        self.queue.start(self.run, self._settings.analysers)
        self._keeper.start()
        threading.Thread(target=self._follow_shelf, name="packs", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join()
        self.queue.stop(DRAIN_SECONDS)
        self._store.workers.leave(self._id)
        self._pool.close()

    def run(self, record_id: str) -> None:
        """Safe to repeat, and to race with another worker or with an erasure."""
        for crashes in range(1, MAX_CRASHES + 1):
            with self._started_child() as child:
                claimed = self._store.analyses.claim(record_id)
                if claimed is None:
                    return
                kind, attempt, fields, files = claimed
                paths, attachments = self._store.blobs.by_field(record_id, files)
                form, models = ANALYSES[kind].form.model_validate(fields), []
                try:
                    findings, models = child.call(
                        "analyse",
                        *(kind, paths, form, attachments, self._store.blobs.folder(record_id)),
                        on_progress=partial(self._advance, record_id, attempt),
                    )
                except _UnwantedError:
                    return
                except PharynxError as error:
                    findings = Findings.failed(error.code, error.message)
                except HangError:
                    limit = f"{self._settings.job_seconds:g} s"
                    message = f"The analysis made no progress for {limit}. Export the file again."
                    findings = Findings.failed("timed_out", message)
                except CrashError as error:
                    log.warning("Analysis %s crashed: %s", record_id, error)
                    if crashes < MAX_CRASHES:
                        continue
                    findings = CRASHED
            self._store.analyses.finish(record_id, attempt, findings, models)
            self.on_finish(record_id)
            log.info("Analysis %s: %s", record_id, findings.status)
            return

    def _advance(self, record_id: str, attempt: int, share: float) -> None:
        if not self._store.analyses.advance(record_id, attempt, share):
            raise _UnwantedError

    @contextmanager
    def _started_child(self) -> Iterator[Child]:
        """Waits for a child that works. One that cannot start is no fault of the next file."""
        while True:
            with self._pool.child() as child:
                try:
                    child.wait_until_started()
                except (PharynxError, CrashError, HangError) as error:
                    log.error("An analyser cannot start, so jobs wait: %s", error)
                    self._able = False
                else:
                    self._able = True
                    yield child
                    return
            if self._stopping.wait(RESTART_SECONDS):
                # Not an Exception, which the queue would count against the job.
                raise SystemExit

    def _give_up(self, record_id: str) -> None:
        if claimed := self._store.analyses.claim(record_id):
            self._store.analyses.finish(record_id, claimed.attempt, GIVEN_UP)

    def _announce_models(self) -> None:
        history = self._shelf.history()
        with self._pool.child() as child:
            self._models = child.call("models")
        self._store.workers.announce(self._id, self._models)
        self._announced = history

    def _follow_shelf(self) -> None:
        """Apart from the heartbeat, which must never wait for a child."""
        while not self._stopping.wait(SHELF_SECONDS):
            try:
                if self._shelf.history() != self._announced:
                    self._announce_models()
            except Exception:
                log.exception("The installed packs could not be loaded")
                self._stopping.wait(self._settings.takeover_seconds)

    def _keep_house(self) -> None:
        while not self._stopping.wait(self._settings.takeover_seconds / 5):
            try:
                if self._able:
                    self._store.workers.beat(self._id, self._models)
                if taken := self.queue.take_over(self._store.workers.alive):
                    log.info("Took over %d jobs from a worker that is gone", taken)
                self.queue.clear_ended(self._give_up)
                self._store.tidy()
            except Exception:
                log.exception("Housekeeping failed and will be tried again")
