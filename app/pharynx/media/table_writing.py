"""Writes tables that a spreadsheet opens safely, and that `read_table` reads back."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import chain
from pathlib import Path

from pharynx.disk import replacing
from pharynx.errors import PharynxError
from pharynx.media.table import FORMULA

Cell = str | int | float | bool | date | None
PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+]?[0-9]+)?")
XLSX_ROWS = 1_048_576
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def check_table_name(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise PharynxError("bad_output", f"The name {path.name} must end in .csv or .xlsx.")


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Cell]]) -> None:
    """A row at a time. The file appears whole, or `path` stays as it was."""
    check_table_name(path)
    lines = chain[Sequence[Cell]]([columns], ([row.get(name) for name in columns] for row in rows))
    try:
        with replacing(path) as draft:
            (_write_csv if path.suffix.lower() == ".csv" else _write_xlsx)(draft, lines)
    except OSError as error:
        raise PharynxError("bad_output", f"{path} cannot be written: {error.strerror}.") from error


def _write_csv(path: Path, lines: Iterable[Sequence[Cell]]) -> None:
    # Excel takes a file with no byte order mark for its own code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file).writerows(map(_escape_formula, line) for line in lines)


def _escape_formula(cell: Cell) -> Cell:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, str) and FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _write_xlsx(path: Path, lines: Iterable[Sequence[Cell]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Pharynx")
    sheet.freeze_panes = "B2"

    def typed(value: Cell) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        cell = WriteOnlyCell(sheet, _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", value))
        # The format keeps it text even after somebody edits the cell.
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for number, line in enumerate(lines, 1):
        if number > XLSX_ROWS:
            raise PharynxError("bad_output", f"A sheet holds {XLSX_ROWS} rows. Write a .csv file.")
        sheet.append([typed(value) for value in line])
    book.save(path)
