"""Reads a list of labelled swallows."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from pharynx.analyses.cephalogram.landmarks import LabelOrigin
from pharynx.errors import PharynxError
from pharynx.media.limits import Limits
from pharynx.media.table import Row, read_table
from pharynx.media.video_frame import Frame
from pharynx.media.video_reading import read_video
from pharynx_training.splits import reserve_patients

FOLDS = 5
ORIGINS: tuple[LabelOrigin, ...] = get_args(LabelOrigin)


@dataclass(frozen=True)
class Label:
    ramus_frame: int | None
    hyoid_frame: int | None


@dataclass
class Recording:
    """One video with all of its swallows. `seconds` is the time of each frame."""

    row: Row
    path: Path
    patient: str
    labels: list[Label] = field(default_factory=list)
    origins: set[str] = field(default_factory=set)
    seconds: list[float] = field(default_factory=list)

    def frames(self) -> Iterator[tuple[float, Frame]]:
        fps = self.row.number("fps")
        if fps is not None and fps <= 0:
            raise self.row.error("`fps` must be above zero, or empty.")
        try:
            yield from read_video(self.path, Limits(), fps)
        except PharynxError as error:
            raise self.row.error(error.message) from error


def read_recordings(manifest: Path, by_patient: bool = True) -> list[Recording]:
    """Every video of `manifest`, which is the list itself or the folder that holds swallows.csv."""
    manifest = manifest / "swallows.csv" if manifest.is_dir() else manifest
    columns = ["file", "ramus_frame", "hyoid_frame", "origin", *["patient_id"] * by_patient]
    recordings: dict[Path, Recording] = {}
    for row in read_table(manifest, columns):
        path = row.file("file", manifest.parent)
        patient = row.text("patient_id", required=by_patient) or row.text("file")
        recording = recordings.setdefault(path, Recording(row, path, patient))
        if recording.patient != patient:
            raise row.error(
                f"{row.text('file')} is listed for another patient ({recording.row.place})."
            )
        if row.text("origin").lower() not in ORIGINS:
            raise row.error(f"`origin` must be one of: {', '.join(ORIGINS)}.")
        recording.origins.add(row.text("origin").lower())
        label = Label(_frame(row, "ramus_frame"), _frame(row, "hyoid_frame"))
        if label in recording.labels:
            raise row.error("this swallow is listed twice.")
        if label != Label(None, None):
            recording.labels.append(label)
    _check(list(recordings.values()))
    return list(recordings.values())


def _frame(row: Row, column: str) -> int | None:
    number = row.number(column)
    if number is not None and (number < 0 or number % 1):
        raise row.error(f"`{column}` must be a frame's number, counted from 0, or empty.")
    return None if number is None else int(number)


def _check(recordings: list[Recording]) -> None:
    """Each video must decode, hold its marks, and be no copy that could reach two folds."""
    by_content: dict[bytes, Recording] = {}
    for recording in recordings:
        with recording.path.open("rb") as file:
            first = by_content.setdefault(hashlib.file_digest(file, "sha256").digest(), recording)
        if first is not recording:
            raise recording.row.error(f"the same video is listed already ({first.row.place}).")
        recording.seconds = [seconds for seconds, _ in recording.frames()]
        marks = (max(label.ramus_frame or 0, label.hyoid_frame or 0) for label in recording.labels)
        if max(marks, default=0) >= len(recording.seconds):
            last = len(recording.seconds) - 1
            raise recording.row.error(f"a mark in this video lies after its last frame, {last}.")


def folds(recordings: list[Recording], seed: int) -> list[set[str]]:
    """The patients that each of the five folds holds out."""
    patients = {recording.patient for recording in recordings}
    if len(patients) < FOLDS:
        message = f"{FOLDS} folds need swallows that can be used from at least {FOLDS} patients."
        raise PharynxError("too_few_patients", message)
    upto = [reserve_patients(patients, fold / FOLDS, seed) for fold in range(FOLDS + 1)]
    return [upto[fold + 1] - upto[fold] for fold in range(FOLDS)]
