"""Writes a simulated cohort: recordings and their manifest."""

import csv
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pharynx.media.audio import Samples
from pharynx_training.request import check_unused
from pharynx_training.scores.labels import Labels


@dataclass(frozen=True)
class Patient:
    age: int
    sex: str
    audible_illness: float  # from 0 to 1


@dataclass(frozen=True)
class Simulator:
    labels: Labels
    rate: int
    record: Callable[[Patient, np.random.Generator], Samples]


def write_cohort(simulator: Simulator, out: Path, patients: int, effect: bool, seed: int) -> Path:
    """The ill are older either way, as in both papers, and age itself is audible."""
    check_unused(out)
    out.mkdir(parents=True, exist_ok=True)
    random, spans = np.random.default_rng(seed), list(simulator.labels.classes.values())
    rows = [["file", "patient_id", "age", "sex", simulator.labels.column, "evidence", "source"]]
    for number in range(patients):
        grade = number % len(spans)
        illness = grade / (len(spans) - 1)
        age = int(np.clip(random.normal(58 + 12 * illness, 11), 20, 98))
        patient = Patient(age, str(random.choice(["female", "male"])), illness * effect)
        name, value = f"simulated-{number:04}", random.choice(spans[grade])
        write_wav(out / f"{name}.wav", simulator.record(patient, random), simulator.rate)
        rows.append([f"{name}.wav", name, str(age), patient.sex, str(value), *["simulated"] * 2])
    with (out / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return out / "manifest.csv"


def write_wav(path: Path, samples: Samples, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(np.rint(samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
