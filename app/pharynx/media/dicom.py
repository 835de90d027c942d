"""Single-frame DICOM images, and what every reader of DICOM shares."""

import zlib
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels import pixel_array

from pharynx.errors import PharynxError
from pharynx.media import dicom_charsets, dicom_codecs
from pharynx.media.dicom_display import displayed, drop_wrong_windows
from pharynx.media.dicom_frames import count_stored_frames, frame_count
from pharynx.media.dicom_groups import for_frame
from pharynx.media.dicom_numbers import BadElementError, drop_unreadable, numbers
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture, Scale, ScaleSource

dicom_charsets.register()
dicom_codecs.register()


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(132)
    # Older archives omit the preamble and start with an element of group 2 or 8.
    return head[128:] == b"DICM" or head[:2] in (b"\x02\x00", b"\x08\x00")


def check_inflated(path: Path, megabytes: float) -> None:
    """pydicom inflates a whole deflated file to read any of it."""
    with path.open("rb") as file:
        read_preamble(file, force=True)
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
            return
        inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
        while not inflater.eof and (packed := file.read(2**12)):
            if (size := size + len(inflater.decompress(packed))) > megabytes * 1e6:
                message = f"Inflated, the file is over the limit of {megabytes:g} MB."
                raise PharynxError("too_large", message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


def image_header(path: Path, what: str, megabytes: float) -> Dataset:
    """Refuses an object with no pixels, or one that inflates beyond the limit."""
    check_inflated(path, megabytes)
    dataset = open_dataset(path, header_only=True)
    if not dataset.get("Rows") or not dataset.get("Columns"):
        raise PharynxError(
            "no_image",
            f"This DICOM file holds no image. It may be a report or an index: send the {what}.",
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
        )
    return dataset


def counted_header(path: Path) -> Dataset:
    """With the Number of Frames that the pixel data holds."""
    dataset = open_dataset(path, header_only=True)
    with path.open("rb") as file:
        count = count_stored_frames(file, dataset)
    if count > 1 or "NumberOfFrames" in dataset:
        dataset.add_new("NumberOfFrames", "IS", count)
    return dataset


def inspect(path: Path, limits: Limits) -> None:
    dataset = image_header(path, "image", limits.picture_megabytes)
    is_video = dataset.file_meta.TransferSyntaxUID in uid.MPEGTransferSyntaxes
    limits.check_picture_size(dataset.Columns, dataset.Rows)
    if is_video or frame_count(counted_header(path)) > 1:
        raise PharynxError(
            "not_a_still", "This DICOM file is a cine or a stack of frames. Send a single image."
        )
    geometry(for_frame(dataset, 0))


def read(path: Path, for_viewer: bool = False) -> Picture:
    """A viewer shows a stored record's file, whose tags an earlier release may have let pass."""
    dataset = open_dataset(path, header_only=False)
    plugin = dicom_codecs.plugin_for(dataset.file_meta.TransferSyntaxUID)
    stored = pixel_array(dataset, index=0, decoding_plugin=plugin, number_of_frames=1)
    dataset = for_frame(dataset, 0)
    if for_viewer:
        drop_unreadable(dataset)
    step = max(1, max(stored.shape) // 500)
    drop_wrong_windows(dataset, *np.unique(stored[::step, ::step], return_counts=True))
    aspect, scale = (1, None) if for_viewer else geometry(dataset)
    return Picture(displayed(stored, dataset), dataset.Columns, dataset.Rows, aspect, scale)


def open_dataset(path: Path | BinaryIO, header_only: bool) -> Dataset:
    dataset = pydicom.dcmread(path, stop_before_pixels=header_only, force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit = dataset.original_encoding[0]
        syntax = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
        dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    """A vertical, then a horizontal size. Devices write zeros for "unknown", and one for both."""
    values = numbers(dataset, keyword)
    if not values or 0 in values:
        return None
    if len(values) > 2 or min(values) < 0:
        raise BadElementError(keyword, "is not a pair of sizes")
    return values[0], values[-1]


def geometry(dataset: Dataset) -> tuple[float, Scale | None]:
    """The pixels' aspect, and their scale with what it is true of (PS3.3 10.7.1)."""
    patient = _pair(dataset, "PixelSpacing")
    detector = _pair(dataset, "ImagerPixelSpacing")
    film = _pair(dataset, "NominalScannedPixelSpacing")
    differs = (detector or film) and patient not in (detector, film)
    calibrated = differs or dataset.get("PixelSpacingCalibrationType")
    in_beam = _pair(dataset, "ObjectPixelSpacingInCenterOfBeam")
    candidates: dict[ScaleSource, tuple[float, float] | None] = {
        "calibrated": (patient if calibrated else None) or in_beam,
        "detector": detector,
        "scanned_film": film,
        "pixel_spacing": patient,
    }
    for source, spacing in candidates.items():
        if spacing:
            return spacing[0] / spacing[1], Scale(mm_per_px=spacing[1], source=source)
    vertical, horizontal = _pair(dataset, "PixelAspectRatio") or (1, 1)
    return vertical / horizontal, None
