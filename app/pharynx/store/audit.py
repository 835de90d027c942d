"""Writes the audit trail. An entry names records by their id, and never a patient."""

import json
import logging
import math
import os
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.packs.registry import account_name
from pharynx.store.database.engine import advisory_lock
from pharynx.store.tables import now
from pharynx.store.trail import START, AuditRow, head_of, holds, seal_of

log = logging.getLogger(__name__)

Action = Literal[
    "create",
    "read",
    "list",
    "search",
    "review",
    "export",
    "push",
    "erase",
    "refuse",
    "sign_in",
    "sign_in_failed",
    "sign_out",
    "key_create",
    "key_rotate",
    "key_revoke",
    "user_create",
    "user_change",
    "user_password",
    "pack_install",
    "pack_rollback",
    "delivery_change",
    "backup",
    "restore",
    "move",
    "audit_export",
]
Detail = str | int | float | bool | Sequence[str] | None

# A viewer asks for hundreds of frames, and a client polls. Repeats of these are one entry.
DEDUPED = {"read", "list", "search", "export", "refuse"}
DEDUPE_SECONDS = 300
_DEDUPE_CACHE_SIZE = 50_000
HEAD_SECONDS = 60

# The id and the client's address of the request that is being served.
REQUEST: ContextVar[tuple[str | None, str | None]] = ContextVar("request", default=(None, None))


class Actor(Protocol):
    """A `Caller`, or an `Agent`."""

    @property
    def key_id(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def login(self) -> str | None: ...


@dataclass(frozen=True)
class Agent:
    """Whoever acts without a key."""

    key_id: str
    name: str
    login: str | None = None


SERVICE = Agent("service", "Pharynx")
ANONYMOUS = Agent("stranger", "Not signed in")


def operator() -> Agent:
    """Whoever runs a command on the machine."""
    return Agent("operator", account_name(), os.environ.get("SUDO_USER"))


def append(
    transaction: sa.Connection | Session,
    caller: Actor,
    action: Action,
    record_id: str | None = None,
    **detail: Detail,
) -> None:
    """Commits with the change that it records. Call it last: other writers wait from here on."""
    _append_sealed(transaction, _entry(caller, action, record_id, detail))


class Audit:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._written_at: OrderedDict[Hashable, float] = OrderedDict()
        self._lock = threading.Lock()
        self._logged, self._looked_at = START, -math.inf

    def add(
        self, caller: Actor, action: Action, record_id: str | None = None, **detail: Detail
    ) -> None:
        """In a transaction of its own. Call it before anything is handed out."""
        entry = _entry(caller, action, record_id, detail)
        subject = _subject(caller, action, record_id, entry["detail"])
        if action not in DEDUPED or self._is_new(subject):
            self._write(entry, [subject])

    def add_list(self, caller: Actor, action: Action, record_ids: Sequence[str]) -> None:
        """Names only the records that the caller's recent lists did not show."""
        subjects = {one: _subject(caller, action, one) for one in record_ids}
        new = {one: subject for one, subject in subjects.items() if self._is_new(subject)}
        if new:
            self._write(_entry(caller, action, None, {"records": [*new]}), [*new.values()])
        elif not record_ids:
            self.add(caller, action)

    def log_head(self) -> None:
        """A log that is kept on another machine then pins the trail."""
        if time.monotonic() - self._looked_at > HEAD_SECONDS:
            self._looked_at = time.monotonic()
            with self._engine.connect() as connection:
                head, whole = head_of(connection), holds(connection, self._logged)
            # The head of a trail that was cut off would verify, and so hide the cut.
            if not whole:
                log.error("The audit trail was changed: it no longer holds %s", self._logged)
            elif head != self._logged:
                log.info("The audit trail ends at %s", head)
                self._logged = head

    def _is_new(self, subject: Hashable) -> bool:
        return time.monotonic() - self._written_at.get(subject, -math.inf) > DEDUPE_SECONDS

    def _write(self, entry: dict[str, Any], subjects: Sequence[Hashable]) -> None:
        with self._engine.begin() as connection:
            _append_sealed(connection, entry)
        # Only now, so that a repeat of what could not be written is not let through.
        with self._lock:
            for subject in subjects:
                self._written_at[subject] = time.monotonic()
                self._written_at.move_to_end(subject)
            while len(self._written_at) > _DEDUPE_CACHE_SIZE:
                self._written_at.popitem(last=False)


def _subject(caller: Actor, *what: str | None) -> Hashable:
    _, address = REQUEST.get()
    return caller.key_id, caller.name, address, *what


def _entry(
    caller: Actor, action: Action, record_id: str | None, detail: dict[str, Detail]
) -> dict[str, Any]:
    request_id, address = REQUEST.get()
    given = {name: value for name, value in detail.items() if value is not None}
    return {
        "at": now(),
        "actor_id": caller.key_id,
        "actor": _storable(caller.name),
        "login": _storable(caller.login),
        "action": action,
        "record_id": record_id,
        "detail": json.dumps(given, sort_keys=True),
        "request_id": request_id,
        "address": _storable(address),
    }


def _storable(text: str | None) -> str | None:
    """Both databases must give back what was sealed, and PostgreSQL takes no NUL."""
    return text and "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in text)


def _append_sealed(transaction: sa.Connection | Session, entry: dict[str, Any]) -> None:
    if isinstance(transaction, Session):
        transaction.flush()
        transaction = transaction.connection()
    advisory_lock(transaction, "audit")
    position, seal = head_of(transaction)
    entry = entry | {"position": position + 1}
    transaction.execute(sa.insert(AuditRow), entry | {"seal": seal_of(entry, seal)})
