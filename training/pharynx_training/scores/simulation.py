"""Writes a simulated cohort: recordings and their manifest."""

import csv
import wave
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from pharynx.cohorts.new_folder import check_unused
from pharynx.media.audio import Samples
from pharynx_training.scores.labels import Labels


@dataclass(frozen=True)
class Patient:
    age: int
    sex: str
    evident_illness: float  # from 0 to 1


@dataclass(frozen=True)
class Simulator:
    labels: Labels
    # Writes a patient's files, named after the path that it is given, and lists them.
    write: Callable[[Path, Patient, np.random.Generator], list[Path]]
    # Further columns of the manifest, the same in every row.
    cells: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of_sound(
        cls, labels: Labels, rate: int, record: Callable[[Patient, np.random.Generator], Samples]
    ) -> Self:
        def write(stem: Path, patient: Patient, random: np.random.Generator) -> list[Path]:
            write_wav(stem.with_suffix(".wav"), record(patient, random), rate)
            return [stem.with_suffix(".wav")]

        return cls(labels, write)


def write_cohort(simulator: Simulator, out: Path, patients: int, effect: bool, seed: int) -> Path:
    """The ill are older either way, as in the papers, and age itself shows."""
    check_unused(out)
    out.mkdir(parents=True, exist_ok=True)
    random, spans = np.random.default_rng(seed), list(simulator.labels.classes.values())
    cells = {"evidence": "simulated", "source": "simulated", **simulator.cells}
    rows = [["file", "patient_id", "age", "sex", simulator.labels.column, *cells]]
    for number in range(patients):
        grade = number % len(spans)
        illness = grade / (len(spans) - 1)
        age = int(np.clip(random.normal(58 + 12 * illness, 11), 20, 98))
        patient = Patient(age, str(random.choice(["female", "male"])), illness if effect else 0)
        name, value = f"simulated-{number:04}", random.choice(spans[grade])
        # Another seed gives other people, whom `pharynx evaluate` must not take for these.
        patient_id = f"{name}-{seed}" if seed else name
        for path in simulator.write(out / name, patient, random):
            rows.append([path.name, patient_id, str(age), patient.sex, str(value), *cells.values()])
    with (out / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return out / "manifest.csv"


def write_wav(path: Path, samples: Samples, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
