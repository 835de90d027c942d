"""The audit trail's table, and the hash chain that runs through it."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from datetime import datetime
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from sqlalchemy.orm import Mapped, mapped_column

from pharynx.errors import PharynxError
from pharynx.store.tables import Base

# Released trails are verified by these columns in this order, so they never change.
SEALED = (
    "position",
    "at",
    "actor_id",
    "actor",
    "login",
    "action",
    "record_id",
    "detail",
    "request_id",
    "address",
)
COLUMNS = (*SEALED, "seal")
_PAGE = 1000


class AuditRow(Base):
    """Triggers refuse any change. It has no foreign key, as it outlives the records it names."""

    __tablename__ = "audit"

    position: Mapped[int] = mapped_column(
        sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True, autoincrement=False
    )
    at: Mapped[datetime]
    actor_id: Mapped[str]
    actor: Mapped[str]
    login: Mapped[str | None]
    action: Mapped[str]
    record_id: Mapped[str | None]
    # JSON, kept as text so that no database can reword what was sealed.
    detail: Mapped[str]
    request_id: Mapped[str | None]
    address: Mapped[str | None]
    seal: Mapped[str]


_LAST = sa.select(AuditRow.position, AuditRow.seal).order_by(AuditRow.position.desc()).limit(1)


class Head(NamedTuple):
    """The newest entry at some time. Its seal stands for every entry up to it."""

    position: int
    seal: str

    def __str__(self) -> str:
        return f"{self.position}:{self.seal}"

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())):
            message = "A head is a number, a colon and 64 hex digits, as `audit verify` prints it."
            raise PharynxError("bad_head", message)
        return cls(int(parts[1]), parts[2])


START = Head(0, "0" * 64)


def seal_of(entry: Mapping[Any, Any], previous_seal: str) -> str:
    text = json.dumps([previous_seal, *_sealed_values(entry).values()], separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def head_of(connection: sa.Connection) -> Head:
    return Head(*(connection.execute(_LAST).first() or START))


def holds(connection: sa.Connection, head: Head) -> bool:
    """False if the trail was cut off or rewritten since it ended there, or is another site's."""
    seal = connection.scalar(sa.select(AuditRow.seal).filter_by(position=head.position))
    return head == START or seal == head.seal


def end_of(export: Iterable[bytes]) -> Head:
    """The last entry of a JSON export. START if it has none, or is no export."""
    try:
        (last,) = map(json.loads, deque(filter(bytes.strip, export), maxlen=1))
        return Head(int(last["position"]), last["seal"])
    except (KeyError, TypeError, ValueError):
        return START


def verify(engine: sa.Engine, kept: Collection[Head] = ()) -> Head:
    """The trail's head. Anyone can compute a chain, so only `kept` shows that it is the same."""
    head, unseen = START, set(kept) - {START}
    try:
        for entry in _entries(engine):
            unseen.discard(head := _after(head, entry))
    except (TypeError, ValueError) as error:  # SQLite lets any column hold any type
        raise _broken(f"an entry after {head.position} cannot be read") from error
    if unseen and (lost := min(unseen).position) > head.position:
        raise _broken(f"it ends at entry {head.position}, but once had {lost}")
    if unseen:
        raise _broken(f"the entries up to {lost} are not those that the given head sealed")
    return head


def extend(connection: sa.Connection, export: Iterable[bytes]) -> None:
    """Appends what a JSON export of this very trail holds beyond its head."""
    start = head = head_of(connection)
    try:
        for entry in map(json.loads, filter(bytes.strip, export)):
            if entry["position"] > head.position:
                entry["at"] = datetime.fromisoformat(entry["at"])
                head = _after(head, entry)
                connection.execute(sa.insert(AuditRow), entry)
    except (PharynxError, KeyError, TypeError, ValueError) as error:
        raise PharynxError(
            "bad_trail",
            f"The export does not continue the backup's trail past entry {head.position}. It must "
            "be this site's, in JSON lines, unchanged, and filtered by nothing but --since.",
        ) from error
    if head == start:
        message = "The export is no newer than the backup. Use a later one, or else --no-trail."
        raise PharynxError("bad_trail", message)


def search(
    engine: sa.Engine,
    since: datetime | None = None,
    until: datetime | None = None,
    actor: str | None = None,
    record_ids: Set[str] | None = None,
) -> Iterator[dict[str, Any]]:
    """Oldest first, with the values as they were sealed."""
    where = [AuditRow.at >= since] if since else []
    if until:
        where.append(AuditRow.at <= until)
    if actor is not None:
        where.append(sa.literal(actor).in_([AuditRow.actor_id, AuditRow.actor, AuditRow.login]))
    for entry in _entries(engine, *where):
        if record_ids is None or not record_ids.isdisjoint(_records_in(entry)):
            yield _sealed_values(entry) | {"seal": entry["seal"]}


def _after(head: Head, entry: Mapping[Any, Any]) -> Head:
    if entry["position"] != head.position + 1:
        raise _broken(f"after entry {head.position} comes entry {entry['position']}")
    if entry["seal"] != seal_of(entry, head.seal):
        raise _broken(f"entry {entry['position']} is not as it was written")
    return Head(entry["position"], entry["seal"])


def _records_in(entry: sa.RowMapping) -> list[str]:
    return [entry["record_id"], *json.loads(entry["detail"]).get("records", ())]


def _entries(engine: sa.Engine, *where: sa.ColumnElement[bool]) -> Iterator[sa.RowMapping]:
    """A page to a transaction, as a long one would keep erased rows in SQLite's log."""
    first = query = sa.select(AuditRow).where(*where).order_by(AuditRow.position).limit(_PAGE)
    while True:
        with engine.connect() as connection:
            page = connection.execute(query).mappings().all()
        yield from page
        if len(page) < _PAGE:
            return
        query = first.where(AuditRow.position > page[-1]["position"])


def _sealed_values(entry: Mapping[Any, Any]) -> dict[str, Any]:
    values = {name: entry[name] for name in SEALED}
    return values | {"at": entry["at"].isoformat(timespec="microseconds")}


def _broken(problem: str) -> PharynxError:
    return PharynxError("trail_broken", f"The audit trail was changed: {problem}.")
