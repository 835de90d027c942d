"""Checks the key and the budgets of a request before a byte of its body is read."""

import asyncio
import shutil
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharynx.analyses.registry import ANALYSES
from pharynx.api.browsers import PAGES, READING, signed_in
from pharynx.api.problems import InterruptedBody, problem
from pharynx.errors import PharynxError
from pharynx.settings import Settings
from pharynx.store.keys import Caller
from pharynx.store.store import Store

OPEN_PATHS = {"/", PAGES, "/healthz", "/readyz", "/openapi.json"}
# For a JSON body, and for an upload's fields and multipart framing.
TEXT_BYTES = 1_000_000


class KeyGate:
    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app, self._store = app, store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The pages have a gate of their own, which leads to the sign-in form.
        if scope["path"] not in OPEN_PATHS and not scope["path"].startswith(f"{PAGES}/"):
            try:
                caller = await run_in_threadpool(self._caller, Request(scope))
            except PharynxError as refusal:
                return await problem(refusal)(scope, receive, send)
            scope.setdefault("state", {})["caller"] = caller
        await self._app(scope, receive, send)

    def _caller(self, request: Request) -> Caller:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            if caller := self._store.keys.caller(key.strip()):
                return caller
        # A page that only polls has nobody at work. One that does says so itself.
        elif person := signed_in(request, self._store.sign_ins, request.method not in READING):
            return person.caller
        message = "Send `Authorization: Bearer KEY`, with a key from `pharynx keys create`."
        raise PharynxError("unauthorized", message, HTTPStatus.UNAUTHORIZED)


class BodyGate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._uploads = {f"/v1/analyses/{kind}": analysis for kind, analysis in ANALYSES.items()}
        self._in_flight: dict[object, int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        analysis = self._uploads.get(scope["path"])
        files_mb = analysis.request_megabytes(self._settings) if analysis else 0
        limit = int(files_mb * 1e6) + TEXT_BYTES
        headers = Headers(scope=scope)
        declared = int(headers.get("content-length", 0))
        multipart = headers.get("content-type", "").lower().startswith("multipart/")
        ticket, received, tail = object(), 0, b""

        def check_size(size: int) -> None:
            if size > limit:
                message = f"The request is over the limit of {files_mb or TEXT_BYTES / 1e6:g} MB."
                raise PharynxError("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

        async def receive_within_limits() -> Message:
            nonlocal received, tail
            check_size(declared)
            if analysis and not received and ticket not in self._in_flight:
                self._admit(ticket, declared or limit)
            message = await self._without_stalling(receive)
            chunk = message.get("body", b"")
            received, tail = received + len(chunk), (tail + chunk[-64:])[-64:]
            check_size(received)
            if not message.get("more_body"):
                self._in_flight.pop(ticket, None)
                # The form parser would drop an unfinished last part without a word.
                if multipart and not tail.rstrip().endswith(b"--"):
                    detail = "The multipart body ends before its closing boundary."
                    raise PharynxError("malformed_request", detail, HTTPStatus.BAD_REQUEST)
            return message

        async def guarded_receive() -> Message:
            try:
                return await receive_within_limits()
            except PharynxError as error:
                raise InterruptedBody(error) from error

        try:
            await self._app(scope, guarded_receive if scope["method"] == "POST" else receive, send)
        finally:
            self._in_flight.pop(ticket, None)

    def _admit(self, ticket: object, size: int) -> None:
        settings = self._settings
        if len(self._in_flight) >= settings.max_uploads:
            message = f"The limit of {settings.max_uploads} uploads at once is reached. Try again."
            raise PharynxError("too_many_uploads", message, HTTPStatus.TOO_MANY_REQUESTS)
        # An upload is on disk twice for a moment: as it arrived, and as it is stored.
        promised = 2 * (size + sum(self._in_flight.values()))
        if shutil.disk_usage(settings.data_dir).free - promised < settings.min_free_megabytes * 1e6:
            message = f"This would leave under {settings.min_free_megabytes:g} MB of disk free."
            raise PharynxError("disk_full", message, HTTPStatus.INSUFFICIENT_STORAGE)
        self._in_flight[ticket] = size

    async def _without_stalling(self, receive: Receive) -> Message:
        seconds = self._settings.upload_idle_seconds
        try:
            async with asyncio.timeout(seconds):
                return await receive()
        except TimeoutError as error:
            message = f"Nothing arrived for {seconds:g} s. Send the request again."
            raise PharynxError("upload_stalled", message, HTTPStatus.REQUEST_TIMEOUT) from error
