"""Reads records with only as much of their reviews as the reader needs.

Every review holds a whole result, which for a long recording is a megabyte.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import Session, defer
from sqlalchemy.orm.attributes import set_committed_value

from pharynx.store.tables import AnalysisRow, ReviewRow


class History(Enum):
    # Only the reviews that recorded outcomes. It is enough for the record's headline.
    OUTCOMES = auto()
    # Every review, without its result.
    ENTRIES = auto()
    # The same, with the results of those that were signed. It is enough for a report.
    SIGNED = auto()
    WHOLE = auto()


def load(
    engine: sa.Engine, query: sa.Select[AnalysisRow], history: History, **values: Any
) -> Sequence[AnalysisRow]:
    with Session(engine) as session:
        rows, reviews = session.scalars(query, values).all(), defaultdict(list)
        if reviewed := [row.id for row in rows if row.revision]:
            for review in _reviews(session, reviewed, history):
                reviews[review.analysis_id].append(review)
        for row in rows:
            # Not one that was added since the row was read.
            theirs = [review for review in reviews[row.id] if review.revision <= row.revision]
            set_committed_value(row, "reviews", theirs)
        return rows


def _reviews(session: Session, record_ids: Sequence[str], history: History) -> Sequence[ReviewRow]:
    whole = sa.select(ReviewRow).where(ReviewRow.analysis_id.in_(record_ids))
    query = whole if history is History.WHOLE else whole.options(defer(ReviewRow.findings))
    if history is History.OUTCOMES:
        query = query.where(ReviewRow.outcomes.is_not(None))
    reviews = session.scalars(query.order_by(ReviewRow.revision)).all()
    if history is History.SIGNED:
        # This fills in the same objects.
        session.scalars(whole.where(ReviewRow.signature.is_not(None))).all()
    return reviews
