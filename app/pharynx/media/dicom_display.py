"""DICOM's display pipeline: modality LUT, VOI, polarity, shutter (PS3.4 N.2).

pydicom's own LUT functions overflow on signed pixels, and do not tell their output range.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pydicom import Dataset, uid
from pydicom.pixels import apply_color_lut

from pharynx.media.dicom_numbers import number, numbers
from pharynx.media.picture import stretch_contrast, to_uint8

# Their modality LUT undoes the log coding, for arithmetic (PS3.3 C.8.7.1.1.2 and C.8.19.6.13).
_SHOWN_AS_STORED = (
    uid.XRayAngiographicImageStorage,
    uid.XRayRadiofluoroscopicImageStorage,
    uid.EnhancedXAImageStorage,
    uid.EnhancedXRFImageStorage,
    "1.2.840.10008.5.1.4.1.1.12.3",  # bi-plane XA, retired
)
# A window is for other pixels if it saturates this share of them and leaves a grey to under this
# share of the values in use, or if it leaves fewer greys than this.
_SATURATED, _VALUES_SHOWN, _MIN_GREYS = 0.5, 0.3, 32


def displayed(stored: NDArray[Any], dataset: Dataset) -> NDArray[np.uint8]:
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)[..., :3]
    if stored.ndim == 3:
        return stored if stored.dtype == np.uint8 else stretch_contrast(stored)
    grey = _values_of_interest(_modality_values(stored, dataset), dataset)
    # MONOCHROME1 and an INVERSE shape state the same inversion, so both together invert once.
    monochrome1 = dataset.PhotometricInterpretation == "MONOCHROME1"
    if monochrome1 or dataset.get("PresentationLUTShape") == "INVERSE":
        grey = 255 - grey
    close_shutters(grey, dataset)
    return grey


def has_window(dataset: Dataset) -> bool:
    """Or a VOI table. Devices write a width of 0 or 1 for "none"."""
    return bool(dataset.get("VOILUTSequence")) or _window(dataset) is not None


def drop_wrong_windows(dataset: Dataset, levels: NDArray[Any], counts: NDArray[np.int64]) -> None:
    """Those that hide a picture which has `counts` pixels at these stored `levels`."""
    if not dataset.PhotometricInterpretation.startswith("MONOCHROME"):
        return
    while has_window(dataset):
        greys = _values_of_interest(_modality_values(levels[None], dataset), dataset)[0]
        if not _hides(greys, counts):
            return
        del dataset["VOILUTSequence" if dataset.get("VOILUTSequence") else "WindowWidth"]


def _hides(greys: NDArray[np.uint8], counts: NDArray[np.int64]) -> bool:
    """From the grey of each value in use, and how many pixels have it."""
    if np.ptp(greys) < min(_MIN_GREYS, len(greys) // 2):
        return True
    # The two extremes are borders, lettering and burnt-out air, which any window saturates.
    saturated = np.isin(greys[1:-1], (0, 255))
    return bool(
        counts[1:-1][saturated].sum() > _SATURATED * counts[1:-1].sum()
        and np.mean(~saturated) < _VALUES_SHOWN
    )


def _window(dataset: Dataset) -> tuple[float, float] | None:
    widths = numbers(dataset, "WindowWidth")
    centres = numbers(dataset, "WindowCenter") if widths and widths[0] > 1 else []
    return (centres[0], widths[0]) if centres else None


def _modality_values(stored: NDArray[Any], dataset: Dataset) -> NDArray[Any]:
    is_log_coded = dataset.get("PixelIntensityRelationship") == "LOG"
    if dataset.get("SOPClassUID") in _SHOWN_AS_STORED or (
        is_log_coded and dataset.get("Modality") in ("XA", "RF")
    ):
        return stored
    if dataset.get("ModalityLUTSequence"):
        table, first = _lut(
            dataset.ModalityLUTSequence[0], dataset, signed=stored.dtype.kind == "i"
        )
        return table.take(stored.astype(np.int32) - first, mode="clip")
    slope, intercept = number(dataset, "RescaleSlope"), number(dataset, "RescaleIntercept")
    if slope or intercept:
        return stored.astype(np.float32) * (slope or 1) + (intercept or 0)
    return stored


def _values_of_interest(values: NDArray[Any], dataset: Dataset) -> NDArray[np.uint8]:
    if dataset.get("VOILUTSequence"):
        table, first = _lut(dataset.VOILUTSequence[0], dataset, signed=values.min() < 0)
        shades = to_uint8(table, float(table.min()), float(table.max()))
        return shades.take(values.astype(np.int32) - first, mode="clip")
    if (window := _window(dataset)) is None:
        padding = np.array(numbers(dataset, "PixelPaddingValue") or [math.nan])
        if not math.isnan(padding[0]):
            padding = _modality_values(padding.astype(np.int32), dataset)
        return stretch_contrast(values, padding[0])
    centre, width = window
    if dataset.get("VOILUTFunction") == "SIGMOID":
        return to_uint8(np.tanh((values.astype(np.float32) - centre) * 2 / width), -1, 1)
    top = centre + width / 2 - (dataset.get("VOILUTFunction") != "LINEAR_EXACT")
    return to_uint8(values, centre - width / 2, top)


def _lut(item: Dataset, dataset: Dataset, signed: bool) -> tuple[NDArray[Any], int]:
    """A LUT's entries and the input that maps to the first (PS3.3 C.11.1.1.1)."""
    count, first = item.LUTDescriptor[0] % 2**16 or 2**16, item.LUTDescriptor[1]
    if signed and first >= 2**15:
        first -= 2**16
    if not isinstance(item.LUTData, bytes):
        return np.atleast_1d(item.LUTData), first
    word = "<u2" if dataset.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
    return np.frombuffer(item.LUTData, word if len(item.LUTData) >= 2 * count else "u1"), first


def close_shutters(grey: NDArray[np.uint8], dataset: Dataset) -> None:
    """Blacks out, in place, what lies outside the collimator (PS3.3 C.7.6.11).

    Positions there are row, then column, and count from 1.
    """
    for shape in np.atleast_1d(dataset.get("ShutterShape") or []):
        opening = Image.new("1", grey.shape[::-1])
        draw = ImageDraw.Draw(opening)
        if shape == "RECTANGULAR":
            sides = "LeftVertical", "UpperHorizontal", "RightVertical", "LowerHorizontal"
            edges = [at for side in sides for at in _coordinates(dataset, f"Shutter{side}Edge")]
            if len(edges) != 4 or edges[0] >= edges[2] or edges[1] >= edges[3]:
                continue
            draw.rectangle(edges, 1)
        elif shape == "CIRCULAR":
            centre = _coordinates(dataset, "CenterOfCircularShutter")
            radius = number(dataset, "RadiusOfCircularShutter") or 0
            if len(centre) != 2 or radius <= 0:
                continue
            draw.circle(centre[::-1], radius, 1)
        elif shape == "POLYGONAL":
            if len(vertices := _coordinates(dataset, "VerticesOfThePolygonalShutter")) < 6:
                continue
            draw.polygon(vertices[::-1], 1)
        else:
            continue
        grey[~np.asarray(opening)] = 0


def _coordinates(dataset: Dataset, keyword: str) -> list[float]:
    return [place - 1 for place in numbers(dataset, keyword)]
