"""Takes a site that has outgrown one machine from SQLite to PostgreSQL."""

import uuid
from contextlib import ExitStack
from pathlib import Path

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.settings import Settings
from pharynx.store import audit
from pharynx.store.backups.table_copy import LOCAL, copy_tables, is_empty
from pharynx.store.database import postgresql, sqlite, vacuum
from pharynx.store.database.engine import is_in_use, open_postgresql, open_sqlite
from pharynx.store.deliveries import Outbox
from pharynx.store.files.blobs import Blobs
from pharynx.store.records.analyses import UNFINISHED, Analyses
from pharynx.store.tables import AnalysisRow, SiteRow


def move_to_postgresql(settings: Settings) -> Path:
    """Copies everything or nothing, and says where it left the old file."""
    file = settings.data_dir / sqlite.FILE
    if settings.database_url is None or not file.exists():
        raise PharynxError("bad_database", f"This needs PHARYNX_DATABASE_URL, and {file}.")
    old, new = open_sqlite(settings.data_dir), open_postgresql(settings.database_url)
    in_use = is_in_use(old)
    with ExitStack() as stack:
        # Closing the last connection also folds the log into the file.
        stack.callback(old.dispose)
        stack.callback(new.dispose)
        source = stack.enter_context(old.connect())
        target = stack.enter_context(postgresql.locked_transaction(new, "site"))
        source.exec_driver_sql("BEGIN IMMEDIATE")
        if in_use or source.scalar(
            sa.select(sa.exists().where(AnalysisRow.status.in_(UNFINISHED)))
        ):
            message = "Let Pharynx finish its queue on SQLite, then stop it and try again."
            raise PharynxError("store_in_use", message)
        if not is_empty(target) or target.scalar(sa.select(SiteRow.id)):
            raise PharynxError("bad_database", "The PostgreSQL database is not empty.")
        copy_tables(source, target, without=LOCAL)
        # Or the first process to start would claim the records for its own, empty folder.
        Blobs(settings.data_dir, Analyses(new, Outbox(new, settings))).set_site(
            site := uuid.uuid4().hex
        )
        target.execute(sa.insert(SiteRow).values(id=site))
        audit.append(target, audit.operator(), "move")
    (settings.data_dir / postgresql.MARKER).touch()
    for name in sqlite.RESERVE, sqlite.LAST_RESERVE, vacuum.REQUESTED_MARKER, vacuum.STARTED_MARKER:
        (settings.data_dir / name).unlink(missing_ok=True)
    return file.rename(file.with_suffix(".moved"))
