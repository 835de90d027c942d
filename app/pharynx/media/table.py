"""CSV tables, as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from pharynx.errors import PharynxError

_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Row:
    """Cells are text, so ids keep their leading zeros. An absent column reads as empty."""

    place: str
    cells: dict[str, str]
    delimiter: str

    def error(self, problem: str) -> PharynxError:
        return PharynxError("bad_table", f"{self.place}: {problem}")

    def text(self, column: str, required: bool = False) -> str:
        value = self.cells.get(column, "")
        if required and not value:
            raise self.error(f"`{column}` is empty.")
        return value

    def file(self, column: str, folder: Path) -> Path:
        path = folder / PureWindowsPath(self.text(column, required=True)).as_posix()
        if not path.is_file():
            raise self.error(f"there is no file {self.text(column)}.")
        return path.resolve()

    def number(self, column: str) -> float | None:
        value = self.text(column)
        if not value:
            return None
        if self.delimiter != ";" and re.fullmatch(r"[1-9]\d{0,2},\d{3}", value):
            raise self.error(f"`{column}` is {value}, which reads two ways. Leave out the comma.")
        try:
            number = float(value.replace(",", "."))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self.error(f"`{column}` is {value!r}. Write a plain number, such as 1234.5.")
        return number


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows below the first line that names every required column."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        for delimiter in _DELIMITERS:
            if (rows := _rows(text, delimiter, path.name, required)) is not None:
                return rows
    except OSError as error:
        raise PharynxError("bad_table", f"{path} cannot be read: {error.strerror}.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise PharynxError("bad_table", f"Save {path.name} as CSV UTF-8.") from error
    raise PharynxError("bad_table", f"{path.name} needs the columns {', '.join(required)}.")


def _rows(text: str, delimiter: str, name: str, required: Collection[str]) -> list[Row] | None:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    headers = (["_".join(cell.lower().split()) for cell in cells] for cells in reader)
    header = next((columns for columns in headers if set(required) <= set(columns)), None)
    if header is None:
        return None
    if repeated := sorted({column for column in header if column and header.count(column) > 1}):
        raise PharynxError("bad_table", f"{name} has more than one column `{repeated[0]}`.")
    rows = []
    for raw in reader:
        cells = [cell.strip() for cell in raw]
        row = Row(
            f"{name}, line {reader.line_num}", dict(zip(header, cells, strict=False)), delimiter
        )
        if any(cells[len(header) :]):
            raise row.error("there are more cells than columns.")
        if any(cells):
            rows.append(row)
    return rows
