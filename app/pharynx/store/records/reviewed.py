"""Finds the records that have been reviewed."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

import sqlalchemy as sa

from pharynx.analyses.feedback import Reviewed
from pharynx.analyses.registry import ANALYSES
from pharynx.records import SIGNED
from pharynx.store.records.loading import History, load
from pharynx.store.records.versions import outcomes_after, stored_findings
from pharynx.store.tables import AnalysisRow, ReviewRow

_REVIEWABLE = "done", "not_assessable"


def as_reviewed(row: AnalysisRow) -> Reviewed[Any, Any]:
    outcomes = outcomes_after(row.reviews)
    return Reviewed(
        analysis=ANALYSES[row.kind],
        first=row.findings or {},
        last=stored_findings(row),
        outcomes={name: value for name, value in outcomes.items() if value is not None},
        signed=row.review_status in SIGNED,
    )


def all_reviewed(engine: sa.Engine, kind: str) -> Sequence[str]:
    """In the order of their ids, which tells nothing of when they were made."""
    query = sa.select(AnalysisRow.id).filter_by(kind=kind).where(AnalysisRow.reviews.any())
    with engine.connect() as connection:
        return connection.scalars(query.order_by(AnalysisRow.id)).all()


def lately_reviewed(
    engine: sa.Engine, kind: str, count: int, unsigned_depth: int
) -> list[tuple[str, int]]:
    """The id and revision of the newest `count`, newest first, in a time that has a bound.

    No index says which unsigned records have a review, so only the newest of them are looked at.
    """
    runs = (
        sa.select(AnalysisRow.position, AnalysisRow.id)
        .filter_by(kind=kind, status=status, review_status=standing)
        .order_by(AnalysisRow.position.desc())
        .limit(unsigned_depth if standing == "preliminary" else count)
        .subquery()
        .select()
        for status, standing in product(_REVIEWABLE, ("preliminary", *SIGNED))
    )
    recent = sa.union_all(*runs).subquery()
    revision = sa.select(sa.func.max(ReviewRow.revision)).filter_by(analysis_id=recent.c.id)
    listed = sa.select(recent, revision.scalar_subquery().label("revision")).subquery()
    query = sa.select(listed.c.id, listed.c.revision).where(listed.c.revision.is_not(None))
    with engine.connect() as connection:
        found = connection.execute(query.order_by(listed.c.position.desc()).limit(count))
        return [(record_id, revision) for record_id, revision in found]


def rows_of(engine: sa.Engine, record_ids: Collection[str]) -> Sequence[AnalysisRow]:
    query = sa.select(AnalysisRow).where(AnalysisRow.id.in_(record_ids))
    return load(engine, query, History.OUTCOMES)
