"""API keys. Only a hash is kept; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from dataclasses import dataclass

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.store.tables import KeyRow, now


@dataclass(frozen=True)
class Caller:
    key_id: str
    name: str
    role: Role
    # Only a person has one.
    login: str | None = None


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


class Keys:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def create(self, name: str, role: Role) -> str:
        key = f"phx_{secrets.token_urlsafe(32)}"
        with Session(self._engine) as session, session.begin():
            session.add(KeyRow(id=secrets.token_hex(6), name=name, role=role, sha256=hashed(key)))
        return key

    def caller(self, key: str) -> Caller | None:
        query = sa.select(KeyRow).filter_by(sha256=hashed(key), revoked_at=None)
        with Session(self._engine) as session:
            row = session.scalar(query)
            return Caller(row.id, row.name, Role(row.role)) if row else None

    def active(self) -> list[KeyRow]:
        query = sa.select(KeyRow).filter_by(revoked_at=None).order_by(KeyRow.created_at)
        with Session(self._engine) as session:
            return list(session.scalars(query))

    def revoke(self, key_id: str) -> None:
        change = sa.update(KeyRow).filter_by(id=key_id, revoked_at=None).values(revoked_at=now())
        with self._engine.begin() as connection:
            if not connection.execute(change).rowcount:
                raise PharynxError(
                    "unknown_key", "No active key has this id. See `pharynx keys list`."
                )
