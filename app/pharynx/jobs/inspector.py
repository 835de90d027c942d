"""Checks an upload's header before it is accepted. That too is decoding, so a child does it."""

import logging
import pkgutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pharynx.errors import PharynxError
from pharynx.jobs.pool import CrashError, HangError, Pool, Spec
from pharynx.media.limits import Limits
from pharynx.media.origin import Header

log = logging.getLogger(__name__)

HEADER_SECONDS = 10


class HeaderReader:
    """Lives in the child."""

    def __init__(self, inspectors: Iterable[str], limits: Limits) -> None:
        from pharynx.media.dicom_header import read_header

        self.dicom_header = read_header
        self._inspectors = {name: pkgutil.resolve_name(name) for name in inspectors}
        self._limits = limits

    def inspect(self, inspector: str, path: Path) -> Header | None:
        self._inspectors[inspector](path, self._limits)
        return self.dicom_header(path)


class Inspector:
    def __init__(self, inspectors: Iterable[str], limits: Limits, megabytes: int) -> None:
        arguments = list(inspectors), Limits(**dict(limits))
        spec = Spec(f"{__name__}:HeaderReader", arguments, HEADER_SECONDS, megabytes)
        self._pool = Pool[HeaderReader](spec, 1)

    def wait_until_started(self) -> None:
        self._pool.wait_until_started()

    def check(self, inspector: str, path: Path) -> Header | None:
        """Refuses what `inspector` does. Returns the file's header if it is DICOM."""
        with self._reader() as reader:
            return reader.inspect(inspector, path)

    def dicom_header(self, path: Path) -> Header | None:
        with self._reader() as reader:
            return reader.dicom_header(path)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _reader(self) -> Iterator[HeaderReader]:
        try:
            with self._pool.child() as child:
                yield child.remote
        except (CrashError, HangError) as error:
            log.warning("An upload's header stopped its reader: %r", error)
            message = "The file's header cannot be read. Export it and send it again."
            raise PharynxError("undecodable", message) from error
