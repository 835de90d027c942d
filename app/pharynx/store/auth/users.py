"""Personal accounts, and the one-time links that set their passwords."""

import secrets
from contextlib import AbstractContextManager
from datetime import timedelta
from http import HTTPStatus
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.store import audit
from pharynx.store.auth.keys import Caller, hashed, placeholder_key
from pharynx.store.database.engine import locked_session
from pharynx.store.tables import LinkRow, SignInRow, UserRow, now

LINK_HOURS = 24
ACCOUNTS = "accounts"

_PROVIDER = audit.Agent("provider", "The identity provider")


def as_caller(user: UserRow) -> Caller:
    return Caller(user.id, user.name, Role(user.role), user.login)


class Users:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def all(self) -> list[UserRow]:
        with Session(self._engine) as session:
            return list(session.scalars(sa.select(UserRow).order_by(UserRow.login)))

    def find(self, **equal: str | bool) -> UserRow | None:
        with Session(self._engine) as session:
            return session.scalar(sa.select(UserRow).filter_by(**equal))

    def add(self, login: str, name: str, role: Role, by: audit.Actor) -> UserRow:
        with self._changing() as session:
            return _added(session, UserRow(login=login, name=name, role=role), by)

    def change(self, user_id: str, by: audit.Actor, **values: Any) -> None:
        """Also signs the user out everywhere. A new password or disabling voids their link."""
        with self._changing() as session:
            _changed(session, user_id, values, by)

    def sync_from_provider(self, person: Caller, subject: str) -> UserRow:
        """Makes the account, or brings it in line with what the identity provider now says."""
        said = {"name": person.name, "role": person.role}
        with self._changing() as session:
            user = session.get(UserRow, person.key_id)
            if user is None:
                user = UserRow(id=person.key_id, login=person.login, **said)
                return _added(session, user, _PROVIDER, subject=subject)
            if changes := {name: new for name, new in said.items() if getattr(user, name) != new}:
                _changed(session, user.id, changes, _PROVIDER)
            return user

    def new_link(self, user_id: str | None) -> str:
        """It replaces any earlier one. With no user, it creates the first administrator."""
        secret, expiry = secrets.token_urlsafe(32), now() + timedelta(hours=LINK_HOURS)
        with self._changing() as session:
            session.execute(sa.delete(LinkRow).filter_by(user_id=user_id))
            session.add(LinkRow(sha256=hashed(secret), user_id=user_id, expires_at=expiry))
        return secret

    def user_for_link(self, link: str, first_admin: bool) -> UserRow | None:
        """Whom a link is for, without using it up. The first administrator is nobody yet."""
        with Session(self._engine) as session:
            found = session.scalar(sa.select(LinkRow).where(*_valid(link, first_admin)))
            if found is None:
                raise _bad_link()
            return None if first_admin else session.get(UserRow, found.user_id)

    def add_first(self, link: str, login: str, name: str, password_hash: str) -> UserRow:
        with self._changing() as session:
            _consume_link(session, link, first_admin=True)
            first = UserRow(login=login, name=name, role=Role.ADMIN, password_hash=password_hash)
            return _added(session, first, None)

    def set_password(self, link: str, password_hash: str) -> UserRow:
        with self._changing() as session:
            user_id = _consume_link(session, link, first_admin=False)
            user = session.get_one(UserRow, user_id)
            _changed(session, user_id, {"password_hash": password_hash}, as_caller(user))
            return user

    def _changing(self) -> AbstractContextManager[Session]:
        return locked_session(self._engine, ACCOUNTS)


def _added(session: Session, user: UserRow, by: audit.Actor | None, **detail: str) -> UserRow:
    """With no `by`, the user has made their own account."""
    user.id = user.id or secrets.token_hex(6)
    # A person who has called with a token has one already.
    session.merge(placeholder_key(as_caller(user)))
    session.flush()
    session.add(user)
    try:
        session.flush()
    except sa.exc.IntegrityError as error:
        message = "Someone already has this user name. Choose another."
        raise PharynxError("login_taken", message, HTTPStatus.CONFLICT) from error
    if user.role == Role.ADMIN:
        session.execute(sa.delete(LinkRow).filter_by(user_id=None))
    detail |= {"user": user.id, "login": user.login, "name": user.name, "role": user.role}
    audit.append(session, by or as_caller(user), "user_create", None, **detail)
    return user


def _changed(session: Session, user_id: str, values: dict[str, Any], by: audit.Actor) -> None:
    session.execute(sa.update(UserRow).filter_by(id=user_id).values(values))
    session.execute(sa.delete(SignInRow).filter_by(user_id=user_id))
    if "password_hash" in values or values.get("disabled"):
        session.execute(sa.delete(LinkRow).filter_by(user_id=user_id))
    if values.get("role") == Role.ADMIN:
        session.execute(sa.delete(LinkRow).filter_by(user_id=None))
    told = {name: value for name, value in values.items() if name != "password_hash"}
    if "password_hash" in values:
        voided = values["password_hash"] is None
        audit.append(session, by, "user_password", None, user=user_id, voided=voided, **told)
    else:
        audit.append(session, by, "user_change", None, user=user_id, **told)


def _valid(link: str, first_admin: bool) -> tuple[sa.ColumnElement[bool], ...]:
    purpose = LinkRow.user_id.is_(None) if first_admin else LinkRow.user_id.is_not(None)
    return LinkRow.sha256 == hashed(link), LinkRow.expires_at > now(), purpose


def _consume_link(session: Session, link: str, first_admin: bool) -> Any:
    """The id of the link's user."""
    deletion = sa.delete(LinkRow).where(*_valid(link, first_admin)).returning(LinkRow.user_id)
    if (spent := session.execute(deletion).first()) is None:
        raise _bad_link()
    return spent.user_id


def _bad_link() -> PharynxError:
    message = "This link has been used or has expired. Ask your administrator for a new one."
    return PharynxError("bad_link", message, HTTPStatus.FORBIDDEN)
