"""Opens the database and brings its schema up to date."""

import fcntl
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError

from pharynx.errors import PharynxError

FILE = "pharynx.sqlite"

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # an acknowledged upload outlives a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # an erased record leaves the file, not only the index
)


def open_database(data_dir: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(data_dir / FILE)),
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
        hide_parameters=True,
        max_overflow=-1,
    )
    sa.event.listen(engine, "connect", _configure)
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (data_dir / "migration.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _migrate(engine)
    except (OSError, sa.exc.DatabaseError) as error:
        cause = getattr(error, "orig", error)
        raise PharynxError(
            "bad_data_dir", f"The store in {data_dir} cannot be opened: {cause}"
        ) from error
    return engine


def forget_deleted(engine: sa.Engine) -> None:
    """Empties the write-ahead log, which still holds the old copies of deleted rows.

    Writers wait while this waits for readers, so it soon gives up. Housekeeping repeats it.
    """
    with closing(sqlite3.connect(str(engine.url.database), timeout=0.1)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _migrate(engine: sa.Engine) -> None:
    config = Config()
    config.set_main_option("script_location", "pharynx.store:migrations")
    with engine.connect() as connection:
        # Rebuilding a table drops it, which would cascade to the rows that refer to it.
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        # sqlite3 begins no transaction for DDL, and half a migration could not be resumed.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            message = "A newer release of Pharynx wrote this data folder. Upgrade to open it."
            raise PharynxError("newer_store", message) from error
        connection.commit()
    engine.dispose()
