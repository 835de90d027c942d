"""Limits how fast anyone can guess one user's password, over all servers together."""

import math
from datetime import timedelta
from http import HTTPStatus

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.store.auth.keys import hashed
from pharynx.store.database.engine import one_at_a_time
from pharynx.store.tables import TryRow, now

TRIES, WINDOW = 5, timedelta(minutes=5)


class Throttle:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def count(self, login: str) -> None:
        """Called before the password is checked, so that guesses sent at once count too."""
        tries = sa.select(TryRow.at).filter_by(login_sha256=hashed(login)).order_by(TryRow.at)
        with one_at_a_time(self._engine, "throttle") as session:
            moment = now()
            recent = session.scalars(tries.where(TryRow.at > moment - WINDOW)).all()
            if len(recent) >= TRIES:
                seconds = (recent[0] + WINDOW - moment).total_seconds()
                message = f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min."
                raise PharynxError("too_many_tries", message, HTTPStatus.TOO_MANY_REQUESTS, seconds)
            session.add(TryRow(login_sha256=hashed(login), at=moment))

    def forgive(self, login: str) -> None:
        self._delete(TryRow.login_sha256 == hashed(login))

    def forget_old(self) -> None:
        self._delete(TryRow.at <= now() - WINDOW)

    def _delete(self, which: sa.ColumnElement[bool]) -> None:
        with one_at_a_time(self._engine, "throttle") as session:
            session.execute(sa.delete(TryRow).where(which))
