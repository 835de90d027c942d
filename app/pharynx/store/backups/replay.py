"""Replays onto a backup's rows the erasures and revocations that its audit trail has since."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.store.auth.keys import Caller, placeholder_key
from pharynx.store.deliveries import DeliveryRow
from pharynx.store.tables import EXTERNAL, AnalysisRow, KeyRow, UserRow
from pharynx.store.trail import AuditRow, Head

# The trail tells that these happened, but holds too little to repeat them.
_NOT_REPLAYABLE = "create", "review", "key_create", "user_create", "pack_install", "pack_rollback"


@dataclass
class Replayed:
    until: datetime | None = None
    erased: set[str] = field(default_factory=set)
    revoked_keys: set[str] = field(default_factory=set)
    voided_logins: set[str] = field(default_factory=set)
    lost: Counter[str] = field(default_factory=Counter)


def replay(copy: sa.Connection, since: Head) -> Replayed:
    done = Replayed()
    later = sa.select(AuditRow).where(AuditRow.position > since.position)
    for entry in copy.execute(later.order_by(AuditRow.position)):
        done.until, detail = entry.at, json.loads(entry.detail)
        if entry.action == "erase":
            record = sa.delete(AnalysisRow).filter_by(id=entry.record_id)
            done.erased.update(copy.scalars(record.returning(AnalysisRow.id)))
            unsent = sa.delete(DeliveryRow).filter_by(record_id=entry.record_id)
            copy.execute(unsent.where(DeliveryRow.event != "erased"))
        # A rotation withdrew the only secret that the copy knows.
        elif entry.action in ("key_revoke", "key_rotate"):
            key = sa.update(KeyRow).filter_by(id=detail["key"], revoked_at=None)
            done.revoked_keys.update(
                copy.scalars(key.values(revoked_at=entry.at).returning(KeyRow.id))
            )
        # Their next sign-in would make the account anew, even one that was disabled meanwhile.
        elif entry.action == "user_create" and detail["login"].startswith(EXTERNAL):
            _add_user(copy, Caller(detail["user"], detail["name"], detail["role"], detail["login"]))
        elif entry.action in ("user_change", "user_password"):
            user = sa.update(UserRow).filter_by(id=detail["user"])
            if told := {name: detail[name] for name in {"name", "role", "disabled"} & {*detail}}:
                copy.execute(user.values(told))
            if entry.action == "user_password":
                done.voided_logins.update(
                    copy.scalars(user.values(password_hash=None).returning(UserRow.login))
                )
        elif entry.action in _NOT_REPLAYABLE:
            done.lost[entry.action] += 1
    return done


def _add_user(copy: sa.Connection, user: Caller) -> None:
    with Session(copy) as session:
        session.merge(placeholder_key(user))
        session.flush()
        session.add(UserRow(id=user.key_id, login=user.login, name=user.name, role=user.role))
        session.flush()
