"""What the audit trail costs a request, and how fast it is verified, on both databases."""

import tempfile
import time
import uuid
from collections.abc import Callable
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from pharynx.settings import Settings
from pharynx.store import audit, trail
from pharynx.store.store import Store
from pharynx.store.tables import now
from tests.backends import Postgres

ENTRIES, REPEATS = 100_000, 201
READER = audit.Agent("0123456789ab", "Ward nurse", "nurse")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        for name, url in ("SQLite", None), ("PostgreSQL", postgres.new_database()):
            measure(name, Store(Settings(data_dir=Path(scratch) / name, database_url=url)))


def measure(name: str, store: Store) -> None:
    fill(store)
    page = ids(50)
    calls: dict[str, tuple[Callable[[], object], int]] = {
        "a new read": (lambda: store.audit.add(READER, "read", *ids(1)), REPEATS),
        "a repeated read": (lambda: store.audit.add(READER, "read", page[0]), REPEATS),
        "a new list of 50": (lambda: store.audit.add_list(READER, "list", ids(50)), REPEATS),
        "a repeated list": (lambda: store.audit.add_list(READER, "list", page), REPEATS),
        "verify": (lambda: trail.verify(store.engine), 1),
        "one patient": (lambda: list(trail.search(store.engine, record_ids=set(page))), 1),
    }
    for label, (call, repeats) in calls.items():
        times = []
        for _ in range(repeats):
            started = time.perf_counter()
            call()
            times.append(1000 * (time.perf_counter() - started))
        print(f"{name:10} {label:18} median {np.median(times):.2f} ms")
    store.engine.dispose()


def ids(count: int) -> list[str]:
    return [str(uuid.uuid4()) for _ in range(count)]


def fill(store: Store) -> None:
    seal, entries = trail.START.seal, []
    same = {"actor_id": READER.key_id, "actor": READER.name, "login": READER.login}
    same |= {"action": "read", "detail": "{}", "address": "192.0.2.1"}
    for position, one in enumerate(ids(ENTRIES), 1):
        entry = {"position": position, "at": now(), "record_id": one, "request_id": one, **same}
        entries.append(entry | {"seal": (seal := trail.seal_of(entry, seal))})
    with store.engine.begin() as connection:
        connection.execute(sa.insert(trail.AuditRow), entries)


if __name__ == "__main__":
    main()
