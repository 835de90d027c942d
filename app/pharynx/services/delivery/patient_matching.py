"""Whether a record's patient is sure enough for a chart or a PACS, where it cannot be recalled."""

from datetime import date
from http import HTTPStatus

from pharynx.errors import PharynxError
from pharynx.media.origin import Header, Origin, primary_header
from pharynx.records import WITHDRAWN
from pharynx.services import dicom_identity
from pharynx.services.service import Service
from pharynx.settings import Settings
from pharynx.store.tables import AnalysisRow


def for_chart(service: Service, row: AnalysisRow) -> bool:
    """False if the record is not for the chart. It raises while somebody must look first."""
    return _is_local(service.settings, row, _undisputed_origin(service, row))


def for_pacs(service: Service, row: AnalysisRow) -> bool:
    """The same. A report bears its source's id, and many a PACS files by that alone."""
    origin = _undisputed_origin(service, row)
    if origin and origin.routed:
        return True
    in_file = origin is None or row.patient_id == origin.patient_id
    return in_file and _is_local(service.settings, row, origin)


def birth_date(service: Service, row: AnalysisRow) -> date | None:
    """What the DICOM file states beside the record's id. The database holds none."""
    header = _header(service, row)
    return header.born_on if header and row.patient_id in header.origin.ids else None


def in_doubt(message: str) -> PharynxError:
    return PharynxError("patient_in_doubt", message, HTTPStatus.CONFLICT)


def _is_local(settings: Settings, row: AnalysisRow, origin: Origin | None) -> bool:
    """A pseudonym, or another hospital's number, could be somebody else's number here."""
    if origin is None or row.patient_id not in origin.ids:
        return row.patient_id is not None
    if origin.anonymised:
        return False
    if origin.issuer and not settings.dicom_issuers:
        raise in_doubt(
            "The DICOM file names an Issuer of Patient ID. List your own site's in "
            "PHARYNX_DICOM_ISSUERS, so that no other hospital's number is taken for yours."
        )
    local = origin.issuer in (None, *settings.dicom_issuers)
    if local and row.patient_id != origin.patient_id:
        raise in_doubt(
            "The record's patient id was taken for another hospital's, before its issuer was in "
            "PHARYNX_DICOM_ISSUERS. Send the file again, and withdraw this record."
        )
    return local


def _undisputed_origin(service: Service, row: AnalysisRow) -> Origin | None:
    origin = origin_of(service, row)
    if origin is None or origin.anonymised or not (origin.patient_id and row.patient_id):
        return origin
    if row.patient_id not in origin.ids:
        raise in_doubt(
            "The record's patient id is not the one in its DICOM file. Check whose image it is, "
            "and correct the record's details."
        )
    if row.review_status == WITHDRAWN:
        return origin
    if origin.content and (
        other := service.store.instances.conflicting_record(origin.content, row.patient_id)
    ):
        raise in_doubt(
            f"Record {other} has the same image under another patient. Withdraw the one that is "
            "wrong."
        )
    return origin


def origin_of(service: Service, row: AnalysisRow) -> Origin | None:
    if row.dicom:
        return Origin.model_validate(row.dicom)
    # Before 0.4.0, nothing was taken from a DICOM file or checked against it.
    return header.origin if (header := _header(service, row)) else None


def _header(service: Service, row: AnalysisRow) -> Header | None:
    headers = dicom_identity.headers_of(service, row)
    return primary_header(headers) if headers else None
