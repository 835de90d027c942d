"""Reads a list of films with their landmarks."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np

from pharynx.analyses.cephalogram.film import WORKING_SIDE, Floats
from pharynx.analyses.cephalogram.landmarks import (
    LANDMARKS,
    RATIO_LANDMARKS,
    LabelOrigin,
    LandmarkName,
)
from pharynx.cohorts.cells import choice_of
from pharynx.cohorts.manifest import Manifest
from pharynx.errors import PharynxError
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture
from pharynx.media.reading import read_picture
from pharynx.media.table import Row, read_table
from pharynx_training.marks.cases import (
    ManifestCase,
    is_blind,
    origin_of,
    read_checked_manifest,
    split_of,
    weakest,
)
from pharynx_training.validation_report import Fault, ValidationReport

_POINT_COLUMNS = {name: (f"{name.lower()}_x", f"{name.lower()}_y") for name in LANDMARKS}


@dataclass
class Case(ManifestCase):
    ratings: dict[LandmarkName, list[tuple[float, float]]] = field(default_factory=dict)
    origins: set[tuple[LandmarkName, LabelOrigin]] = field(default_factory=set)

    @property
    def mm_per_px(self) -> float | None:
        return getattr(self.entry.form, "mm_per_px", None)

    @property
    def source(self) -> str:
        return self.row.text("source") or self.entry.site or "unnamed"

    @property
    def device(self) -> str:
        return self.row.text("device")

    @property
    def points(self) -> Floats:
        """The raters' mean for each name in LANDMARKS; NaN where there is no label."""
        return np.array(
            [np.mean(self.ratings.get(name, [(np.nan, np.nan)]), 0) for name in LANDMARKS]
        )

    @property
    def has_ratio(self) -> bool:
        return self.ratings.keys() >= set(RATIO_LANDMARKS)

    @property
    def cache_key(self) -> object:
        """All that is learnt from it."""
        return self.content, np.nan_to_num(self.points).tolist()

    def picture(self) -> Picture:
        try:
            return read_picture(self.path, Limits(), WORKING_SIDE)
        except PharynxError as error:
            raise self.row.error(error.message) from error


def read_cohort(manifest: Path, validation: ValidationReport | None = None) -> list[Case]:
    """Every film of `manifest`, which is the list itself or the folder that holds films.csv.

    No film is opened. Faults go to `validation`, or without one are raised.
    """
    manifest = manifest / "films.csv" if manifest.is_dir() else manifest
    noted = validation or ValidationReport()
    listing = read_checked_manifest(manifest, "cephalogram", noted, ["patient_id"], [])
    cases = [Case(entry) for entry in listing.entries]
    for case in cases:
        with noted.catching(Fault.CELL):
            case.split = split_of(case.entry)
            case.blind = is_blind(case.entry)
    columns = cases[0].row.cells.keys() if cases else set[str]()
    if "landmark" in columns:
        _add_rows(((case, row) for case in cases for row in case.entry.rows), noted)
    elif any(x in columns for x, _ in _POINT_COLUMNS.values()):
        for case in cases:
            with noted.catching(Fault.CELL):
                for name, (x, y) in _POINT_COLUMNS.items():
                    _add_point(case, case.row, name, x, y)
    elif cases:
        _add_rows(_rows_beside(manifest, listing, cases, noted), noted)
    if validation is None:
        noted.raise_if_invalid()
    return cases


def label_origins(cases: list[Case]) -> dict[LandmarkName, LabelOrigin]:
    """For each labelled landmark, the weakest origin among its labels."""
    found: dict[LandmarkName, set[LabelOrigin]] = defaultdict(set)
    for case in cases:
        for name, origin in case.origins:
            found[name].add(origin)
    return {name: weakest(found[name]) for name in LANDMARKS if name in found}


def _rows_beside(
    manifest: Path, listing: Manifest, cases: list[Case], validation: ValidationReport
) -> Iterable[tuple[Case, Row]]:
    @cache
    def resolved(file: str) -> Path:
        return (manifest.parent / PureWindowsPath(file).as_posix()).resolve()

    if not (table := manifest.with_name("landmarks.csv")).is_file():
        raise PharynxError(
            "bad_table",
            f"{manifest.name} has no landmarks. Give it the columns Ba_x, Ba_y and so on with "
            "`origin`, or put a landmarks.csv beside it.",
        )
    by_file = {case.path: case for case in cases}
    reported = {resolved(problem.row.cells["file"]) for problem in listing.problems}
    for row in read_table(table, ["file", "landmark", "x", "y", "origin"]):
        if case := by_file.get(file := resolved(row.cells["file"])):
            yield case, row
        elif file not in reported:
            reported.add(file)
            message = f"{row.place}: {row.cells['file']} is not in {manifest.name}."
            validation.fault(Fault.CELL, message)


def _add_rows(rows: Iterable[tuple[Case, Row]], validation: ValidationReport) -> None:
    for case, row in rows:
        with validation.catching(Fault.CELL):
            if not (row.is_blank("x") and row.is_blank("y")):
                _add_point(case, row, choice_of(row, "landmark", LANDMARKS), "x", "y")


def _add_point(case: Case, row: Row, name: LandmarkName, across: str, down: str) -> None:
    x, y = row.number(across), row.number(down)
    if (x is None) != (y is None):
        raise row.error(f"give both `{across}` and `{down}`, or neither.")
    if x is not None and y is not None and (origin := origin_of(row)):
        case.ratings.setdefault(name, []).append((x, y))
        case.origins.add((name, origin))
