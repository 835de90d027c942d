"""The outermost layer: logs each request by its route, and answers for a fault of our own."""

import logging
import time
from http import HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharynx.api.problems import FAULT, problem
from pharynx.store.outages import explanation_of, name_of

log = logging.getLogger(__name__)

_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_PROBES = {"/healthz", "/readyz"}


class AccessLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def send_privately(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_PRIVATE]
            await send(message)

        try:
            await self._app(scope, receive, send_privately)
        except Exception as error:
            if explained := explanation_of(error):
                log.warning("The store failed a request: %s", name_of(error))
            else:
                log.exception("A request failed")
            if not status:
                await problem(explained or FAULT)(scope, receive, send_privately)
        # The route's pattern, since a caller may put anything into a path or a query.
        route = getattr(scope.get("route"), "path", "-")
        if route not in _PROBES or status != HTTPStatus.OK:
            log.info(
                "%s %s %d %.0f ms",
                scope["method"],
                route,
                status,
                1000 * (time.perf_counter() - started),
            )
