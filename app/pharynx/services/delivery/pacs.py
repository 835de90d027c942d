"""A record as DICOM, for a caller or for the PACS."""

from collections.abc import Collection, Iterable
from http import HTTPStatus
from typing import TYPE_CHECKING, get_args

from pharynx.errors import PharynxError
from pharynx.exports.dicom.document import (
    Document,
    Part,
    document_of,
    retraction_of,
    starts_new_study,
)
from pharynx.jobs.pool import Child, CrashError, HangError, Spec
from pharynx.records import Record
from pharynx.services.delivery import patient_matching
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.store.auth.keys import Caller
from pharynx.store.records.loading import History
from pharynx.store.records.versions import as_record, current_marks
from pharynx.store.tables import AnalysisRow

if TYPE_CHECKING:  # it loads decoders
    from pharynx.integrations.pacs import Pacs

FORMATS = {"report": "dicom-sr", "capture": "dicom-capture"}
SENDING_SECONDS = 180


def export(service: Service, caller: Caller, record_id: str, part: Part) -> bytes:
    with access.working_on(service.store, caller, record_id, History.SIGNED) as row:
        content = _written(service, row, _document(service, row), part)
    service.store.audit.add(caller, "export", row.id, format=FORMATS[part], revision=row.revision)
    return content


def deliver(service: Service, row: AnalysisRow) -> None:
    """Sends both objects or raises. A second time, the PACS gets the same instances again."""
    _send(service, row, _document(service, row))


def retract(service: Service, row: AnalysisRow, earlier: Iterable[Record]) -> bool:
    """Says in each study that a corrected detail has left behind that its report is void."""
    sent = False
    for record in earlier:
        correction = row.reviews[record.revision]
        if record.patient_id and _moves(service, row, correction.detail_changes or {}):
            notice = retraction_of(record, correction.created_at, service.settings.institution)
            try:
                _send(service, row, notice)
                sent = True
            except PharynxError as error:
                # No report can have been filed under such an id.
                if error.code != "not_a_dicom_id":
                    raise
    return sent


def _moves(service: Service, row: AnalysisRow, corrected: Collection[str]) -> bool:
    """Whether correcting these details files the report elsewhere. A source's own prevail."""
    if not starts_new_study(corrected):
        return False
    origin = patient_matching.origin_of(service, row)
    return origin is None or ("patient_id" in corrected and origin.routed and not origin.patient_id)


def _send(service: Service, row: AnalysisRow, document: Document) -> None:
    settings = service.settings
    objects = [_written(service, row, document, part) for part in get_args(Part)]
    # A child of its own, so that a slow PACS holds up no PDF.
    child: Child[Pacs] = Child(
        Spec("pharynx.integrations.pacs:Pacs", (settings,), SENDING_SECONDS, settings.job_megabytes)
    )
    try:
        child.remote.store(objects)
    except (CrashError, HangError) as error:
        message = "The transfer to the PACS broke off. Check it, and PHARYNX_PACS."
        raise PharynxError("pacs_failed", message, HTTPStatus.BAD_GATEWAY) from error
    finally:
        child.stop()


def _document(service: Service, row: AnalysisRow) -> Document:
    return document_of(as_record(row), service.settings.institution)


def _written(service: Service, row: AnalysisRow, document: Document, part: Part) -> bytes:
    blobs = service.store.blobs
    files, _ = blobs.by_field(row.id, row.files)
    if part == "report":
        return service.renderer.remote.dicom_report(document, files)
    marks, folder = current_marks(row), blobs.folder(row.id)
    return service.renderer.remote.dicom_capture(document, files, marks, folder)
