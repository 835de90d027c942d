"""Which records have been kept for as long as the site keeps them."""

from datetime import timedelta

import sqlalchemy as sa

from pharynx.store.database.engine import clock
from pharynx.store.records.analyses import UNFINISHED
from pharynx.store.tables import AnalysisRow

LONGEST_GRACE = timedelta(days=7)

sa.Index("ix_analyses_created_at", AnalysisRow.created_at)


class Retention:
    def __init__(self, engine: sa.Engine, days: int) -> None:
        self._engine, self.days, self._period = engine, days, timedelta(days=days)

    def due(self, most: int) -> list[str]:
        """Oldest first."""
        query = self._older_than(self._period).order_by(AnalysisRow.created_at).limit(most)
        with self._engine.connect() as connection:
            return list(connection.scalars(query))

    def counts(self) -> tuple[int, int]:
        """Of the records that are due, and of all."""
        count = sa.select(sa.func.count())
        with self._engine.connect() as connection:
            due = connection.scalar(count.select_from(self._older_than(self._period).subquery()))
            return due or 0, connection.scalar(count.select_from(AnalysisRow)) or 0

    def needs_confirming(self) -> bool:
        """Records fall due one by one. One long overdue means a new period, or a wrong clock."""
        overdue = self._older_than(self._period + min(self._period / 4, LONGEST_GRACE))
        with self._engine.connect() as connection:
            return connection.scalar(overdue.order_by(AnalysisRow.created_at).limit(1)) is not None

    def _older_than(self, age: timedelta) -> sa.Select[str]:
        return sa.select(AnalysisRow.id).where(
            AnalysisRow.created_at < clock(self._engine) - age,
            AnalysisRow.status.not_in(UNFINISHED),
        )
