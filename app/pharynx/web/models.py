"""The cards of the models in service, and how each does here."""

from http import HTTPStatus

from fastapi import APIRouter, Request, Response

from pharynx.analyses.pack_checks import SCORES
from pharynx.errors import PharynxError
from pharynx.services.service import Service
from pharynx.services.site_figures import figures_of
from pharynx.web.current_user import Person
from pharynx.web.rendering import page


def router(service: Service) -> APIRouter:
    routes, figures = APIRouter(prefix="/models"), figures_of(service.store)

    @routes.get("")
    def list_models(request: Request, _: Person) -> Response:
        models = service.store.workers.models()
        absent = [score for name, score in SCORES.items() if all(m.name != name for m in models)]
        return page(request, "models.html", models=models, absent=absent)

    @routes.get("/{sha256}")
    def show_model(request: Request, _: Person, sha256: str) -> Response:
        for model in service.store.workers.models():
            if model.sha256 == sha256:
                return page(request, "model.html", model=figures.of([model])[0], card=model.card)
        message = "This version of the model is no longer in service."
        raise PharynxError("not_found", message, HTTPStatus.NOT_FOUND)

    return routes
