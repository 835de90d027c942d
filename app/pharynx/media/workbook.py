"""An xlsx workbook's sheets, as lines of text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.functions import iterparse

from pharynx.errors import PharynxError
from pharynx.media.sheet import UNCALCULATED, Lines, Sheet, stripped

# The parts of a number format that shows an id, such as 00000, 000-000 or "P"000.
_ID_PART = re.compile(r'0|-|"[^"]*"|\\.')


@contextmanager
def sheets_of(path: Path) -> Iterator[list[Sheet]]:
    """Those that are not hidden."""
    with path.open("rb") as file:
        with _reading(path), warnings.catch_warnings(action="ignore"):
            # Only the second tells a formula that was never calculated from an empty cell.
            values, formulas = (
                load_workbook(file, read_only=True, data_only=saved, keep_links=False)
                for saved in (True, False)
            )
        with closing(values), closing(formulas):
            yield [
                Sheet(f"{path.name}, {sheet.title}, row", partial(_lines, path, sheet, twin))
                for sheet, twin in zip(values.worksheets, formulas.worksheets, strict=True)
                if sheet.sheet_state == "visible"
            ]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    # openpyxl passes on whatever its zip and XML readers raise.
    except Exception as error:
        message = f"{path.name} is no readable workbook. Save it as xlsx, or as CSV UTF-8."
        raise PharynxError("bad_table", message) from error


def _lines(path: Path, values: Any, formulas: Any) -> Lines:
    # Some programs state a size that leaves out rows.
    values.reset_dimensions()
    formulas.reset_dimensions()
    with _reading(path):
        merges, above = _merges(values), dict[int, tuple[int, str]]()
        for number, pair in enumerate(zip(values.rows, formulas.rows, strict=True), 1):
            cells = [_text(cell, written) for cell, written in zip(*pair, strict=True)]
            for column, last in merges.get(number, ()):
                above[column] = last, "".join(cells[column : column + 1])
            for column, (last, text) in above.items():
                if number <= last:
                    cells += [""] * (column + 1 - len(cells))
                    cells[column] = text
            yield number, cells


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row: the column and last row of each cell that is merged down several rows."""
    merges: dict[int, list[tuple[int, int]]] = {}
    # openpyxl lists them only for a workbook that it holds whole.
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag.endswith("}mergeCell"):
                area = CellRange(element.attrib["ref"])
                if area.min_col == area.max_col:
                    merges.setdefault(area.min_row, []).append((area.min_col - 1, area.max_row))
            element.clear()
    return merges


def _text(cell: Any, written: Any) -> str:
    match value := cell.value:
        case None:
            return UNCALCULATED if written.data_type == "f" and cell.data_type == "n" else ""
        case bool():
            return str(value).lower()
        case int() | float():
            # A spreadsheet shows 15 digits; those after them are left over from its arithmetic.
            digits = str(value) if isinstance(value, int) else f"{value:.15g}"
            return _as_id(digits, cell.number_format) if digits.isdigit() else digits
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return stripped(str(value))


def _as_id(digits: str, number_format: str) -> str:
    """A whole number as its format shows it, if that pads it with zeros."""
    parts = _ID_PART.findall(number_format)
    if (width := parts.count("0")) < 2 or "".join(parts) != number_format:
        return digits
    digits = digits.zfill(width)
    places = iter([digits[: 1 - width], *digits[1 - width :]])
    return "".join(next(places) if part == "0" else part.strip('"\\') for part in parts)
