"""Checks an upload's header before it is accepted. That too is decoding, so a child does it."""

import logging
import pkgutil
from collections.abc import Iterable
from pathlib import Path

from pharynx.errors import PharynxError
from pharynx.jobs.pool import CrashError, HangError, Pool, Spec
from pharynx.media.limits import Limits

log = logging.getLogger(__name__)

HEADER_SECONDS = 10


class HeaderReader:
    """Lives in the child."""

    def __init__(self, inspectors: Iterable[str], limits: Limits) -> None:
        self._inspectors = {name: pkgutil.resolve_name(name) for name in inspectors}
        self._limits = limits

    def inspect(self, inspector: str, path: Path) -> None:
        self._inspectors[inspector](path, self._limits)


class Inspector:
    def __init__(self, inspectors: Iterable[str], limits: Limits, megabytes: int) -> None:
        arguments = list(inspectors), Limits(**dict(limits))
        self._pool = Pool(Spec(f"{__name__}:HeaderReader", arguments, HEADER_SECONDS, megabytes), 1)

    def wait_until_started(self) -> None:
        self._pool.wait_until_started()

    def check(self, inspector: str, path: Path) -> None:
        try:
            with self._pool.child() as child:
                child.call("inspect", inspector, path)
        except (CrashError, HangError) as error:
            log.warning("An upload's header stopped its reader: %r", error)
            message = "The file's header cannot be read. Export it and send it again."
            raise PharynxError("undecodable", message) from error

    def close(self) -> None:
        self._pool.close()
