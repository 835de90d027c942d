"""A record as DICOM."""

from typing import Any

from fastapi import APIRouter, Response

from pharynx.api.admission import admission
from pharynx.api.problems import documented
from pharynx.api.schemas import Authenticated
from pharynx.services.delivery import pacs
from pharynx.services.service import Service

DICOM = "application/dicom"


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/analyses", tags=["reports"], dependencies=[admission()])
    responses: dict[int | str, Any] = {
        200: {"content": {DICOM: {}}},
        **documented(401, 404, 409, 422, 503),
    }

    @routes.get("/{id}/dicom-sr", response_class=Response, responses=responses)
    def get_dicom_sr(caller: Authenticated, id: str) -> Response:
        """A TID 1500 structured report, in the patient and study of the record's source."""
        return _download(pacs.export(service, caller, id, "report"), f"pharynx-{id}-sr")

    @routes.get("/{id}/dicom-capture", response_class=Response, responses=responses)
    def get_dicom_capture(caller: Authenticated, id: str) -> Response:
        """A secondary capture with the marks drawn, in the same patient and study."""
        return _download(pacs.export(service, caller, id, "capture"), f"pharynx-{id}-capture")

    return routes


def _download(content: bytes, name: str) -> Response:
    # Only a record's own id gets this far, so it is safe in a header.
    headers = {"Content-Disposition": f'attachment; filename="{name}.dcm"'}
    return Response(content, headers=headers, media_type=DICOM)
