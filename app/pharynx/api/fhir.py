"""A record as FHIR, and the code system that it uses."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from pharynx.api.problems import documented
from pharynx.api.schemas import Authenticated
from pharynx.exports.fhir.code_system import code_system
from pharynx.exports.fhir.elements import Json
from pharynx.integrations.fhir import MEDIA_TYPE
from pharynx.services.delivery import fhir
from pharynx.services.service import Service


class FhirResponse(JSONResponse):
    media_type = MEDIA_TYPE


def router(service: Service) -> APIRouter:
    routes = APIRouter(
        prefix="/v1", tags=["fhir"], responses=documented(401), default_response_class=FhirResponse
    )

    @routes.get("/analyses/{id}/fhir", responses=documented(404, 422))
    def get_fhir_bundle(caller: Authenticated, id: str) -> Json:
        """The record as it stands, as a FHIR R4 Bundle of the type `collection`."""
        return fhir.bundle(service, caller, id)

    @routes.get("/fhir/CodeSystem/pharynx")
    def get_code_system(_: Authenticated) -> Json:
        """The codes of the Bundles and of the DICOM reports, as a FHIR R4 CodeSystem."""
        return code_system()

    return routes
