"""The database of a site with one machine: a file in the data folder."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa
from pydantic_core import from_json

from pharynx.disk import locked
from pharynx.store.database.outages import is_disk_full

FILE = "pharynx.sqlite"
# Even to read takes a little room, which these files give up when the disk is full. Whatever
# filled it may take that too, so the second is kept until it is needed to start or to erase.
RESERVE, LAST_RESERVE, RESERVE_BYTES = "reserve", "last-reserve", 8_000_000

T = TypeVar("T")

_VACUUM = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=30).execute('VACUUM')"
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
        json_deserializer=from_json,
        max_overflow=-1,
    )
    sa.event.listen(engine, "connect", _configure)

    @sa.event.listens_for(engine, "handle_error")
    def on_error(failure: sa.engine.ExceptionContext) -> None:
        _free_reserve(engine, failure.original_exception)

    return engine


@contextmanager
def migrating(engine: sa.Engine) -> Iterator[sa.Connection]:
    with locked(_file_of(engine).with_name("migration.lock")):
        with engine.connect() as connection:
            # Rebuilding a table drops it, which would cascade to the rows that refer to it.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            # sqlite3 begins no transaction for DDL, and half a migration could not be resumed.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
        engine.dispose()


def truncate_wal(engine: sa.Engine) -> None:
    """Writers wait while this waits for readers, so it soon gives up. Maintenance repeats it."""
    with closing(sqlite3.connect(_file_of(engine), timeout=0.1)) as connection:
        try:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.OperationalError as error:
            if not _free_reserve(engine, error):
                raise


def rebuild(engine: sa.Engine) -> None:
    """VACUUM. `secure_delete` misses the odd copy that a row left in a page it moved out of."""
    file = _file_of(engine).absolute()
    # The system's folder for temporary files may not be encrypted, and only a process that is
    # starting can be given another.
    run = subprocess.run(
        [sys.executable, "-I", "-c", _VACUUM, file],
        env=os.environ | {"SQLITE_TMPDIR": str(file.parent)},
        capture_output=True,
        text=True,
    )
    if run.returncode:
        raise OSError(run.stderr.strip().rpartition("\n")[2] or "The rebuild was stopped.")
    truncate_wal(engine)


def create_reserves(engine: sa.Engine) -> None:
    for reserve in map(_file_of(engine).with_name, (LAST_RESERVE, RESERVE)):
        if not reserve.exists() and shutil.disk_usage(reserve.parent).free > 4 * RESERVE_BYTES:
            # Random, since a file system may compress zeros away.
            reserve.write_bytes(os.urandom(RESERVE_BYTES))


def retry_if_disk_full(data_dir: Path, action: Callable[[], T]) -> T:
    """For what must work on a full disk. It deletes each reserve file in turn, and retries."""
    for reserve in RESERVE, LAST_RESERVE:
        try:
            return action()
        except (OSError, sa.exc.OperationalError) as error:
            if not is_disk_full(error):
                raise
            (data_dir / reserve).unlink(missing_ok=True)
    return action()


def has_other_connections(engine: sa.Engine) -> bool:
    """The last connection to close removes the WAL file."""
    engine.dispose()
    return _file_of(engine).with_name(f"{FILE}-wal").exists()


def _free_reserve(engine: sa.Engine, error: BaseException) -> bool:
    """False if the error was not for want of room."""
    if full := is_disk_full(error):
        _file_of(engine).with_name(RESERVE).unlink(missing_ok=True)
    return full


def _file_of(engine: sa.Engine) -> Path:
    return Path(str(engine.url.database))


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
