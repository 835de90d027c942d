"""The database of a site with one machine: a file in the data folder."""

import fcntl
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

FILE = "pharynx.sqlite"

_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",  # an acknowledged upload outlives a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # an erased record leaves the file, not only the index
)


def engine_in(data_dir: Path) -> sa.Engine:
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(data_dir / FILE)),
        connect_args={"timeout": 30, "isolation_level": "IMMEDIATE"},
        hide_parameters=True,
        max_overflow=-1,
    )
    sa.event.listen(engine, "connect", _configure)
    return engine


@contextmanager
def migrating(engine: sa.Engine) -> Iterator[sa.Connection]:
    with Path(str(engine.url.database)).with_name("migration.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with engine.connect() as connection:
            # Rebuilding a table drops it, which would cascade to the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            # sqlite3 begins no transaction for DDL, and half a migration could not be resumed.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
        engine.dispose()


def empty_log(engine: sa.Engine) -> None:
    """Writers wait while this waits for readers, so it soon gives up. Housekeeping repeats it."""
    with closing(sqlite3.connect(str(engine.url.database), timeout=0.1)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
