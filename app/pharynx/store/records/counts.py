"""Counts records. Each count is one range of an index."""

from datetime import datetime

import sqlalchemy as sa

from pharynx.store.tables import AnalysisRow

_WHICH = AnalysisRow.kind == sa.bindparam("kind"), AnalysisRow.status == sa.bindparam("status")
_COUNT = sa.select(sa.func.count()).where(*_WHICH)
# Left to itself, a database may go through every record by age to find the first that is queued.
_TIMES = sa.select(AnalysisRow.created_at).where(*_WHICH).cte().prefix_with("MATERIALIZED")
_OLDEST = sa.select(sa.func.min(_TIMES.c.created_at))


def count(engine: sa.Engine, kind: str, status: str) -> int:
    with engine.connect() as connection:
        return connection.execute(_COUNT, {"kind": kind, "status": status}).scalar_one()


def queued_since(engine: sa.Engine, kind: str) -> datetime | None:
    with engine.connect() as connection:
        since: datetime | None = connection.scalar(_OLDEST, {"kind": kind, "status": "queued"})
    return since
