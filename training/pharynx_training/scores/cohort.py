"""Measures a manifest's recordings with the service's own code."""

import hashlib
import logging
import multiprocessing
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pydantic import ValidationError

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import Assessment
from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError, describe_invalid
from pharynx.media.audio_reading import read_audio
from pharynx.settings import Settings, usable_cpus
from pharynx_training.scores.labels import Labels
from pharynx_training.scores.manifest import Entry
from pharynx_training.statistics import MIN_CASES, Floats

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """One recording."""

    entry: Entry
    patient: str
    label: int
    rows: Floats  # by span, then by feature; NaN where a feature is null
    conditions: dict[str, str]
    format: str
    noise_db: float | None  # how loud the room is, by the analysis's own measure

    @property
    def age(self) -> float:
        return self.entry.form.age or 0


class Cohort:
    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.left_out: Counter[str] = Counter()

    def leave_out(self, entry: Entry, why: str) -> None:
        log.warning("%s: left out: %s", entry.row.place, why)
        self.left_out[why] += 1

    def keep(self, fit: Callable[[Example], bool], otherwise: str) -> None:
        for example in self.examples:
            if not fit(example):
                self.leave_out(example.entry, otherwise)
        self.examples = list(filter(fit, self.examples))

    def keep_usual_conditions(self) -> None:
        """A pack scores only conditions that it has met in enough patients."""
        met = Counter(
            c for c, _ in {(c, e.patient) for e in self.examples for c in e.conditions.items()}
        )
        for (name, value), patients in sorted(met.items()):
            if patients < MIN_CASES <= max(n for (other, _), n in met.items() if other == name):
                self.keep(partial(_differs, name, value), f"few have the {name} `{value}`")

    def check_size(self, labels: Labels) -> None:
        counts = Counter(label for label, _ in {(e.label, e.patient) for e in self.examples})
        listed = ", ".join(f"{counts[index]} {name}" for index, name in enumerate(labels.classes))
        if min(counts[index] for index in range(len(labels.classes))) < MIN_CASES:
            message = f"Each class needs {MIN_CASES} patients with a usable recording: {listed}."
            raise PharynxError("too_few_patients", message)
        log.info("%d recordings. Patients: %s", len(self.examples), listed)


def _differs(name: str, value: str, example: Example) -> bool:
    return example.conditions[name] != value


def measure_cohort(
    kind: str,
    entries: Sequence[Entry],
    labels: Labels,
    read: Callable[[Any], tuple[Floats, float | None]],
) -> Cohort:
    cohort, labelled = Cohort(), []
    for entry in entries:
        if (label := labels.class_of(entry.value)) is None:
            cohort.leave_out(entry, f"`{labels.column}` is empty or in neither class")
        else:
            labelled.append((entry, label))
    log.info("Measuring %d recordings", len(labelled))
    pool = ProcessPoolExecutor(usable_cpus(), multiprocessing.get_context("spawn"))
    try:
        measured = list(pool.map(partial(_measure, kind), [entry for entry, _ in labelled]))
    finally:
        pool.shutdown(cancel_futures=True)
    first_with: dict[str, tuple[Entry, int]] = {}
    same_patients = []
    for (entry, label), (sound, assessment) in zip(labelled, measured, strict=True):
        result = assessment.result
        if assessment.status != "done":
            cohort.leave_out(entry, assessment.reasons[0].code)
        elif sound in first_with:
            first, first_label = first_with[sound]
            if first_label != label:
                raise entry.row.error(f"{first.row.place} has the same sound in another class.")
            same_patients.append((first.patient.casefold(), entry.patient.casefold()))
            cohort.leave_out(entry, "the same sound as an earlier file")
        else:
            first_with[sound] = entry, label
            saved_as = result.recording.codec, result.recording.sample_rate_hz, *entry.attachments
            rows, noise_db = read(result)
            # Ids that differ only in case are taken for one person, which can only be safer.
            patient = entry.patient.casefold()
            cohort.examples.append(
                Example(entry, patient, label, rows, result.conditions, str(saved_as), noise_db)
            )
    cohort.examples = _merged(cohort.examples, same_patients)
    return cohort


def _merged(examples: list[Example], same_patients: list[tuple[str, str]]) -> list[Example]:
    """Two ids that share a recording are one person, and must not be split."""
    names = {patient: patient for pair in same_patients for patient in pair}
    for first, second in same_patients:
        kept, dropped = names[first], names[second]
        names = {patient: kept if name == dropped else name for patient, name in names.items()}
    return [replace(e, patient=names.get(e.patient, e.patient)) for e in examples]


def _measure(kind: str, entry: Entry) -> tuple[str, Assessment[Any]]:
    """With a hash of the samples, which is the same for a copy in another container."""
    analysis, case = ANALYSES[kind], Case(entry.form, [entry.path], entry.attachments, Settings())
    try:
        marks = analysis.propose(case)
        if entry.spans:
            (spans,) = analysis.corrections.model_fields
            marks = analysis.correct(marks, analysis.corrections(**{spans: entry.spans}))
        assessment = analysis.measure(marks, case)
    except ValidationError as error:
        raise entry.row.error(describe_invalid(error.errors())) from error
    except PharynxError as error:
        raise entry.row.error(error.message) from error
    samples = np.ascontiguousarray(case.decoded(read_audio, entry.path).samples)
    return hashlib.sha256(samples.data).hexdigest(), assessment
