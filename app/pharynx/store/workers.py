"""Which workers are alive, and which models each has loaded."""

from collections.abc import Sequence
from datetime import timedelta

import sqlalchemy as sa
from sqlalchemy.orm import Session

from pharynx.analyses.analyser import LoadedModel
from pharynx.store.database.engine import clock
from pharynx.store.tables import WorkerRow


class Workers:
    def __init__(self, engine: sa.Engine, timeout_s: float) -> None:
        self._engine, self._timeout = engine, timedelta(seconds=timeout_s)

    def beat(self, worker_id: str, models: Sequence[LoadedModel]) -> None:
        with self._engine.begin() as connection:
            moment = clock(self._engine)
            change = sa.update(WorkerRow).filter_by(id=worker_id).values(seen_at=moment)
            if not connection.execute(change).rowcount:
                loaded = [model.model_dump(mode="json") for model in models]
                connection.execute(
                    sa.insert(WorkerRow).values(id=worker_id, seen_at=moment, models=loaded)
                )

    def set_models(self, worker_id: str, models: Sequence[LoadedModel]) -> None:
        loaded = [model.model_dump(mode="json") for model in models]
        with self._engine.begin() as connection:
            connection.execute(sa.update(WorkerRow).filter_by(id=worker_id).values(models=loaded))

    def deregister(self, worker_id: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(sa.delete(WorkerRow).filter_by(id=worker_id))

    def delete_expired(self) -> None:
        # A worker that was paused in the middle of a beat still holds its row.
        silent = sa.select(WorkerRow.id).where(~self._is_alive()).with_for_update(skip_locked=True)
        with self._engine.begin() as connection:
            connection.execute(sa.delete(WorkerRow).where(WorkerRow.id.in_(silent)))

    def alive(self) -> set[str]:
        with self._engine.connect() as connection:
            return set(connection.scalars(sa.select(WorkerRow.id).where(self._is_alive())))

    def models(self) -> list[LoadedModel]:
        query = sa.select(WorkerRow.models).where(self._is_alive())
        with Session(self._engine) as session:
            models = [
                LoadedModel.model_validate(m) for loaded in session.scalars(query) for m in loaded
            ]
        return list({(model.sha256, model.provider): model for model in models}.values())

    def _is_alive(self) -> sa.ColumnElement[bool]:
        return WorkerRow.seen_at >= clock(self._engine) - self._timeout
