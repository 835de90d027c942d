"""The database that several machines share."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from pydantic import SecretStr
from pydantic_core import from_json
from sqlalchemy.orm import Session

from pharynx.errors import PharynxError

# An empty file, which keeps a process that was not given the URL from starting a second store.
MARKER = "POSTGRESQL"

_CONNECTION = {
    "application_name": "pharynx",
    "client_encoding": "utf8",
    # A machine that is switched off closes no connection.
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
    # A paused process must not keep its locks from the one that takes over.
    "options": "-c idle_in_transaction_session_timeout=15s",
}


def engine_at(secret: SecretStr) -> sa.Engine:
    url = _parsed(secret.get_secret_value())
    return sa.create_engine(
        url.set(drivername="postgresql+psycopg", query={}),
        # Not in the URL, which is printed with only its usual place for a password masked.
        connect_args=_CONNECTION | dict(url.query),
        hide_parameters=True,
        json_deserializer=from_json,
        pool_pre_ping=True,
        pool_size=8,
        max_overflow=4,
    )


def advisory_lock(connection: sa.Connection | Session, name: str) -> None:
    """Waits for the named lock, and holds it until the transaction ends."""
    key = zlib.crc32(f"pharynx {name}".encode())
    connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.cast(key, sa.BigInteger))))


@contextmanager
def locked_transaction(engine: sa.Engine, name: str) -> Iterator[sa.Connection]:
    """A transaction with an advisory lock and no idle timeout, for slow work on files."""
    with engine.begin() as connection:
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        advisory_lock(connection, name)
        yield connection


def _parsed(text: str) -> sa.URL:
    # After a bare @, the rest of a password would be taken for the host, and quoted in errors.
    with suppress(sa.exc.ArgumentError, ValueError):
        url = sa.make_url(text)
        plain = text.count("@") <= 1 and "@" not in text.partition("?")[2]
        if url.get_backend_name() in ("postgresql", "postgres") and plain:
            return url
    raise PharynxError(
        "bad_database",
        "PHARYNX_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, with any "
        "@ in the password written as %40.",
    )
