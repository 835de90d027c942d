"""Finds a page of records in a time that does not grow with the store."""

from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta
from functools import lru_cache, reduce
from typing import Any, get_args

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import array

from pharynx.analyses.findings import Status
from pharynx.analyses.registry import ANALYSES
from pharynx.records import ReviewStatus
from pharynx.store.tables import AnalysisRow

_FACETS = {"kind": [*ANALYSES], "status": get_args(Status), "review_status": get_args(ReviewStatus)}
_RECORDS = AnalysisRow.__table__
_BEFORE = sa.bindparam("before", type_=sa.BigInteger)
_COUNT = sa.bindparam("count", type_=sa.Integer)


@lru_cache(maxsize=256)  # building one takes longer than running it
def page_query(
    filters: frozenset[str], on_postgresql: bool, day: date | None
) -> sa.Select[AnalysisRow]:
    """Its parameters are `before`, `count` and the value of each filter."""
    if day:
        positions = _newest(_among(filters, *_examined_on(day)).c.position)
    elif not filters:
        positions = _newest(_RECORDS.c.position)
    elif "patient_id" in filters:
        theirs = _among(filters, _RECORDS.c.patient_id == _given("patient_id"))
        positions = _newest(theirs.c.position)
    else:
        positions = _of_facets(filters, on_postgresql)
    on_page = sa.select(AnalysisRow).where(AnalysisRow.position.in_(positions))
    return on_page.order_by(AnalysisRow.position.desc())


def count_query(filters: frozenset[str], day: date | None) -> sa.Select[int]:
    """It stops counting at the parameter `count`."""
    if day:
        found = sa.select(_among(filters, *_examined_on(day)).c.position)
    else:
        # With every facet named, their index serves any filter.
        facets = (_RECORDS.c[name].in_(values) for name, values in _FACETS.items())
        given = (_RECORDS.c[name] == _given(name) for name in filters)
        found = sa.select(_RECORDS.c.position).where(*facets, *given)
    return sa.select(sa.func.count()).select_from(found.limit(_COUNT).subquery())


def _newest(position: sa.ColumnElement[int], *first: sa.ColumnElement[Any]) -> sa.Select[int]:
    query = sa.select(position).where(position < _BEFORE)
    return query.order_by(*(column.desc() for column in (*first, position))).limit(_COUNT)


def _given(name: str) -> sa.ColumnElement[str]:
    return sa.bindparam(name, type_=sa.String)


def _among(filters: Collection[str], *few: sa.ColumnElement[bool]) -> sa.Subquery:
    """Takes the `few` by their index first, and only then filters them."""
    columns = (_RECORDS.c[name] for name in ("position", *filters))
    taken = sa.select(*columns).where(*few).cte().prefix_with("MATERIALIZED")
    given = (taken.c[name] == _given(name) for name in filters)
    return sa.select(taken.c.position).where(*given).subquery()


def _examined_on(day: date) -> tuple[sa.ColumnElement[bool], ...]:
    begins, ends = (datetime.combine(day + timedelta(n), time()).astimezone() for n in (0, 1))
    received, taken_on = _RECORDS.c.created_at, _RECORDS.c.form["taken_on"].as_string()
    # A sender to the east is a day ahead.
    lately = received.between(begins - timedelta(days=1), ends)
    return lately, (taken_on == day.isoformat()) | (taken_on.is_(None) & (received >= begins))


def _of_facets(filters: Collection[str], on_postgresql: bool) -> sa.Select[int]:
    """An index holds each combination of facets in order, so the page is among their newest few.

    Left to itself, a database scans every record for a filter that few of them pass.
    """
    choices = [
        _column_of(name, [_given(name)] if name in filters else map(sa.literal, values))
        for name, values in _FACETS.items()
    ]
    crossed = reduce(lambda left, right: left.join(right, sa.true()), choices)
    combinations = sa.select(crossed).subquery()
    rows = _RECORDS.alias()
    sender = {name: _given(name) for name in filters if name not in _FACETS}
    (leading, value), *others = (sender | dict(combinations.c.items())).items()
    matches = [rows.c[name] == wanted for name, wanted in others]
    if on_postgresql:
        # Behind ANY the column stays in the order, which then no other index can give.
        run = _newest(rows.c.position, rows.c[leading])
        run = run.where(rows.c[leading] == sa.any_(array([value])), *matches)
        runs = run.correlate(combinations).lateral()
        return _newest(runs.c.position).select_from(combinations.join(runs, sa.true()))
    # SQLite has no LATERAL.
    run = _newest(rows.c.position).where(rows.c[leading] == value, *matches)
    found = combinations.join(_RECORDS, _RECORDS.c.position.in_(run.correlate(combinations)))
    # The sum keeps it from walking the table by position, to spare itself the sort.
    return _newest(_RECORDS.c.position + 0).select_from(found)


def _column_of(name: str, values: Iterable[sa.ColumnElement[str]]) -> sa.FromClause:
    return sa.union_all(*(sa.select(value.label(name)) for value in values)).subquery()
