"""Model cards and probes."""

from http import HTTPStatus

from fastapi import APIRouter
from sqlalchemy.exc import SQLAlchemyError

from pharynx.api.problems import documented
from pharynx.api.schemas import Authenticated, Health, Models
from pharynx.errors import PharynxError
from pharynx.services.site_figures import figures_of
from pharynx.store.store import Store


def router(store: Store) -> APIRouter:
    routes, figures = APIRouter(tags=["system"]), figures_of(store)

    @routes.get("/v1/models", responses=documented(401))
    def list_models(_: Authenticated) -> Models:
        """The packs that the running workers have loaded, and how each does at this site."""
        return Models(items=figures.of(store.workers.models()))

    @routes.get("/healthz")
    async def alive() -> Health:
        return Health(status="ok")

    @routes.get("/readyz", responses=documented(503))
    def ready() -> Health:
        """Whether the database answers and a worker is alive."""
        try:
            if store.workers.alive():
                return Health(status="ok")
            message = "No worker is alive."
        except SQLAlchemyError:
            message = "The database does not answer."
        raise PharynxError("not_ready", message, HTTPStatus.SERVICE_UNAVAILABLE)

    return routes
