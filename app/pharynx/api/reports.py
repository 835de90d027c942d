"""A record's report, as a PDF and as text."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse, Response

from pharynx.api.admission import admission
from pharynx.api.problems import documented
from pharynx.api.schemas import Authenticated
from pharynx.services.records import reports
from pharynx.services.service import Service

PDF = "application/pdf"
Revision = Annotated[int | None, Query(description="Of a signature, for the version it signed.")]


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/analyses", tags=["reports"], responses=documented(401, 404, 422))

    @routes.get(
        "/{id}/report.pdf",
        response_class=Response,
        responses={200: {"content": {PDF: {}}}, **documented(409, 503)},
        dependencies=[admission()],
    )
    def get_report(caller: Authenticated, id: str, revision: Revision = None) -> Response:
        """The record as it stands, with its marks drawn on the media."""
        document = reports.pdf(service, caller, id, revision)
        # Only a record's own id gets this far, so it is safe in a header.
        disposition = f'inline; filename="pharynx-{id}.pdf"'
        return Response(document, headers={"Content-Disposition": disposition}, media_type=PDF)

    @routes.get("/{id}/summary.txt", response_class=PlainTextResponse)
    def get_summary(caller: Authenticated, id: str, revision: Revision = None) -> str:
        """The same without pictures, to paste into a chart."""
        return reports.summary(service, caller, id, revision)

    return routes
