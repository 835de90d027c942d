"""DICOM's numeric elements. One that is present is read or named, never taken for absent."""

import math
import re

import numpy as np
from pydicom import Dataset
from pydicom.datadict import dictionary_description, dictionary_VM, dictionary_VR
from pydicom.tag import Tag

from pharynx.errors import PharynxError

_SPACINGS = (
    "PixelSpacing",
    "ImagerPixelSpacing",
    "NominalScannedPixelSpacing",
    "ObjectPixelSpacingInCenterOfBeam",
)
# Up to here `1,250` might mean 1250. Times are in milliseconds.
_LARGEST = {"FrameTime": 4000, "FrameTimeVector": 4000, "CineRate": 999}
_LARGEST |= dict.fromkeys(_SPACINGS, 999) | dict.fromkeys(("WindowCenter", "WindowWidth"), 2**16)
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SEPARATOR = re.compile(r"\s*[,;/]\s*|\s+")


class BadElementError(PharynxError):
    """The value is not quoted, since any text may stand there."""

    def __init__(self, keyword: str, problem: str = "cannot be read") -> None:
        super().__init__(
            "bad_dicom_tag",
            f"The DICOM tag {dictionary_description(keyword)} {Tag(keyword)} {problem}. Export "
            "the file again, or have the tag corrected.",
        )


def numbers(dataset: Dataset, keyword: str) -> list[float]:
    """An empty list if the element is absent or empty."""
    try:
        value = dataset.get(keyword)
        texts = [] if value is None else [_text(one) for one in np.atleast_1d(value)]
        while texts and not texts[-1]:
            texts.pop()
        values = [number for text in texts for number in _parsed(text, keyword, len(texts) == 1)]
    except Exception as error:  # pydicom parses a value only now, and raises many kinds
        raise BadElementError(keyword) from error
    if not all(map(math.isfinite, values)):
        raise BadElementError(keyword)
    return values


def number(dataset: Dataset, keyword: str) -> float | None:
    """Of an element that has one value, which it may repeat."""
    values = set(numbers(dataset, keyword))
    if len(values) > 1:
        raise BadElementError(keyword, "has several values")
    return values.pop() if values else None


def drop_unreadable(dataset: Dataset) -> None:
    """For showing a stored record's file, which an earlier release may have accepted."""
    for tag in [tag for tag in dataset.keys() if tag.group in (0x0018, 0x0028)]:  # noqa: SIM118
        try:
            if dataset[tag].VR in ("DS", "IS"):
                numbers(dataset, dataset[tag].keyword)
        except Exception:
            del dataset[tag]


def _text(value: object) -> str:
    return (value.decode("ascii") if isinstance(value, bytes) else str(value)).strip(" \0")


def _parsed(text: str, keyword: str, is_alone: bool) -> list[float]:
    """Some devices write their locale's decimal comma, or another separator than a backslash."""
    parts, is_whole = _SEPARATOR.split(text), dictionary_VR(keyword) == "IS"
    multiplicity = dictionary_VM(keyword)
    if len(parts) == 1:
        return [float(text)]
    if is_alone and multiplicity != "1" and ("," not in text or "." in text or is_whole):
        return [float(part) for part in parts]
    is_thousands = _THOUSANDS.fullmatch(text) and (
        abs(float(text.replace(",", ""))) <= _LARGEST.get(keyword, math.inf)
    )
    # Where two values belong, `1,2` might be both.
    if _DECIMAL_COMMA.fullmatch(text) and not (is_thousands or (is_alone and multiplicity == "2")):
        return [float(text.replace(",", "."))]
    raise ValueError("The value reads several ways, or none.")
