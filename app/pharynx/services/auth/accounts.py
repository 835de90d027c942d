"""People's accounts: passwords, signing in and administration."""

import re
import secrets
import unicodedata
from http import HTTPStatus

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.store import audit
from pharynx.store.auth.users import as_caller
from pharynx.store.store import Store
from pharynx.store.tables import UserRow

SHORTEST_PASSWORD = 12
DEMO_LOGIN = "demo"

_hasher = PasswordHasher()


class Accounts:
    def __init__(self, store: Store, admin: audit.Actor | None = None) -> None:
        """With no `admin`, changes are those of whoever runs the command."""
        self._admin, self._audit = admin or audit.operator(), store.audit
        self._users, self._sign_ins, self._throttle = store.users, store.sign_ins, store.throttle

    def sign_in(self, login: str, password: str) -> str:
        """The secret of the new sign-in, as from each method that takes a password."""
        return self._sign_ins.begin(self._verified(_normalized_login(login), password))

    def add_first(self, link: str, login: str, name: str, password: str) -> str:
        user = self._users.add_first(link, _login(login), _name(name), _hashed(password))
        return self._sign_ins.begin(user)

    def set_password(self, link: str, password: str) -> str:
        user = self._users.set_password(link, _hashed(password))
        self._throttle.reset(user.login)
        return self._sign_ins.begin(user)

    def change_password(self, login: str, current: str, password: str) -> str:
        user = self._verified(login, current)
        self._users.change(user.id, as_caller(user), password_hash=_hashed(password))
        return self._sign_ins.begin(self.user(login))

    def link_for_first_admin(self) -> str | None:
        """None once there is an administrator."""
        return None if self._users.find(role=Role.ADMIN) else self._users.new_link(None)

    def add(self, login: str, name: str, role: Role) -> str:
        """The link with which the new user chooses a password."""
        user = self._users.add(_login(login), _name(name), role, self._admin)
        return self._users.new_link(user.id)

    def reset(self, login: str) -> str:
        """Voids the password, and gives a link with which to choose another."""
        user = self._local(login)
        if user.disabled:
            raise PharynxError("user_disabled", "This account is disabled. Enable it first.")
        self._users.change(user.id, self._admin, password_hash=None)
        return self._users.new_link(user.id)

    def set_disabled(self, login: str, disabled: bool) -> None:
        self._users.change(self.user(login).id, self._admin, disabled=disabled)

    def set_role(self, login: str, role: Role) -> None:
        self._users.change(self._local(login).id, self._admin, role=role)

    def demo_password(self) -> str:
        """A new one at each start, so that no demo can be opened with a known password."""
        user = self._users.find(login=DEMO_LOGIN) or self._users.add(
            DEMO_LOGIN, "Demo user", Role.ADMIN, self._admin
        )
        password = secrets.token_hex(12)
        self._users.change(user.id, self._admin, password_hash=_hashed(password), disabled=False)
        return password

    def user(self, login: str) -> UserRow:
        if user := self._users.find(login=_normalized_login(login)):
            return user
        raise PharynxError("unknown_user", "No user has this user name.", HTTPStatus.NOT_FOUND)

    def _local(self, login: str) -> UserRow:
        """A password or a role from here would be a way around the identity provider."""
        user = self.user(login)
        if user.is_external:
            message = "This account's password and role are managed by the identity provider."
            raise PharynxError("external_user", message, HTTPStatus.CONFLICT)
        return user

    def _verified(self, login: str, password: str) -> UserRow:
        user = self._users.find(login=login)
        try:
            self._throttle.count(login)
            stored = user.password_hash if user else None
            if not _matches(stored, password) or not user or user.disabled:
                message = "The user name or the password is wrong."
                raise PharynxError("wrong_password", message, HTTPStatus.FORBIDDEN)
        except PharynxError as error:
            # An unknown name is left out, as people type passwords into its field.
            actor = as_caller(user) if user else audit.ANONYMOUS
            self._audit.add(actor, "sign_in_failed", method="password", why=error.code)
            raise
        self._throttle.reset(login)
        return user


def _normalized_login(login: str) -> str:
    return login.strip().lower()


def _login(login: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._@-]{0,63}", _normalized_login(login)):
        message = "A user name has up to 64 of the letters a to z, digits, and . _ @ or -."
        raise PharynxError("bad_login", message, field="login")
    return _normalized_login(login)


def _name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= 128 or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise PharynxError("bad_name", "A name is one line of up to 128 characters.", field="name")
    return name


def _normalized(password: str) -> str:
    """Keyboards differ in how they compose accented letters."""
    return unicodedata.normalize("NFKC", password)


def _hashed(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD or len(set(password)) < 5:
        raise PharynxError(
            "weak_password",
            f"A password needs at least {SHORTEST_PASSWORD} characters, and five different ones. "
            "A few unrelated words make a good one.",
        )
    return _hasher.hash(_normalized(password))


def _matches(password_hash: str | None, password: str) -> bool:
    if password_hash is None:
        _hasher.hash(password)  # as slow as a check, or the time would tell who has an account
        return False
    try:
        return _hasher.verify(password_hash, _normalized(password))
    except VerifyMismatchError:
        return False
