"""A new record from an old one's files and fields, made by the packs now in service."""

from contextlib import ExitStack
from http import HTTPStatus

from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError
from pharynx.records import WITHDRAWN
from pharynx.services.ingest import backlog, uploads
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.store.auth.keys import Caller
from pharynx.store.records.analyses import UNFINISHED
from pharynx.store.records.loading import History
from pharynx.store.tables import AnalysisRow


def original(service: Service, caller: Caller, record_id: str) -> AnalysisRow:
    """Whoever may read a record could send its files again, so no further role is needed."""
    row = access.row_for(service.store, caller, record_id, History.OUTCOMES)
    if row.review_status == WITHDRAWN:
        message = "The record was withdrawn. Send the files again if they are needed."
        raise PharynxError("not_reviewable", message, HTTPStatus.CONFLICT)
    if row.status in UNFINISHED:
        message = "The record is still being analysed. Wait for its result."
        raise PharynxError("not_finished", message, HTTPStatus.CONFLICT)
    backlog.check_queue_limit(service.store, service.settings, row.kind)
    return row


def reanalyse(
    service: Service, caller: Caller, row: AnalysisRow, idempotency_key: str | None
) -> AnalysisRow:
    """It is the caller's, has its own copy of the files, and starts with no review."""
    analysis = ANALYSES[row.kind]
    paths, attached = service.store.blobs.by_field(row.id, row.files)
    with ExitStack() as stack:
        try:
            files = [stack.enter_context(path.open("rb")) for path in paths]
            attachments = {name: stack.enter_context(p.open("rb")) for name, p in attached.items()}
        except FileNotFoundError as error:
            message = "The record's files are no longer kept. Send them again."
            raise PharynxError("not_found", message, HTTPStatus.NOT_FOUND) from error
        form = analysis.form.model_validate(row.form)
        return uploads.submit(
            service, caller, analysis, form, files, attachments, idempotency_key, row
        )
