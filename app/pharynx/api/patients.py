"""Erasure by patient."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from pharynx.analyses.declaration import Input, Line
from pharynx.api.problems import documented
from pharynx.api.schemas import Authenticated
from pharynx.services.records import erasure
from pharynx.services.service import Service


class Patient(Input):
    patient_id: Line
    similar: erasure.Similar | None = Field(
        default=None,
        description="For ids that differ only in case or spaces. Needed if there are any.",
    )


class Erased(BaseModel):
    erased: list[str] = Field(description="The records' ids. Empty if the patient had none.")


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/patients", tags=["patients"])

    @routes.post("/erase", responses=documented(400, 401, 403, 409, 413, 422, 503, 507))
    def erase_patient(caller: Authenticated, patient: Patient) -> Erased:
        """Erases every record of the patient, with its files and reviews. Needs an `admin` key."""
        erased = erasure.erase_patient(service, caller, patient.patient_id, patient.similar)
        return Erased(erased=erased)

    return routes
