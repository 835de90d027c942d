"""The photos that the gate is trained on, split into folds."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from pharynx.analyses.pharyngeal_images.photos import SHORT_SIDE
from pharynx.analyses.pharyngeal_images.views import Pixels, resized
from pharynx.cohorts.cells import yes_no_of
from pharynx.cohorts.pseudonyms import normalise_id
from pharynx.errors import PharynxError
from pharynx.media.photos import read_photo
from pharynx.media.table import Row, read_table
from pharynx.packs.estimates import MIN_CASES
from pharynx.settings import Settings
from pharynx_training.splits import folds_by_patient

FOLDS = 5
VISIBLE = "pharynx_visible"
# Twice the network's view, which leaves room to crop.
POOL_SIDE = 384


@dataclass(frozen=True)
class Still:
    row: Row
    path: Path
    patient: str
    visible: bool
    fold: int
    sha256: str

    @property
    def source(self) -> str:
        return (
            self.row.text("source") or PureWindowsPath(self.row.text("file")).parent.name or "other"
        )

    def pixels(self) -> Pixels:
        return _read(self.row, self.path)


def _read(row: Row, path: Path) -> Pixels:
    try:
        return read_photo(path, Settings(), SHORT_SIDE).pixels
    except PharynxError as error:
        raise row.error(error.message) from error


def read_stills(manifest: Path, seed: int) -> list[Still]:
    listed: dict[str, tuple[Row, Path, str, bool]] = {}
    for row in read_table(manifest, ["file", "patient_id", VISIBLE]):
        if (visible := yes_no_of(row, VISIBLE)) is None:
            raise row.error(f"`{VISIBLE}` is empty.")
        path, patient = (
            row.file("file", manifest.parent),
            normalise_id(row.text("patient_id", True)),
        )
        sha256 = hashlib.sha256(_read(row, path).tobytes()).hexdigest()
        if sha256 in listed:
            raise row.error(f"the same photo is on {listed[sha256][0].place}.")
        listed[sha256] = row, path, patient, bool(visible)
    people = [(patient, visible) for _, _, patient, visible in listed.values()]
    if np.bincount([visible for _, visible in set(people)], minlength=2).min() < MIN_CASES:
        message = f"It takes {MIN_CASES} patients with the pharynx in view, and as many without."
        raise PharynxError("too_few_patients", message)
    folds = folds_by_patient(
        [p for p, _ in people], [visible for _, visible in people], FOLDS, seed
    )
    return [
        Still(*facts, int(fold), sha256)
        for (sha256, facts), fold in zip(listed.items(), folds, strict=True)
    ]


def pools_of(stills: list[Still], fold: int) -> tuple[list[Pixels], list[Pixels]]:
    """The throats and the other photos. A scene mixes photos of one fold only."""
    throats, others = (
        [_shrunk(s.pixels()) for s in stills if (s.fold, s.visible) == (fold, visible)]
        for visible in (True, False)
    )
    return throats, others


def _shrunk(pixels: Pixels) -> Pixels:
    scale = min(1, POOL_SIDE / max(pixels.shape[:2]))
    return resized(pixels, *(max(round(side * scale), 1) for side in pixels.shape[1::-1]))
