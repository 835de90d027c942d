"""Writes a backup of a store that may be serving."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from pharynx.disk import replacing
from pharynx.errors import PharynxError
from pharynx.packs.registry import PackRegistry
from pharynx.settings import DATASET_KEY
from pharynx.store import audit
from pharynx.store.backups import archive
from pharynx.store.backups.replay import replay
from pharynx.store.backups.table_copy import LOCAL, SHORT_LIVED, copy_rows, copy_tables
from pharynx.store.database import sqlite
from pharynx.store.database.engine import open_sqlite, snapshot
from pharynx.store.store import Store
from pharynx.store.tables import AnalysisRow, Base, now
from pharynx.store.trail import AuditRow, Head, head_of


@dataclass
class Summary:
    head: Head | None = None
    records: int = 0
    # Those whose uploads the store itself has lost.
    incomplete: list[str] = field(default_factory=list)


def back_up(store: Store, path: Path) -> Summary:
    """The file appears whole or not at all."""
    if path.exists():
        raise PharynxError("bad_output", f"{path} exists. Give the backup a new name.")
    if not path.parent.is_dir():
        raise PharynxError("bad_output", f"There is no folder {path.parent}.")
    label = archive.Label(release=version("pharynx"), made_at=now())
    store.audit.add(audit.operator(), "backup")
    with replacing(path) as draft, archive.writing(draft, label) as writer:
        # Beside the backup, where an erasure is not expected to reach.
        scratch = Path(tempfile.mkdtemp(dir=draft.parent))
        copy = open_sqlite(scratch)
        try:
            with snapshot(store.engine) as source, copy.begin() as target:
                copy_tables(source, target, without=LOCAL | SHORT_LIVED)
            summary = _add_media(store, copy, writer, scratch)
        finally:
            copy.dispose()
        store.sync_packs()
        _add_packs(store.pack_registry, writer)
        if (key := store.data_dir / DATASET_KEY).exists():
            writer.add(key.name, io.BytesIO(key.read_bytes()))
        with (scratch / sqlite.FILE).open("rb") as database:
            writer.add(archive.DATABASE, database)
    return summary


def _add_media(store: Store, copy: sa.Engine, writer: archive.Writer, scratch: Path) -> Summary:
    summary = Summary()
    for record_id, uploads in _records(copy):
        with ExitStack() as stack:
            files = {}
            for path in stack.enter_context(store.blobs.reading_all(record_id, scratch)):
                with suppress(FileNotFoundError):
                    files[path.name] = stack.enter_context(path.open("rb"))
            # A row goes before its files. If it is still there, none of these was being erased.
            if not store.analyses.existing([record_id]):
                continue
            if any(str(index) not in files for index in range(len(uploads))):
                summary.incomplete.append(record_id)
            for name in sorted(filter(archive.NAME.fullmatch, files)):
                writer.add(f"media/{record_id}/{name}", files[name])
    with store.engine.connect() as source, copy.begin() as target:
        # Copying takes hours at a large site. What was erased or withdrawn meanwhile stays so.
        since, entries = head_of(target), Base.metadata.tables[AuditRow.__tablename__]
        copy_rows(source, target, entries, AuditRow.position > since.position)
        erased = replay(target, since).erased
        summary.head = head_of(target)
        summary.records = target.scalar(sa.select(sa.func.count(AnalysisRow.id))) or 0
    if erased:
        sqlite.rebuild(copy)
    return summary


def _records(copy: sa.Engine) -> Iterator[tuple[str, list[Any]]]:
    with copy.connect() as connection:
        yield from connection.execute(sa.select(AnalysisRow.id, AnalysisRow.files))


def _add_packs(pack_registry: PackRegistry, writer: archive.Writer) -> None:
    """Also those rolled back, since records name them."""
    history = pack_registry.history()
    for folder in sorted({pack_registry.folder(event) for event in history.events}):
        for path in sorted(folder.glob("*")):
            if path.is_file() and archive.NAME.fullmatch(path.name):
                with path.open("rb") as file:
                    writer.add(f"packs/{folder.name}/{path.name}", file)
    writer.add(archive.HISTORY, io.BytesIO(history.model_dump_json(indent=1).encode()))
