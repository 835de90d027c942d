"""Which workers are alive, and which models each has loaded."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.analyses.analyser import LoadedModel
from pharynx.store.tables import WorkerRow, now


class Workers:
    def __init__(self, engine: sa.Engine, silence_s: float) -> None:
        self._engine, self._silence = engine, timedelta(seconds=silence_s)

    def beat(self, worker_id: str, models: Sequence[LoadedModel]) -> None:
        with self._engine.begin() as connection:
            change = sa.update(WorkerRow).filter_by(id=worker_id).values(seen_at=now())
            if not connection.execute(change).rowcount:
                loaded = [model.model_dump(mode="json") for model in models]
                connection.execute(
                    sa.insert(WorkerRow).values(id=worker_id, seen_at=now(), models=loaded)
                )
            connection.execute(sa.delete(WorkerRow).where(WorkerRow.seen_at < self._horizon()))

    def announce(self, worker_id: str, models: Sequence[LoadedModel]) -> None:
        loaded = [model.model_dump(mode="json") for model in models]
        with self._engine.begin() as connection:
            connection.execute(sa.update(WorkerRow).filter_by(id=worker_id).values(models=loaded))

    def leave(self, worker_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(sa.delete(WorkerRow).filter_by(id=worker_id))

    def alive(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(
                connection.scalars(
                    sa.select(WorkerRow.id).where(WorkerRow.seen_at >= self._horizon())
                )
            )

    def models(self) -> list[LoadedModel]:
        query = sa.select(WorkerRow.models).where(WorkerRow.seen_at >= self._horizon())
        with Session(self._engine) as session:
            models = [
                LoadedModel.model_validate(m) for loaded in session.scalars(query) for m in loaded
            ]
        return list({(model.sha256, model.provider): model for model in models}.values())

    def _horizon(self) -> datetime:
        return now() - self._silence
