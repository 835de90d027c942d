"""Schedules SQLite's VACUUM, which rids the file of any stray copy of an erased row."""

import logging
import shutil
import time
from contextlib import suppress
from datetime import timedelta

import sqlalchemy as sa

from pharynx.settings import Settings
from pharynx.store.database import sqlite
from pharynx.store.database.engine import is_postgresql
from pharynx.store.tables import now
from pharynx.store.trail import AuditRow

log = logging.getLogger(__name__)

# Empty files, dated by the first erasure since a rebuild began and by that beginning.
REQUESTED_MARKER, STARTED_MARKER = "unscrubbed", "scrubbing"

# Writers wait during a rebuild. So erasures share one, and a large file's waits for idle time.
SMALL_BYTES = 250_000_000
SMALL_AFTER = timedelta(hours=1)
LARGE_AFTER, LARGE_AT_LATEST = timedelta(days=1), timedelta(days=7)
IDLE_TIME = timedelta(minutes=15)

# Programs poll all night.
_LAST_WORK = (
    sa.select(AuditRow.at)
    .where(AuditRow.action.not_in(("list", "search", "refuse")))
    .order_by(AuditRow.position.desc())
    .limit(1)
)


class Vacuum:
    """It does nothing on PostgreSQL."""

    def __init__(self, settings: Settings, engine: sa.Engine) -> None:
        self._engine, self._file = engine, settings.data_dir / sqlite.FILE
        self._spare_bytes = settings.min_free_megabytes * 1e6
        self._requested = settings.data_dir / REQUESTED_MARKER
        self._started = settings.data_dir / STARTED_MARKER

    def request(self) -> None:
        if not is_postgresql(self._engine):
            self._requested.open("a").close()

    def run_if_small(self) -> None:
        """Now, if that keeps nobody waiting for long."""
        if not is_postgresql(self._engine) and self._is_small():
            self._vacuum()

    def run_maintenance(self) -> None:
        waited = self._waited()
        if waited > SMALL_AFTER and (
            self._is_small()
            or waited > LARGE_AT_LATEST
            or (waited > LARGE_AFTER and self._is_idle())
        ):
            self._vacuum()

    def _vacuum(self) -> None:
        # In this order, neither a crash nor an erasure meanwhile is forgotten.
        self._started.touch()
        self._requested.unlink(missing_ok=True)
        # The new file is written twice: beside the old one, and into its log.
        needed = 2 * self._file.stat().st_size + (0 if self._is_small() else self._spare_bytes)
        try:
            if shutil.disk_usage(self._file.parent).free < needed:
                raise OSError(f"It needs {needed / 1e6:.1f} MB of free disk.")
            sqlite.rebuild(self._engine)
        except OSError as error:
            log.warning("The database will be rebuilt later. %s", error)
        else:
            self._started.unlink(missing_ok=True)

    def _waited(self) -> timedelta:
        """Since the last try, if that failed or is still running."""
        for marker in self._started, self._requested:
            with suppress(FileNotFoundError):
                return timedelta(seconds=time.time() - marker.stat().st_mtime)
        return timedelta()

    def _is_small(self) -> bool:
        return self._file.stat().st_size <= SMALL_BYTES

    def _is_idle(self) -> bool:
        with self._engine.connect() as connection:
            last = connection.scalar(_LAST_WORK)
        return last is None or now() - last > IDLE_TIME
