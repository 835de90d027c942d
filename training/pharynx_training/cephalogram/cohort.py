"""Reads a list of films, and the landmarks.csv beside it."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, get_args

import numpy as np

from pharynx.analyses.cephalogram.film import WORKING_SIDE, Floats
from pharynx.analyses.cephalogram.landmarks import (
    LANDMARKS,
    RATIO_LANDMARKS,
    LabelOrigin,
    LandmarkName,
)
from pharynx.errors import PharynxError
from pharynx.media.limits import Limits
from pharynx.media.picture import Picture
from pharynx.media.reading import read_picture
from pharynx.media.table import Row, read_table

ORIGINS: tuple[LabelOrigin, ...] = get_args(LabelOrigin)
Choice = TypeVar("Choice", bound=str)


@dataclass
class Case:
    row: Row
    path: Path
    patient: str
    split: str
    mm_per_px: float | None
    ratings: dict[LandmarkName, list[tuple[float, float]]] = field(default_factory=dict)
    origins: set[tuple[LandmarkName, LabelOrigin]] = field(default_factory=set)

    @property
    def source(self) -> str:
        return self.row.text("source") or "unnamed"

    @property
    def points(self) -> Floats:
        """The raters' mean for each name in LANDMARKS; NaN where there is no label."""
        return np.array(
            [np.mean(self.ratings.get(name, [(np.nan, np.nan)]), 0) for name in LANDMARKS]
        )

    @property
    def has_ratio(self) -> bool:
        return self.ratings.keys() >= set(RATIO_LANDMARKS)

    def picture(self) -> Picture:
        try:
            picture = read_picture(self.path, Limits(), WORKING_SIDE)
        except PharynxError as error:
            raise self.row.error(error.message) from error
        # A point may be extrapolated just past an edge; further out, it is in other coordinates.
        outside = np.abs(self.points / [picture.width, picture.height] - 0.5) > 0.55
        if outside.any():
            name = LANDMARKS[outside.any(1).argmax()]
            raise self.row.error(
                f"{name} lies outside the film's {picture.width} x {picture.height} pixels."
            )
        return picture


def read_cohort(manifest: Path) -> list[Case]:
    """Every film of `manifest`, which is the list itself or the folder that holds films.csv."""
    manifest = manifest / "films.csv" if manifest.is_dir() else manifest
    cases: dict[Path, Case] = {}
    for row in read_table(manifest, ["file", "patient_id"]):
        path, scale = _path(row, manifest), row.number("mm_per_px")
        if not path.is_file():
            raise row.error(f"there is no file {row.text('file')}.")
        if path in cases:
            raise row.error(f"{row.text('file')} is listed twice.")
        if scale is not None and scale <= 0:
            raise row.error("`mm_per_px` must be above zero, or empty.")
        split = _choice(row, "split", ("train", "test")) if row.text("split") else "train"
        cases[path] = Case(row, path, row.text("patient_id", required=True), split, scale)
    for row in read_table(
        manifest.with_name("landmarks.csv"), ["file", "landmark", "x", "y", "origin"]
    ):
        case, x, y = cases.get(_path(row, manifest)), row.number("x"), row.number("y")
        if case is None:
            raise row.error(f"{row.text('file')} is not in {manifest.name}.")
        if (x is None) != (y is None):
            raise row.error("give both `x` and `y`, or neither.")
        if x is not None and y is not None:
            name = _choice(row, "landmark", LANDMARKS)
            case.ratings.setdefault(name, []).append((x, y))
            case.origins.add((name, _choice(row, "origin", ORIGINS)))
    _check_independence(list(cases.values()))
    return list(cases.values())


def label_origins(cases: list[Case]) -> dict[LandmarkName, LabelOrigin]:
    """For each labelled landmark, the weakest origin among its labels."""
    found: dict[LandmarkName, set[LabelOrigin]] = defaultdict(set)
    for case in cases:
        for name, origin in case.origins:
            found[name].add(origin)
    return {name: max(found[name], key=ORIGINS.index) for name in LANDMARKS if name in found}


def _path(row: Row, manifest: Path) -> Path:
    return manifest.parent / row.text("file", required=True).replace("\\", "/")


def _choice(row: Row, column: str, choices: tuple[Choice, ...]) -> Choice:
    for choice in choices:
        if choice.lower() == row.text(column).lower():
            return choice
    raise row.error(f"`{column}` is {row.text(column)!r}. Use one of: {', '.join(choices)}.")


def _check_independence(cases: list[Case]) -> None:
    """No patient, and no copy of a film, may reach both sides of a split."""
    by_patient: dict[str, Case] = {}
    by_content: dict[bytes, Case] = {}
    for case in cases:
        if (first := by_patient.setdefault(case.patient, case)).split != case.split:
            raise case.row.error(f"this patient is also in `{first.split}` ({first.row.place}).")
        first = by_content.setdefault(hashlib.sha256(case.path.read_bytes()).digest(), case)
        if first.patient != case.patient:
            raise case.row.error(
                f"the same film is listed for another patient ({first.row.place})."
            )
