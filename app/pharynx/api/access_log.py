"""The outermost middleware: request ids, the access log, metrics and unhandled exceptions."""

import logging
import re
import time
import uuid
from http import HTTPMethod, HTTPStatus

from fastapi.routing import iter_route_contexts
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharynx import logs
from pharynx.api.metrics import Metrics
from pharynx.api.problems import INTERNAL_ERROR, problem
from pharynx.api.schemas import RECORD_ID
from pharynx.store import audit
from pharynx.store.database.outages import as_store_error, name_of
from pharynx.store.store import Store

log = logging.getLogger(__name__)

_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_POLLED = {"/healthz", "/readyz", "/metrics"}
_RECORD = re.compile(rf"/(?:v1/analyses|app/records)/({RECORD_ID})(?:/|$)")


def address_of(scope: Scope) -> str | None:
    return scope["client"][0] if scope.get("client") else None


def route_of(scope: Scope) -> str:
    """The pattern, since a caller may put anything into a path or a query."""
    mount: str = scope.get("root_path", "")
    if route := scope.get("route"):
        return f"{mount}{route.path}"
    # A middleware may have refused it before it was routed.
    for route in iter_route_contexts(scope["app"].routes):
        if scope["method"] in (route.methods or ()) and route.path_regex.match(scope["path"]):
            return str(route.path)
    return mount or "-"


def audit_refusal(request: Request, store: Store) -> None:
    """Audits a 403 for an authenticated caller."""
    named = _RECORD.match(request.url.path)
    record_id = named[1] if named and store.analyses.status(named[1]) else None
    route = f"{request.method} {route_of(request.scope)}"
    store.audit.add(request.state.caller, "refuse", record_id, status=403, route=route)


class AccessLog:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Never the caller's own, which could hold a patient's id.
        request_id = str(uuid.uuid4())
        started, status, place = time.perf_counter(), 0, scope["path"]

        async def send_privately(message: Message) -> None:
            nonlocal status, place
            if message["type"] == "http.response.start":
                status, headers = message["status"], list(message["headers"])
                if scope["method"] == "POST":
                    place = Headers(raw=headers).get("location", place)
                message["headers"] = [*headers, *_PRIVATE, (b"x-request-id", request_id.encode())]
            await send(message)

        audit.REQUEST.set((request_id, address_of(scope)))
        with logs.about(request_id=request_id):
            try:
                await self._app(scope, receive, send_privately)
            except Exception as error:
                if explained := as_store_error(error):
                    log.warning("The store failed a request: %s", name_of(error))
                else:
                    log.exception("A request failed")
                if not status:
                    await problem(explained or INTERNAL_ERROR)(scope, receive, send_privately)
            self._log_request(scope, status, place, time.perf_counter() - started)

    def _log_request(self, scope: Scope, status: int, place: str, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        route, state = route_of(scope), scope.get("state", {})
        self._metrics.count(method, route, status, seconds)
        if route in _POLLED and status == HTTPStatus.OK:
            return
        # Only once it was found is it known to be a record's id, and not something a caller typed.
        record = _RECORD.match(place) if status < HTTPStatus.MULTIPLE_CHOICES else None
        with logs.about(
            method=method,
            route=route,
            status=status,
            duration_ms=round(1000 * seconds, 1),
            caller_id=getattr(state.get("caller"), "key_id", None),
            record_id=record[1] if record else None,
        ):
            log.info("%s %s %d %.0f ms", method, route, status, 1000 * seconds)
