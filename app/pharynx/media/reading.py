"""Reads a picture by its content, whatever the file is called."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

from PIL import UnidentifiedImageError

from pharynx.errors import PharynxError
from pharynx.media import dicom, raster
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture


def inspect_picture(path: Path, limits: Limits) -> None:
    """Refuses a file that its size or header rules out, without decoding it."""
    if not path.is_file():
        raise PharynxError("undecodable", "The picture must be an ordinary file that exists.")
    size = path.stat().st_size
    if not size:
        raise PharynxError("empty_file", "The file is empty. Export it and send it again.")
    limits.check_picture_bytes(size)
    with _plain_errors():
        (dicom if dicom.is_dicom(path) else raster).inspect(path, limits)


def read_picture(path: Path, limits: Limits, short_side: int | None = None) -> Picture:
    """Decodes a picture. Its pixels may be shrunk as far as `short_side`, where that is faster."""
    inspect_picture(path, limits)
    with _plain_errors():
        return dicom.read(path) if dicom.is_dicom(path) else raster.read(path, short_side)


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Decoders' warnings and errors quote header values and paths, so none is passed on."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (PharynxError, MemoryError):
        raise
    except UnidentifiedImageError as error:
        raise PharynxError(
            "unsupported_format",
            "The file is not a picture that Pharynx reads. Send DICOM, JPEG, PNG, TIFF or HEIC.",
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        ) from error
    except Exception as error:
        message = "The picture is damaged or cut short. Export it and send it again."
        raise PharynxError("undecodable", message) from error
