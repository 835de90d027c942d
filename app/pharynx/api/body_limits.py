"""Middleware that limits a request's size and time, and the number of uploads at once."""

import asyncio
import time
from functools import partial
from http import HTTPStatus

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pharynx.analyses.registry import ANALYSES
from pharynx.api.problems import InterruptedBody, problem
from pharynx.errors import PharynxError
from pharynx.services.ingest import backlog
from pharynx.settings import Settings
from pharynx.store.store import Store

# For a JSON body, and for an upload's fields and multipart framing.
TEXT_BYTES = 1_000_000


class BodyLimits:
    def __init__(self, app: ASGIApp, settings: Settings, store: Store) -> None:
        self._app, self._settings, self._store = app, settings, store
        self._uploads = {f"/v1/analyses/{kind}": analysis for kind, analysis in ANALYSES.items()}
        self._in_flight: dict[object, int] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        analysis = self._uploads.get(scope["path"])
        if analysis and scope["method"] == "POST":
            try:
                await run_in_threadpool(
                    backlog.check_queue_limit, self._store, self._settings, analysis.kind
                )
            except PharynxError as refusal:
                return await problem(refusal)(scope, receive, send)
        files_mb = analysis.request_megabytes(self._settings) if analysis else 0
        limit = int(files_mb * 1e6) + TEXT_BYTES
        headers = Headers(scope=scope)
        declared = int(headers.get("content-length", 0))
        multipart = headers.get("content-type", "").lower().startswith("multipart/")
        upload_token, received, tail = object(), 0, b""
        waited = 0.0
        # A re-analysis has no body, but stores files as an upload does.
        scope.setdefault("state", {})["admit"] = partial(self._admit, upload_token)

        def check_size(size: int) -> None:
            if size > limit:
                message = f"The request is over the limit of {files_mb or TEXT_BYTES / 1e6:g} MB."
                raise PharynxError("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)

        async def receive_within_limits() -> Message:
            nonlocal received, tail, waited
            check_size(declared)
            if analysis and not received and upload_token not in self._in_flight:
                self._admit(upload_token, declared or limit)
            began = time.monotonic()
            message = await self._in_time(receive, received, waited)
            waited += time.monotonic() - began
            chunk = message.get("body", b"")
            received, tail = received + len(chunk), (tail + chunk[-64:])[-64:]
            check_size(received)
            if not message.get("more_body"):
                self._in_flight.pop(upload_token, None)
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
            self._in_flight.pop(upload_token, None)

    def _admit(self, upload_token: object, size: int) -> None:
        settings = self._settings
        if len(self._in_flight) >= settings.max_uploads:
            message = f"The limit of {settings.max_uploads} uploads at once is reached. Try again."
            raise PharynxError("too_many_uploads", message, HTTPStatus.TOO_MANY_REQUESTS)
        # An upload is on disk twice for a moment: as it arrived, and as it is stored.
        backlog.check_disk(settings, 2 * (size + sum(self._in_flight.values())))
        self._in_flight[upload_token] = size

    async def _in_time(self, receive: Receive, received: int, waited: float) -> Message:
        """A body has the idle time to begin with, and earns more at the minimum rate."""
        idle, rate = (
            self._settings.upload_idle_seconds,
            self._settings.upload_min_kilobytes_per_second,
        )
        earned = received / (1000 * rate) - waited
        try:
            async with asyncio.timeout(idle + min(earned, 0)):
                return await receive()
        except TimeoutError as error:
            message = (
                f"The request paused for {idle:g} s, or came at under {rate:g} kB a second. Send "
                "it again."
            )
            raise PharynxError("upload_stalled", message, HTTPStatus.REQUEST_TIMEOUT) from error
