"""Time to list and search a million records over HTTP, on both databases."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from benchmarks.outages import MIX
from pharynx.demo.visits import SAMPLES
from pharynx.settings import Settings
from pharynx.store.database.engine import is_postgresql, open_database
from tests.backends import Postgres
from tests.harness import Server, finished, send
from tests.web.clients import signed_in

RECORDS, REPEATS = 1_000_000, 21
# Only the rows that a timed page can show are given a result, which keeps the store under 1 GB.
# What is rare is among the oldest, where a scan from the newest would find it last.
FILL = f"""
WITH RECURSIVE numbers(n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM numbers WHERE n < {RECORDS} + 4)
INSERT INTO analyses (position, id, kind, status, review_status, created_at, finished_at, key_id,
    patient_id, patient_key, form, files, attempt, findings, models)
SELECT n, 'copy-' || n, kind,
    CASE WHEN n < 2000 AND n % 7 = 0 THEN 'failed' ELSE 'done' END,
    CASE WHEN n >= 2000 THEN 'final' WHEN n % 3 = 0 THEN 'amended' ELSE 'preliminary' END,
    created_at, finished_at, CASE WHEN n < 500 THEN :rare_key ELSE key_id END,
    'patient-' || (n % 99991), 'patient-' || (n % 99991), form, files, 1,
    CASE WHEN n < 2000 OR n > {RECORDS} - 2000 OR n % 99991 = 77 THEN findings END, models
FROM numbers CROSS JOIN analyses WHERE position = n % 5 + 1
"""


def main() -> None:
    measure("SQLite")
    with Postgres() as postgres:
        measure("PostgreSQL", database_url=postgres.new_database())


def measure(name: str, **database: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with Server(Path(scratch), analysers=1, **database) as server:
            client, rare = server.client(), server.client("submit", "rare")
            for kind, sample in MIX:
                finished(client, send(client, kind, SAMPLES / sample).json()["id"])
        fill(Settings(data_dir=server.data_dir, **database))
        with Server(Path(scratch), analysers=0, **database) as server:
            admin, person, sender = server.client(), signed_in(server), server.client()
            sender.headers["Authorization"] = rare.headers["Authorization"]
            listed = partial(admin.get, "/v1/analyses")
            search = partial(admin.post, "/v1/analyses/search")
            calls = {
                "newest": listed,
                "oldest, by cursor": partial(listed, params={"cursor": 1000}),
                "one kind": partial(listed, params={"kind": "cephalogram"}),
                "a common status": partial(listed, params={"status": "done"}),
                "a rare status": partial(listed, params={"review_status": "amended"}),
                "no match": partial(listed, params={"kind": "vfss", "status": "running"}),
                "a rare sender": partial(sender.get, "/v1/analyses"),
                "one patient": partial(search, json={"patient_id": "patient-77"}),
                "metrics": partial(admin.get, "/metrics"),
                "worklist": partial(person.get, "/app/"),
                "worklist, to sign": partial(person.get, "/app/?show=to-sign"),
                "worklist, today": partial(person.get, "/app/?day=today"),
            }
            for label, call in calls.items():
                times = []
                for _ in range(REPEATS):
                    started = time.perf_counter()
                    size = len(call().raise_for_status().content)
                    times.append(1000 * (time.perf_counter() - started))
                figures = f"median {np.median(times):.0f} ms, fastest {min(times):.0f} ms"
                print(f"{name:10} {label:18} {size / 1000:4.0f} kB  {figures}")


def fill(settings: Settings) -> None:
    engine = open_database(settings)
    with engine.begin() as connection:
        rare_key = connection.scalar(sa.text("SELECT id FROM keys WHERE name = 'rare'"))
        connection.execute(sa.text(FILL), {"rare_key": rare_key})
    if is_postgresql(engine):
        # As autovacuum would have, over the years that so many records take.
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    engine.dispose()


if __name__ == "__main__":
    main()
