"""Browser sessions. A browser holds the secret, and only its hash is kept."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.store import audit
from pharynx.store.auth.keys import Caller, hashed
from pharynx.store.auth.users import ACCOUNTS, as_caller
from pharynx.store.database.engine import locked_session
from pharynx.store.tables import SignInRow, UserRow, now

MAX_LIFETIME = timedelta(hours=12)


@dataclass(frozen=True)
class SignIn:
    caller: Caller
    seconds_left: float


class SignIns:
    def __init__(self, engine: sa.Engine, idle_minutes: float) -> None:
        self._engine, self._idle = engine, timedelta(minutes=idle_minutes)

    def begin(self, user: UserRow) -> str:
        """The secret opens nothing if the password has changed since `user` was read."""
        secret = secrets.token_urlsafe(32)
        unchanged = sa.select(UserRow.id).filter_by(id=user.id, password_hash=user.password_hash)
        with locked_session(self._engine, ACCOUNTS) as session:
            session.execute(sa.delete(SignInRow).where(SignInRow.created_at < now() - MAX_LIFETIME))
            if session.scalar(unchanged):
                session.add(SignInRow(sha256=hashed(secret), user_id=user.id))
                method = "oidc" if user.is_external else "password"
                audit.append(session, as_caller(user), "sign_in", method=method, role=user.role)
        return secret

    def find(self, secret: str, active: bool) -> SignIn | None:
        """`active` says that the person did something, which starts the idle time afresh."""
        query = sa.select(SignInRow, UserRow).join(UserRow).filter_by(disabled=False)
        with Session(self._engine) as session, session.begin():
            found = session.execute(query.where(SignInRow.sha256 == hashed(secret))).first()
            if found is None or self._seconds_left(found[0]) <= 0:
                return None
            row, user = found
            # Not on every request, as each write waits for the disk.
            if active and now() - row.seen_at > self._idle / 100:
                touch = sa.update(SignInRow).filter_by(sha256=row.sha256)
                session.execute(touch.values(seen_at=now()))
            return SignIn(as_caller(user), self._seconds_left(row))

    def end(self, secret: str) -> None:
        ending = sa.delete(SignInRow).filter_by(sha256=hashed(secret)).returning(SignInRow.user_id)
        with Session(self._engine) as session, session.begin():
            if user_id := session.scalar(ending):
                audit.append(session, as_caller(session.get_one(UserRow, user_id)), "sign_out")

    def end_all(self, user_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(sa.delete(SignInRow).filter_by(user_id=user_id))

    def _seconds_left(self, row: SignInRow) -> float:
        expiry = min(row.seen_at + self._idle, row.created_at + MAX_LIFETIME)
        return (expiry - now()).total_seconds()
