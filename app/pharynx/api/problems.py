"""Every error as an RFC 9457 problem document."""

import json
import math
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from pharynx.analyses.registry import ANALYSES
from pharynx.errors import InvalidRequestError, PharynxError
from pharynx.exports.problems import Mistake, mistakes_in
from pharynx.store import audit
from pharynx.store.database.outages import as_store_error

MEDIA_TYPE = "application/problem+json"
INTERNAL_ERROR = PharynxError(
    "internal_error", "Pharynx failed. Its log says where.", HTTPStatus.INTERNAL_SERVER_ERROR
)

_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}
# These have paths of their own, which the router also takes for a record's.
_NO_IDS = {*ANALYSES, "search"}
_FRAMEWORK_ERRORS = {
    400: (
        "malformed_request",
        "The body cannot be parsed. Send files as multipart/form-data, each with a file name.",
    ),
    404: ("not_found", "There is no such route. /openapi.json lists them."),
    405: ("method_not_allowed", "The route does not take this method."),
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable; programs should branch on it.")
    detail: str
    errors: list[Mistake] = Field(description="The same in words to show to a person.")
    request_id: str | None = Field(description="Finds the request in the log and the audit trail.")


class InterruptedBody(HTTPException):
    """Carries an error out of FastAPI's body parser, which turns any other type into a 400."""

    def __init__(self, error: PharynxError) -> None:
        super().__init__(error.status)
        self.error = error


def request_id() -> str | None:
    return audit.REQUEST.get()[0]


def problem(error: PharynxError, headers: Mapping[str, str] | None = None) -> Response:
    status = error.status
    body = Problem(
        title=status.phrase,
        status=status,
        code=error.code,
        detail=error.message,
        errors=mistakes_in(error),
        request_id=request_id(),
    )
    if error.retry_seconds:
        headers = {"Retry-After": str(math.ceil(error.retry_seconds))}
    return Response(
        json.dumps(body.model_dump()), status, headers or _HEADERS.get(status), MEDIA_TYPE
    )


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        status: {"description": HTTPStatus(status).phrase, "content": content}
        for status in statuses
    }


def document_middleware_errors(schema: dict[str, Any]) -> dict[str, Any]:
    """Adds to each operation the errors that middleware and validation can return."""
    for operations in schema["paths"].values():
        for operation in operations.values():
            statuses = [401, 403, 429, 503] if "security" in operation else []
            statuses += [400, 408, 413, 422] if "requestBody" in operation else []
            statuses += [422] if "parameters" in operation else []
            operation["responses"] |= {str(s): about for s, about in documented(*statuses).items()}
    return schema


def explained(error: HTTPException) -> PharynxError:
    if isinstance(error, InterruptedBody):
        return error.error
    # FastAPI calls a body malformed when it was the disk that could not take it.
    if outage := as_store_error(error.__cause__):
        return outage
    status = HTTPStatus(error.status_code)
    code, message = _FRAMEWORK_ERRORS.get(status, (status.name.lower(), status.description))
    return PharynxError(code, message, status)


def _methods(app: FastAPI, request: Request) -> list[str]:
    """All that the schema states for this path. The router names only those of one route."""
    paths, path = app.openapi()["paths"], request.scope["path"]
    matching = (paths[pattern] for pattern in paths if compile_path(pattern)[0].match(path))
    return [method.upper() for method in paths.get(path) or next(matching, ())]


def _wrong_method(allowed: list[str]) -> Response:
    error = explained(HTTPException(HTTPStatus.METHOD_NOT_ALLOWED))
    return problem(error, {"Allow": ", ".join(allowed)})


def install(app: FastAPI, on_forbidden: Callable[[Request], None]) -> None:
    @app.exception_handler(PharynxError)
    async def on_error(request: Request, error: PharynxError) -> Response:
        if error.code == "forbidden":
            await run_in_threadpool(on_forbidden, request)
        if error.code == "not_found" and request.path_params.get("id") in _NO_IDS:
            stated = _methods(app, request)
            if request.method not in stated:
                return _wrong_method(stated)
        return problem(error)

    @app.exception_handler(RequestValidationError)
    async def on_invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(InvalidRequestError(error.errors()))

    @app.exception_handler(HTTPException)
    async def on_http_error(request: Request, error: HTTPException) -> Response:
        stated = _methods(app, request) if error.status_code == 405 else []
        return _wrong_method(stated) if stated else problem(explained(error), error.headers)
