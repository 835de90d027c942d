"""Tells a store that is down or full from a fault of our own."""

from http import HTTPStatus

import sqlalchemy as sa

from pharynx import disk
from pharynx.errors import PharynxError

# What may pass by itself, so that the same call is worth making again.
OUTAGES = (sa.exc.OperationalError, sa.exc.TimeoutError, sa.exc.InternalError, ConnectionError)

# SHMSIZE: no room for the index of the log, which SQLite makes on opening.
_DISK_FULL = "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100"


def _codes(error: BaseException | None) -> list[object]:
    cause = getattr(error, "orig", error)
    codes = (getattr(cause, name, None) for name in ("errno", "sqlite_errorname", "sqlstate"))
    return [code for code in codes if code]


def name_of(error: BaseException) -> str:
    """For the log. Its message may quote what a caller sent."""
    return " ".join(map(str, [type(error).__name__, *_codes(error)]))


def is_disk_full(error: BaseException | None) -> bool:
    return disk.is_full(error) or any(code in _DISK_FULL for code in _codes(error))


def as_store_error(error: BaseException | None) -> PharynxError | None:
    if is_disk_full(error):
        place = "bucket" if isinstance(error, ConnectionError) else "disk"
        message = f"The server's {place} is full. Tell its administrator."
        return PharynxError("disk_full", message, HTTPStatus.INSUFFICIENT_STORAGE)
    if isinstance(error, OUTAGES):
        message = "The store does not answer. Try again in a moment."
        return PharynxError("store_unavailable", message, HTTPStatus.SERVICE_UNAVAILABLE)
    if isinstance(error, sa.exc.DataError):
        return PharynxError("invalid_request", "The request holds a NUL character.")
    return None
