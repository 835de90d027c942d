"""Child processes for the requests that decode media, which the HTTP process must not do."""

import logging
from http import HTTPStatus
from typing import Any

from pharynx.errors import PharynxError
from pharynx.jobs.pool import CrashError, HangError, Pool, Spec
from pharynx.settings import Settings

log = logging.getLogger(__name__)

# With one, a slow seek in a video would hold up every other clinician.
CHILDREN = 2


class MediaWorkerPool:
    """Its children start when first needed, and never wait behind queued analyses."""

    def __init__(self, settings: Settings, factory: str, *arguments: Any) -> None:
        spec = Spec(factory, arguments, settings.job_seconds, settings.job_megabytes)
        self._pool = Pool(spec, CHILDREN, lazy=True)

    def call(self, method: str, *arguments: Any) -> Any:
        """A method of what `factory` made."""
        try:
            with self._pool.child() as child:
                return child.call(method, *arguments)
        except (CrashError, HangError) as error:
            log.warning("A record's media stopped the child that read it: %r", error)
            message = "The record's file could not be read, and nothing was changed. Try again."
            raise PharynxError("media_not_read", message, HTTPStatus.SERVICE_UNAVAILABLE) from error

    def close(self) -> None:
        self._pool.close()
