"""Checks a backup, and puts it into an empty store."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.disk import locked, replacing
from pharynx.errors import PharynxError
from pharynx.packs.registry import PackRegistry
from pharynx.settings import DATASET_KEY
from pharynx.store import audit, trail
from pharynx.store.backups import archive
from pharynx.store.backups.replay import Replayed, replay
from pharynx.store.backups.table_copy import LOCAL, SHORT_LIVED, copy_tables, is_empty
from pharynx.store.database import sqlite
from pharynx.store.database.engine import advisory_lock, is_in_use, open_sqlite
from pharynx.store.deliveries import FHIR, PACS, DeliveryRow
from pharynx.store.records.analyses import UNFINISHED
from pharynx.store.store import Store
from pharynx.store.tables import AnalysisRow


@dataclass(frozen=True)
class Backup:
    """One that was found sound. Its database is unpacked, and has today's schema."""

    file: IO[bytes]
    label: archive.Label
    database: sa.Engine
    pack_registry: PackRegistry
    key: Path
    record_ids: set[str]
    replayed: Replayed


@contextmanager
def checked(path: Path, data_dir: Path, later_trail: Path | None = None) -> Iterator[Backup]:
    """With a later export of its trail, it lacks what was erased or withdrawn since."""
    with path.open("rb") as file:
        label = archive.label_of(file)
        with _scratch_in(data_dir) as scratch:
            database = _unpacked(file, scratch)
            try:
                with database.begin() as connection:
                    since = trail.head_of(connection)
                    if later_trail:
                        with later_trail.open("rb") as export:
                            trail.extend(connection, export)
                    replayed = replay(connection, since)
                    record_ids = set(connection.scalars(sa.select(AnalysisRow.id)))
                # An id names a folder, which an erasure would remove.
                if not all(map(archive.NAME.fullmatch, record_ids)):
                    raise archive.damaged("a record has an id that Pharynx never gives")
                key = scratch / DATASET_KEY
                yield Backup(
                    file, label, database, PackRegistry(scratch), key, record_ids, replayed
                )
            finally:
                database.dispose()


def require_empty_store(store: Store, backup: Backup) -> None:
    """Files of the backup's own may be there: a restore that was cut short leaves them."""
    if is_in_use(store.engine):
        raise PharynxError("store_in_use", "Stop every Pharynx process on this store first.")
    with store.engine.connect() as connection:
        _require_empty(connection)
    installed = store.pack_registry.history().events
    if store.blobs.record_ids() - backup.record_ids or (
        backup.pack_registry.history().events[: len(installed)] != installed
    ):
        message = f"{store.blobs.place} holds files that the backup lacks. Use an empty place."
        raise PharynxError("store_not_empty", message)
    key = store.data_dir / DATASET_KEY
    if backup.key.exists() and key.exists() and key.read_bytes() != backup.key.read_bytes():
        raise PharynxError("store_not_empty", f"{key} is not the backup's. Move it away.")


def restore(store: Store, backup: Backup, enqueue: Callable[[Session, str, str], None]) -> None:
    """The rows come last and together, so that no record is ever without its files."""
    for member in archive.members(backup.file):
        match member.name.split("/"):
            case ["media", record_id, name] if record_id in backup.record_ids:
                with store.blobs.restoring_file(record_id, name) as file:
                    shutil.copyfileobj(member, file)
    _restore_packs(store, backup.pack_registry)
    if backup.key.exists():
        with replacing(store.data_dir / DATASET_KEY) as draft:
            shutil.copyfile(backup.key, draft)
    with backup.database.connect() as source, Session(store.engine) as session, session.begin():
        advisory_lock(target := session.connection(), "audit")
        _require_empty(target)
        copy_tables(source, target, without=LOCAL | SHORT_LIVED)
        _hold_deliveries(target)
        change = sa.update(AnalysisRow).where(AnalysisRow.status.in_(UNFINISHED))
        change = change.values(status="queued", progress=None)
        for row in target.execute(change.returning(AnalysisRow.id, AnalysisRow.kind)).all():
            enqueue(session, row.id, row.kind)
        audit.append(target, audit.operator(), "restore", made_at=backup.label.made_at.isoformat())


def _hold_deliveries(target: sa.Connection) -> None:
    """A chart may have been sent a later revision since, which an older one must not replace."""
    target.execute(sa.update(DeliveryRow).values(holder=None, held_until=None))
    to_charts = sa.update(DeliveryRow).where(DeliveryRow.destination.in_((FHIR, PACS)))
    target.execute(to_charts.values(due_at=None, error="Held back by a restore."))


def _require_empty(connection: sa.Connection) -> None:
    if not is_empty(connection):
        message = "This store is not empty. Restore into a new data folder and database."
        raise PharynxError("store_not_empty", message)


@contextmanager
def _scratch_in(data_dir: Path) -> Iterator[Path]:
    """It has one name, so that the next try clears what a killed one left."""
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(data_dir / "restoring.lock"):
        shutil.rmtree(scratch := data_dir / "restoring", ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch)


def _unpacked(file: IO[bytes], scratch: Path) -> sa.Engine:
    """Reads it all. The media are only hashed, as a bucket's may not fit on this disk."""
    for member in archive.members(file):
        if not member.name.startswith("media/"):
            (path := scratch / member.name).parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(member, copy)
    if not (scratch / archive.DATABASE).exists():
        raise archive.damaged(f"it has no {archive.DATABASE}")
    (scratch / archive.DATABASE).rename(scratch / sqlite.FILE)
    return open_sqlite(scratch)


def _restore_packs(store: Store, kept: PackRegistry) -> None:
    history = kept.history()
    with store.changing_packs() as pack_registry:
        for event in history.events:
            pack_registry.folder(event).mkdir(parents=True, exist_ok=True)
            for path in kept.folder(event).glob("*"):
                with replacing(pack_registry.folder(event) / path.name) as draft:
                    shutil.copyfile(path, draft)
        pack_registry.catch_up(history)
