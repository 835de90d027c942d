"""Logging that cannot carry a patient detail or a file name out with an error."""

import json
import logging
import threading
import traceback
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from types import MappingProxyType

Field = str | int | float | None

_OURS = "pharynx", "pharynx_training"
# Any other library may quote what it was reading, as the DICOM ones do.
_SAFE_LOGGERS = {*_OURS, "dbos", "uvicorn"}

_fields: ContextVar[Mapping[str, Field]] = ContextVar("fields", default=MappingProxyType({}))


def without_message(error: BaseException) -> str:
    """An error's type and origin. Its message may quote what a caller sent."""
    return f"{type(error).__name__}\n{''.join(traceback.format_tb(error.__traceback__))}".rstrip()


@contextmanager
def about(**fields: Field) -> Iterator[None]:
    """Adds fields to each JSON line that is logged within. Never give it a caller's text."""
    token = _fields.set({**_fields.get(), **fields})
    try:
        yield
    finally:
        _fields.reset(token)


class _TextFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and record.exc_info[1]:
            record.exc_text = without_message(record.exc_info[1])
        return super().format(record)


class _JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        safe = record.name.partition(".")[0] in _SAFE_LOGGERS
        place = f"{record.filename}:{record.lineno}"
        error = record.exc_info[1] if record.exc_info else None
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage() if safe else f"A library complained at {place}",
            **_fields.get(),
            "error": without_message(error) if error else None,
        }
        return json.dumps({name: value for name, value in line.items() if value is not None})


def _log_warning(_: object, category: type[Warning], file: str, line: int, *__: object) -> None:
    logging.getLogger(__name__).warning("%s at %s:%d", category.__name__, file, line)


def _log_thread_error(end: threading.ExceptHookArgs) -> None:
    if end.exc_type is not SystemExit:
        logging.getLogger(__name__).error("A thread failed", exc_info=end.exc_value)


def configure(as_json: bool = False) -> None:
    """JSON is for a service, whose log is read by programs and kept elsewhere."""
    handler = logging.StreamHandler()
    handler.setFormatter(
        _JsonFormat() if as_json else _TextFormat("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    if as_json:
        warnings.showwarning = _log_warning  # type: ignore[assignment]
        threading.excepthook = _log_thread_error
    # DBOS adds a handler of its own unless it finds one.
    logging.getLogger("dbos").addHandler(logging.NullHandler())
    # The multipart parser's warnings quote the bytes that it met.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    for ours in _OURS:
        logging.getLogger(ours).setLevel(logging.INFO)
