"""Finds a page of records in a time that does not grow with the store."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from typing import Any, get_args

import sqlalchemy as sa

from pharynx.analyses.findings import Status
from pharynx.analyses.registry import ANALYSES
from pharynx.records import ReviewStatus
from pharynx.store.tables import AnalysisRow

_FACETS = {"kind": [*ANALYSES], "status": get_args(Status), "review_status": get_args(ReviewStatus)}
_RECORDS = AnalysisRow.__table__


@cache  # building one takes longer than running it
def page_query(filters: frozenset[str]) -> sa.Select[AnalysisRow]:
    """Its parameters are `before`, `count` and the value of each filter."""
    positions = _newest_positions({name: sa.bindparam(name) for name in filters})
    on_page = sa.select(AnalysisRow).where(AnalysisRow.position.in_(positions))
    return on_page.order_by(AnalysisRow.position.desc())


def _newest_positions(equal: Mapping[str, Any]) -> sa.Select[int]:
    """Left to itself, a database scans every record for a filter that few of them pass."""
    before, count = (
        sa.bindparam("before", type_=sa.BigInteger),
        sa.bindparam("count", type_=sa.Integer),
    )

    def newest(rows: sa.FromClause, wanted: Mapping[str, Any]) -> sa.Select[int]:
        matches = (rows.c[name] == value for name, value in wanted.items())
        query = sa.select(rows.c.position).where(rows.c.position < before, *matches)
        return query.order_by(rows.c.position.desc()).limit(count)

    if not equal:
        return newest(_RECORDS, {})
    if "patient_id" in equal:
        columns = (_RECORDS.c[name] for name in ("position", *equal))
        theirs = sa.select(*columns).where(_RECORDS.c.patient_id == equal["patient_id"])
        return newest(theirs.cte().prefix_with("MATERIALIZED"), equal)
    # The index holds each combination of facets in order, so the page is among their newest few.
    choices = ([equal[name]] if name in equal else values for name, values in _FACETS.items())
    runs = (
        newest(_RECORDS, {**equal, **dict(zip(_FACETS, chosen, strict=True))}).subquery().select()
        for chosen in product(*choices)
    )
    return newest(sa.union_all(*runs).subquery(), {})
