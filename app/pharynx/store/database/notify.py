"""Tells every process at once that a record was queued or finished.

A bell only saves time. It is lost while a connection is down, and SQLite has none, so whoever
listens also polls.
"""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Literal, cast

import psycopg
import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.store.database.engine import is_shared

Bell = Literal["pharynx_queued", "pharynx_finished"]

PAUSE_SECONDS = 0.5


def ring(engine: sa.Engine, transaction: sa.Connection | Session, bell: Bell, text: str) -> None:
    """It sounds when the transaction commits."""
    if is_shared(engine):
        transaction.execute(sa.select(sa.func.pg_notify(bell, text)))


def listen(
    engine: sa.Engine, answers: dict[Bell, Callable[[str], None]], stopping: threading.Event
) -> None:
    """Returns when `stopping` is set, or at once where there are no bells."""
    while is_shared(engine) and not stopping.is_set():
        with suppress(sa.exc.SQLAlchemyError, psycopg.Error):
            _listen_while_connected(engine, answers, stopping)
        stopping.wait(PAUSE_SECONDS)


def _listen_while_connected(
    engine: sa.Engine, answers: dict[Bell, Callable[[str], None]], stopping: threading.Event
) -> None:
    pooled = engine.raw_connection()
    with closing(cast(psycopg.Connection, pooled.driver_connection)) as connection:
        pooled.detach()
        connection.autocommit = True
        for bell in answers:
            connection.execute(f"LISTEN {bell}")
        while not stopping.is_set():
            for heard in connection.notifies(timeout=PAUSE_SECONDS):
                answers[cast(Bell, heard.channel)](heard.payload)
