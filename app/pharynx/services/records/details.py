"""Corrects whose examination a record is, and when it was made."""

from typing import Any

from pharynx.analyses.declaration import Form
from pharynx.analyses.identity import check, completed
from pharynx.errors import PharynxError
from pharynx.media.origin import Origin
from pharynx.services import dicom_identity
from pharynx.services.service import Service
from pharynx.store.tables import AnalysisRow


def changes(service: Service, row: AnalysisRow, details: dict[str, Any]) -> dict[str, Any] | None:
    """Each detail that differs, with its value `before` and `after`.

    A DICOM file forbids and fills in the same as at the upload.
    """
    given = Form.model_validate(details)
    if given.patient_id or given.accession:
        check(given, dicom_identity.headers_of(service, row))
    form = Form.model_validate({name: row.form.get(name) for name in Form.model_fields} | details)
    after = completed(form, Origin.model_validate(row.dicom or {})).model_dump(mode="json")
    if row.reanalysis_of and "taken_on" in details and after["taken_on"] is None:
        message = "A re-analysis needs the day of its examination."
        raise PharynxError("invalid_request", message, field="taken_on")
    differing = [name for name in details if row.form.get(name) != after[name]]
    return {
        name: {"before": row.form.get(name), "after": after[name]} for name in differing
    } or None
