"""Erases records with their files: on request, or once they are old enough."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

import sqlalchemy as sa

from pharynx.settings import Settings
from pharynx.store import audit
from pharynx.store.database import sqlite
from pharynx.store.database.vacuum import Vacuum
from pharynx.store.files.blobs import Blobs
from pharynx.store.records.analyses import Analyses
from pharynx.store.records.retention import Retention

log = logging.getLogger(__name__)

BATCH = 100
WARN_SECONDS = 3600


class Erasure:
    def __init__(
        self, settings: Settings, engine: sa.Engine, analyses: Analyses, blobs: Blobs
    ) -> None:
        self._data_dir, self._analyses, self._blobs = settings.data_dir, analyses, blobs
        days, self._warned_at = settings.retention_days, -math.inf
        self.retention = Retention(engine, days) if days else None
        self.vacuum = Vacuum(settings, engine)

    def erase(self, record_ids: Sequence[str], by: audit.Actor, reason: str) -> list[str]:
        """All or none. It returns those that nobody else erased first."""
        return sqlite.retry_if_disk_full(
            self._data_dir, partial(self._erase, record_ids, by, reason)
        )

    def run_maintenance(self) -> None:
        if self.retention and (due := self.retention.due(BATCH)):
            if not self.retention.needs_confirming():
                self.erase(due, audit.SERVICE, "retention")
            elif time.monotonic() - self._warned_at > WARN_SECONDS:
                self._warned_at = time.monotonic()
                log.warning(
                    "Retention erases nothing, as some records are far older than %d days. Check "
                    "PHARYNX_RETENTION_DAYS and the clock, then run `pharynx retention`.",
                    self.retention.days,
                )
        self.vacuum.run_maintenance()

    def _erase(self, record_ids: Sequence[str], by: audit.Actor, reason: str) -> list[str]:
        # Before, in case of a crash, and after, in case a rebuild began in between.
        self.vacuum.request()
        with ExitStack() as files:
            for record_id in record_ids:
                files.enter_context(self._blobs.consistent_with_row(record_id, erasing=True))
            erased = self._analyses.erase(*record_ids, by=by, reason=reason)
        self.vacuum.request()
        return erased
