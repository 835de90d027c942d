"""Time to work out every pack's figures at a site with a million records, on both databases."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.analyses.analyser import LoadedModel
from pharynx.analyses.registry import ANALYSES
from pharynx.roles import Role
from pharynx.services import site_figures
from pharynx.settings import Settings
from pharynx.store.database.engine import is_postgresql
from pharynx.store.store import Store
from pharynx.store.tables import AnalysisRow, ReviewRow
from tests.backends import Postgres
from tests.harness import Server

RECORDS, WHOLE = 1_000_000, 12_000
_FINDINGS = "adenoid_hypertrophy", "aspiration", "hypertension"
OUTCOMES = (
    dict.fromkeys(_FINDINGS, False) | {"pas": 1, "hyodo": 0},
    dict.fromkeys(_FINDINGS, True) | {"pas": 8, "hyodo": 12},
)
# Every second record is signed. Only the newest are given a result, which keeps the store small.
FILL_RECORDS = f"""
WITH RECURSIVE numbers(n) AS (SELECT 10 UNION ALL SELECT n + 1 FROM numbers WHERE n < {RECORDS} + 4)
INSERT INTO analyses (position, id, kind, status, review_status, created_at, key_id, patient_id,
    form, files, attempt, findings, models)
SELECT n, (n * CAST(7919 AS BIGINT) % 1000003) || '-copy', kind, 'done',
    CASE WHEN n % 2 = 0 THEN 'final' ELSE 'preliminary' END, created_at, key_id, 'patient-' || n,
    form, files, 1, CASE WHEN n > {RECORDS - WHOLE} THEN findings END, models
FROM numbers CROSS JOIN analyses WHERE position = n % 5 + 1
"""
FILL_REVIEWS = f"""
INSERT INTO reviews (analysis_id, revision, created_at, key_id, reviewer, outcomes, findings)
SELECT a.id, 1, a.created_at, a.key_id, 'someone',
    CASE WHEN a.position % 4 = 0 THEN seed.outcomes ELSE seed.marks END,
    CASE WHEN a.position > {RECORDS - WHOLE} THEN seed.findings ELSE a.form END
FROM analyses a JOIN reviews seed ON seed.analysis_id = a.kind
WHERE a.review_status = 'final' AND a.position >= 10
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with Server(Path(scratch), "demo", analysers=1) as server:
            demo = Store(server.store_settings)
            models = demo.workers.models()
            signed = ({"kind": kind, "review_status": "final"} for kind in ANALYSES)
            seeds = [demo.analyses.newest(equal, None, 1)[0] for equal in signed]
        measure("SQLite", Settings(data_dir=Path(scratch) / "a"), seeds, models)
        with Postgres() as postgres:
            settings = Settings(data_dir=Path(scratch) / "b", database_url=postgres.new_database())
            measure("PostgreSQL", settings, seeds, models)


def measure(
    name: str, settings: Settings, seeds: list[AnalysisRow], models: list[LoadedModel]
) -> None:
    fill(store := Store(settings), seeds)
    figures = site_figures.SiteFigures(store)

    def timed(label: str) -> None:
        started, cpu_before = time.perf_counter(), time.process_time()
        count = sum(len(model.site) for model in figures.of(models))
        seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_before
        print(f"{name:10} {label:18} {count} figures in {seconds:.3f} s, {cpu:.3f} s of CPU here")

    timed("first call")
    timed("within a minute")
    with patch.object(site_figures, "REUSED_SECONDS", 0):
        timed("nothing new")
        newest = store.analyses.newest({"kind": "cephalogram", "review_status": "final"}, None, 1)
        store.analyses.erase(newest[0].id)
        timed("one film changed")
    store.engine.dispose()


def fill(store: Store, seeds: list[AnalysisRow]) -> None:
    caller = store.keys.caller(store.keys.create("sender", Role.REVIEW))
    assert caller
    with Session(store.engine) as session, session.begin():
        for seed in seeds:
            copied = {name: getattr(seed, name) for name in ("kind", "form", "findings", "models")}
            session.add(AnalysisRow(id=seed.kind, key_id=caller.key_id, files=[], **copied))
            session.flush()
            review = ReviewRow(analysis_id=seed.kind, revision=1, key_id=caller.key_id, reviewer="")
            # Both outcomes wait in the seed's two JSON columns, for the copies to choose from.
            review.outcomes, review.marks = OUTCOMES
            review.findings = seed.reviews[-1].findings
            session.add(review)
        session.flush()
        for statement in FILL_RECORDS, FILL_REVIEWS:
            session.execute(sa.text(statement))
    if is_postgresql(store.engine):
        with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")


if __name__ == "__main__":
    main()
