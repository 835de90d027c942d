"""The routes that make a record: an upload of each kind, and a re-analysis."""

import re
from contextlib import suppress
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Form, Header, HTTPException, Request, Response, UploadFile
from pydantic import Field, create_model
from starlette.concurrency import run_in_threadpool

from pharynx.analyses.registry import ANALYSES, AnyAnalysis
from pharynx.api.problems import documented
from pharynx.api.schemas import RECORD_ID, AnyRecord, Authenticated
from pharynx.api.waiting import ResultWaiter
from pharynx.errors import PharynxError
from pharynx.records import RECORD_TYPES, Record
from pharynx.services.ingest import reanalysis, uploads
from pharynx.services.records import access
from pharynx.services.service import Service
from pharynx.store.auth.keys import Caller
from pharynx.store.database.outages import OUTAGES
from pharynx.store.records.analyses import UNFINISHED
from pharynx.store.records.versions import as_record
from pharynx.store.tables import AnalysisRow

QUEUED = "Stored and queued. Poll `Location`."
Prefer = Annotated[list[str] | None, Header(description="`respond-async` skips the wait.")]
IdempotencyKey = Annotated[str | None, Header(min_length=1, max_length=255)]


def router(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/v1/analyses", tags=["analyses"])
    waiter = ResultWaiter(service.store.analyses)
    service.worker.on_finish = waiter.notify
    for analysis in ANALYSES.values():
        _add_upload(routes, analysis, service, waiter)
    _add_reanalysis(routes, service, waiter)

    @routes.post("/{kind}", include_in_schema=False)
    async def unknown_kind(kind: str) -> None:
        if re.fullmatch(RECORD_ID, kind):
            raise HTTPException(HTTPStatus.METHOD_NOT_ALLOWED)
        message = f"The kinds of analysis are: {', '.join(ANALYSES)}."
        raise PharynxError("unknown_kind", message, HTTPStatus.NOT_FOUND)

    return routes


def _add_upload(
    routes: APIRouter, analysis: AnyAnalysis, service: Service, waiter: ResultWaiter
) -> None:
    name, record_type = type(analysis).__name__, RECORD_TYPES[analysis.kind]
    attachable: dict[str, Any] = dict.fromkeys(analysis.attachments, (UploadFile | None, None))
    # Only documented here: `uploads.submit` refuses a wrong count with a code of its own.
    count = Field(json_schema_extra={"minItems": 1, "maxItems": analysis.max_files})
    upload_type: Any = create_model(
        f"{name}Upload", __base__=analysis.form, file=(list[UploadFile], count), **attachable
    )
    unfinished = {"model": record_type, "description": QUEUED}

    @routes.post(
        f"/{analysis.kind}",
        name=f"submit_{analysis.kind.replace('-', '_')}",
        summary=analysis.summary,
        status_code=HTTPStatus.CREATED,
        response_model=record_type,
        responses={202: unfinished, **documented(400, 401, 404, 408, 413, 415, 422, 429, 503, 507)},
    )
    async def submit(
        request: Request,
        response: Response,
        caller: Authenticated,
        upload: Annotated[upload_type, Form(media_type="multipart/form-data")],
        prefer: Prefer = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Record:
        fields = await request.form()
        single = *analysis.form.model_fields, *analysis.attachments
        if repeated := [name for name in single if len(fields.getlist(name)) > 1]:
            raise PharynxError("invalid_request", f"Send `{repeated[0]}` only once.")
        given = dict(upload)
        files = [part.file for part in given.pop("file")]
        attached = {name: part.file for name in analysis.attachments if (part := given.pop(name))}
        form = analysis.form(**given)
        row = await run_in_threadpool(
            uploads.submit, service, caller, analysis, form, files, attached, idempotency_key
        )
        await fields.close()
        return await _answer(service, waiter, caller, row, prefer, response)


def _add_reanalysis(routes: APIRouter, service: Service, waiter: ResultWaiter) -> None:
    unfinished = {"model": AnyRecord, "description": QUEUED}

    @routes.post(
        "/{id}/reanalyses",
        status_code=HTTPStatus.CREATED,
        response_model=AnyRecord,
        responses={202: unfinished, **documented(401, 404, 409, 413, 415, 422, 429, 503, 507)},
    )
    async def reanalyse(
        request: Request,
        response: Response,
        caller: Authenticated,
        id: str,
        prefer: Prefer = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Record:
        """A new record from this one's files and fields, by the packs now in service."""
        old = await run_in_threadpool(reanalysis.original, service, caller, id)
        request.state.admit(sum(file["size"] for file in old.files))
        row = await run_in_threadpool(reanalysis.reanalyse, service, caller, old, idempotency_key)
        return await _answer(service, waiter, caller, row, prefer, response)


async def _answer(
    service: Service,
    waiter: ResultWaiter,
    caller: Caller,
    row: AnalysisRow,
    prefer: list[str] | None,
    response: Response,
) -> Record:
    at_once = bool(re.search(r"\brespond-async\b", ",".join(prefer or []), re.IGNORECASE))
    if at_once:
        response.headers["Preference-Applied"] = "respond-async"
    # `uploads.submit` has put this answer in the audit trail, as `create` or as `read`.
    latest = await waiter.until_finished(row, 0 if at_once else service.settings.wait_seconds)
    if latest is None:
        raise access.no_such_record()
    record = await run_in_threadpool(_as_answer, service, caller, latest)
    response.headers["Location"] = f"/v1/analyses/{row.id}"
    if at_once or record.status in UNFINISHED:
        response.status_code = HTTPStatus.ACCEPTED
    return record


def _as_answer(service: Service, caller: Caller, row: AnalysisRow) -> Record:
    # The upload is stored, and an error would have the caller send it again.
    with suppress(*OUTAGES):
        caller.recheck()
        return access.as_records(service.store, caller, [row])[0]
    return as_record(row)
