"""Lines of text cells, as the CSV and the xlsx reader both give them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

UNCALCULATED = "#UNCALCULATED"
# SPSS writes this for a missing value.
_MISSING = "#NULL!"
# A soft hyphen, a zero-width space, direction marks, a word joiner and a BOM come with pasted text.
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_SPACES = re.compile(r"[^\S\t\r\n]+")

Line = tuple[int, list[str]]
Lines = Iterator[Line]


@dataclass(frozen=True)
class Sheet:
    """A workbook's sheet, or text split at its delimiter."""

    place: str
    lines: Callable[[], Lines]
    delimiter: str = ""


def normalise_text(text: str) -> str:
    """One spelling for all that look alike, whatever their spaces and however accents are coded."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()


def stripped(cell: str) -> str:
    return "" if normalise_text(cell) in ("", _MISSING) else cell.strip()
