"""Reads a picture by its content, whatever the file is called."""

from http import HTTPStatus
from pathlib import Path

from PIL import UnidentifiedImageError

from pharynx.errors import PharynxError
from pharynx.media import dicom, raster
from pharynx.media.guards import check_file, sanitised_errors
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture


def inspect_picture(path: Path, limits: Limits) -> None:
    """Refuses a file that its size or header rules out, without decoding it."""
    check_file(path, "picture", limits.picture_megabytes)
    with sanitised_errors("picture"):
        try:
            (dicom if dicom.is_dicom(path) else raster).inspect(path, limits)
        except UnidentifiedImageError as error:
            raise PharynxError(
                "unsupported_format",
                "The file is not a picture that Pharynx reads. Send DICOM, JPEG, PNG, TIFF or "
                "HEIC.",
                HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
            ) from error


def view_picture(path: Path, short_side: int, as_exposed: bool = False) -> Picture:
    """A stored record's file, which is not checked again. The record knows its geometry."""
    with sanitised_errors("picture"):
        if dicom.is_dicom(path):
            return dicom.read(path, for_viewer=True)
        return raster.read(path, short_side, as_exposed)


def read_picture(
    path: Path, limits: Limits, short_side: int | None = None, as_exposed: bool = False
) -> Picture:
    """Decodes a picture. Its pixels may be shrunk as far as `short_side`, where that is faster.

    `as_exposed` keeps deep colour as dark or as pale as it is, where an X-ray is stretched.
    """
    inspect_picture(path, limits)
    with sanitised_errors("picture"):
        return (
            dicom.read(path) if dicom.is_dicom(path) else raster.read(path, short_side, as_exposed)
        )
