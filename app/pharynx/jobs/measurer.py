"""Measures a review's marks where that needs the media, which only a child may decode."""

import logging
import threading
from http import HTTPStatus
from typing import Any

from pharynx.analyses.findings import Findings
from pharynx.errors import PharynxError
from pharynx.jobs.pool import CrashError, HangError, Pool, Spec
from pharynx.settings import Settings

log = logging.getLogger(__name__)


class Measurer:
    """Its child starts with the first such review, and never waits behind queued analyses."""

    def __init__(self, settings: Settings) -> None:
        factory = "pharynx.analyses.analyser:Analyser"
        self._spec = Spec(factory, (settings, []), settings.job_seconds, settings.job_megabytes)
        self._pool: Pool | None = None
        self._starting = threading.Lock()

    def measure(self, *arguments: Any) -> Findings:
        """Takes the arguments of `Analyser.measure_again`."""
        with self._starting:
            self._pool = self._pool or Pool(self._spec, 1)
        try:
            with self._pool.child() as child:
                findings: Findings = child.call("measure_again", *arguments)
        except (CrashError, HangError) as error:
            log.warning("A review's marks stopped their measurer: %r", error)
            message = "The marks could not be measured, so the review was not stored. Try again."
            raise PharynxError("not_measured", message, HTTPStatus.SERVICE_UNAVAILABLE) from error
        return findings

    def close(self) -> None:
        if self._pool:
            self._pool.close()
