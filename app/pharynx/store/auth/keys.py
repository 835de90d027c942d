"""API keys. Only a hash is kept; a key is 256 random bits, so a fast hash is enough."""

import hashlib
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.store import audit
from pharynx.store.database.engine import locked_session
from pharynx.store.tables import EXTERNAL, KeyRow, now

PREFIX = "phx_"

_HAS_SECRET = sa.func.length(KeyRow.sha256) == 64
_ACTIVE = sa.and_(
    KeyRow.revoked_at.is_(None),
    KeyRow.expires_at.is_(None) | (KeyRow.expires_at > sa.bindparam("now")),
)
_BY_HASH = sa.select(KeyRow.id, KeyRow.name, KeyRow.role).where(
    _ACTIVE,
    (KeyRow.sha256 == sa.bindparam("hash"))
    | (KeyRow.previous_sha256 == sa.bindparam("hash"))
    & (KeyRow.previous_until > sa.bindparam("now")),
)


@dataclass(frozen=True)
class Caller:
    key_id: str
    name: str
    role: Role
    # Only a person has one.
    login: str | None = None
    # Raises if the right to call was lost since the request began. Call it in a worker thread.
    recheck: Callable[[], None] = field(default=lambda: None, compare=False, repr=False)

    @property
    def is_external(self) -> bool:
        return (self.login or "").startswith(EXTERNAL)


def hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def placeholder_key(caller: Caller) -> KeyRow:
    """Records and reviews name their sender by a key. This one is revoked and has no secret."""
    key_id = caller.key_id
    return KeyRow(id=key_id, name=caller.name, role=caller.role, sha256=key_id, revoked_at=now())


class Keys:
    """Only commands change keys, so the audit trail names the operator."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def create(self, name: str, role: Role, lifetime: timedelta | None = None) -> str:
        row = KeyRow(id=secrets.token_hex(6), name=name, role=role)
        key = _issue(row, lifetime)
        with Session(self._engine) as session, session.begin():
            session.add(row)
            _audit(session, "key_create", row)
        return key

    def rotate(self, key_id: str, lifetime: timedelta | None, overlap: timedelta) -> str:
        """A new secret for the same id, and so the same records. It lasts as long as the last."""
        with locked_session(self._engine, "keys") as session:
            row = session.scalar(sa.select(KeyRow).filter_by(id=key_id).where(_HAS_SECRET))
            if row is None:
                raise PharynxError("unknown_key", "No key has this id. See `keys list --all`.")
            # The overlap must not lengthen the life of the old secret, nor bring it back.
            ends = now() + overlap, row.expires_at, row.revoked_at
            row.previous_sha256, row.previous_until = row.sha256, min(filter(None, ends))
            if lifetime is None and row.expires_at:
                lifetime = row.expires_at - row.created_at
            key = _issue(row, lifetime)
            _audit(session, "key_rotate", row)
        return key

    def revoke(self, key_id: str) -> None:
        with locked_session(self._engine, "keys") as session:
            row = session.scalar(sa.select(KeyRow).filter_by(id=key_id, revoked_at=None))
            if row is None:
                message = "No active key has this id. See `pharynx keys list`."
                raise PharynxError("unknown_key", message)
            row.revoked_at = now()
            _audit(session, "key_revoke", row)

    def caller(self, key: str) -> Caller | None:
        with self._engine.connect() as connection:
            row = connection.execute(_BY_HASH, {"hash": hashed(key), "now": now()}).first()
        return Caller(row.id, row.name, Role(row.role)) if row else None

    def ensure_placeholder(self, caller: Caller) -> None:
        """Lets a caller that has no key own records."""
        # Another process may be doing the same.
        with suppress(sa.exc.IntegrityError), Session(self._engine) as session, session.begin():
            if session.get(KeyRow, caller.key_id) is None:
                session.add(placeholder_key(caller))

    def active(self) -> list[KeyRow]:
        return self._listed(_ACTIVE)

    def all(self) -> list[KeyRow]:
        return self._listed(_HAS_SECRET)

    def _listed(self, which: sa.ColumnElement[bool]) -> list[KeyRow]:
        query = sa.select(KeyRow).where(which).order_by(KeyRow.created_at)
        with Session(self._engine) as session:
            return list(session.scalars(query, {"now": now()}))


def _issue(row: KeyRow, lifetime: timedelta | None) -> str:
    key = PREFIX + secrets.token_urlsafe(32)
    row.sha256, row.created_at, row.revoked_at = hashed(key), now(), None
    row.expires_at = None if lifetime is None else row.created_at + lifetime
    return key


def _audit(session: Session, action: audit.Action, row: KeyRow) -> None:
    expiry = row.expires_at.isoformat(timespec="seconds") if row.expires_at else None
    detail = {"key": row.id, "name": row.name, "role": row.role, "expires_at": expiry}
    audit.append(session, audit.operator(), action, None, **detail)
