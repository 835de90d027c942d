"""PostgreSQL's NOTIFY and LISTEN, for a record that was queued or finished.

A notification only saves time. It is lost while a connection is down, and SQLite has none, so
every listener also polls.
"""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, cast

import psycopg
import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.store.database.engine import is_postgresql

Channel = Literal["pharynx_queued", "pharynx_finished"]

PAUSE_SECONDS = 0.5


def notify(
    engine: sa.Engine, transaction: sa.Connection | Session, channel: Channel, payload: str
) -> None:
    """`pg_notify`, which is delivered when the transaction commits."""
    if is_postgresql(engine):
        transaction.execute(sa.select(sa.func.pg_notify(channel, payload)))


def listen(
    engine: sa.Engine, handlers: dict[Channel, Callable[[str], None]], stopping: threading.Event
) -> None:
    """Returns when `stopping` is set, or at once on SQLite."""
    while is_postgresql(engine) and not stopping.is_set():
        with suppress(sa.exc.SQLAlchemyError, psycopg.Error):
            _listen_while_connected(engine, handlers, stopping)
        stopping.wait(PAUSE_SECONDS)


def _listen_while_connected(
    engine: sa.Engine, handlers: dict[Channel, Callable[[str], None]], stopping: threading.Event
) -> None:
    pooled = engine.raw_connection()
    with closing(cast(psycopg.Connection, pooled.driver_connection)) as connection:
        pooled.detach()
        connection.autocommit = True
        for channel in handlers:
            connection.execute(f"LISTEN {channel}")
        while not stopping.is_set():
            for notification in connection.notifies(timeout=PAUSE_SECONDS):
                handlers[cast(Channel, notification.channel)](notification.payload)
