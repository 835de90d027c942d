"""DICOM's display pipeline: modality LUT, VOI, polarity, shutter (PS3.4 N.2).

pydicom's own LUT functions overflow on signed pixels, and do not tell their output range.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from pharynx.media.picture import by_range_in_use, to_bytes


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """An optional element's values; none if it is absent, empty or garbled."""
    try:
        values = [float(value) for value in np.atleast_1d(dataset.get(keyword, []))]
    except (TypeError, ValueError):
        return []
    return values if all(map(math.isfinite, values)) else []


def displayed(stored: NDArray[Any], dataset: Dataset) -> NDArray[np.uint8]:
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        stored = apply_color_lut(stored, dataset)[..., :3]
    if stored.ndim == 3:
        return stored if stored.dtype == np.uint8 else by_range_in_use(stored)
    grey = _values_of_interest(_modality_values(stored, dataset), dataset)
    # MONOCHROME1 and an INVERSE shape state the same inversion, so both together invert once.
    monochrome1 = dataset.PhotometricInterpretation == "MONOCHROME1"
    if monochrome1 or dataset.get("PresentationLUTShape") == "INVERSE":
        grey = 255 - grey
    close_shutters(grey, dataset)
    return grey


def _modality_values(stored: NDArray[Any], dataset: Dataset) -> NDArray[Any]:
    if dataset.get("ModalityLUTSequence"):
        table, first = _table(
            dataset.ModalityLUTSequence[0], dataset, signed=stored.dtype.kind == "i"
        )
        return table.take(stored.astype(np.int32) - first, mode="clip")
    slope, intercept = numbers(dataset, "RescaleSlope"), numbers(dataset, "RescaleIntercept")
    if slope or intercept:
        return stored.astype(np.float32) * (sum(slope) or 1) + sum(intercept)
    return stored


def _values_of_interest(values: NDArray[Any], dataset: Dataset) -> NDArray[np.uint8]:
    if dataset.get("VOILUTSequence"):
        table, first = _table(dataset.VOILUTSequence[0], dataset, signed=values.min() < 0)
        shades = to_bytes(table, float(table.min()), float(table.max()))
        return shades.take(values.astype(np.int32) - first, mode="clip")
    centres, widths = numbers(dataset, "WindowCenter"), numbers(dataset, "WindowWidth")
    if not centres or not widths or widths[0] <= 1:
        padding = np.array(numbers(dataset, "PixelPaddingValue") or [math.nan])
        if not math.isnan(padding[0]):
            padding = _modality_values(padding.astype(np.int32), dataset)
        return by_range_in_use(values, padding[0])
    centre, width = centres[0], widths[0]
    if dataset.get("VOILUTFunction") == "SIGMOID":
        return to_bytes(np.tanh((values.astype(np.float32) - centre) * 2 / width), -1, 1)
    top = centre + width / 2 - (dataset.get("VOILUTFunction") != "LINEAR_EXACT")
    return to_bytes(values, centre - width / 2, top)


def _table(item: Dataset, dataset: Dataset, signed: bool) -> tuple[NDArray[Any], int]:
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
        sides = "LeftVertical", "UpperHorizontal", "RightVertical", "LowerHorizontal"
        edges = [edge - 1 for side in sides for edge in numbers(dataset, f"Shutter{side}Edge")]
        centre = numbers(dataset, "CenterOfCircularShutter")
        radius = numbers(dataset, "RadiusOfCircularShutter")
        vertices = [value - 1 for value in numbers(dataset, "VerticesOfThePolygonalShutter")]
        if (
            shape == "RECTANGULAR"
            and len(edges) == 4
            and edges[0] < edges[2]
            and edges[1] < edges[3]
        ):
            draw.rectangle(edges, 1)
        elif shape == "CIRCULAR" and len(centre) == 2 and radius and radius[0] > 0:
            draw.circle((centre[1] - 1, centre[0] - 1), radius[0], 1)
        elif shape == "POLYGONAL" and len(vertices) >= 6:
            draw.polygon(vertices[::-1], 1)
        else:
            continue
        grey[~np.asarray(opening)] = 0
