"""Limits failed logins for each user name, over all servers together."""

import math
from datetime import timedelta
from http import HTTPStatus

import sqlalchemy as sa

from pharynx.errors import PharynxError
from pharynx.store.auth.keys import hashed
from pharynx.store.database.engine import locked_session
from pharynx.store.tables import AttemptRow, now

TRIES, WINDOW = 5, timedelta(minutes=5)


class Throttle:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def count(self, login: str) -> None:
        """Called before the password is checked, so that guesses sent at once count too."""
        tries = (
            sa.select(AttemptRow.at).filter_by(login_sha256=hashed(login)).order_by(AttemptRow.at)
        )
        with locked_session(self._engine, "throttle") as session:
            moment = now()
            recent = session.scalars(tries.where(AttemptRow.at > moment - WINDOW)).all()
            if len(recent) >= TRIES:
                seconds = (recent[0] + WINDOW - moment).total_seconds()
                message = f"Too many wrong passwords. Try again in {math.ceil(seconds / 60)} min."
                raise PharynxError("too_many_tries", message, HTTPStatus.TOO_MANY_REQUESTS, seconds)
            session.add(AttemptRow(login_sha256=hashed(login), at=moment))

    def reset(self, login: str) -> None:
        self._delete(AttemptRow.login_sha256 == hashed(login))

    def delete_expired(self) -> None:
        self._delete(AttemptRow.at <= now() - WINDOW)

    def _delete(self, which: sa.ColumnElement[bool]) -> None:
        with locked_session(self._engine, "throttle") as session:
            session.execute(sa.delete(AttemptRow).where(which))
