"""The examples that a score learns from, with copies found and the unfit left out."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from pharynx.errors import PharynxError, describe_invalid
from pharynx_training.processes import in_processes
from pharynx_training.scores.labels import Labels
from pharynx_training.scores.manifest import Entry
from pharynx_training.statistics import MIN_CASES, Floats

log = logging.getLogger(__name__)


class Measured(NamedTuple):
    """Apart from `hashes`, the fields of an `Example`."""

    hashes: set[str]  # of the decoded media, so the same for a copy in another container
    rows: Floats
    conditions: dict[str, str]
    format: str
    noise_db: float | None = None
    photos: Path | None = None


@dataclass(frozen=True)
class Example:
    """One recording, or one set of photos."""

    entry: Entry
    patient: str
    label: int
    rows: Floats  # by span, then by feature; NaN where a feature is null
    conditions: dict[str, str]
    format: str
    noise_db: float | None  # how loud the room is, by the analysis's own measure
    photos: Path | None = None  # their throats as one array, since a cohort's would fill memory
    clinic: str = ""  # if given, it is never on both sides of the validation's split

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
    entries: Sequence[Entry], labels: Labels, measure: Callable[[Entry], Measured | str]
) -> Cohort:
    """`measure` gives the reason instead, if the service would refuse the entry."""
    cohort, labelled = Cohort(), []
    for entry in entries:
        if (label := labels.class_of(entry.value)) is None:
            cohort.leave_out(entry, f"`{labels.column}` is empty or in neither class")
        else:
            labelled.append((entry, label))
    log.info("Measuring %d recordings", len(labelled))
    results = in_processes(partial(_measured, measure), [entry for entry, _ in labelled])
    first_with: dict[str, tuple[Entry, int]] = {}
    same_patients = []
    for (entry, label), found in zip(labelled, results, strict=True):
        if isinstance(found, str):
            cohort.leave_out(entry, found)
            continue
        # Ids that differ only in case are taken for one person, which can only be safer.
        patient = entry.patient.casefold()
        for first, first_label in (first_with[h] for h in sorted(found.hashes & first_with.keys())):
            if first_label != label:
                raise entry.row.error(f"{first.row.place} has the same recording in another class.")
            same_patients.append((first.patient.casefold(), patient))
        if found.hashes <= first_with.keys():
            cohort.leave_out(entry, "the same recording as an earlier file")
            continue
        first_with |= dict.fromkeys(found.hashes - first_with.keys(), (entry, label))
        cohort.examples.append(Example(entry, patient, label, *found[1:]))
    cohort.examples = _merged(cohort.examples, same_patients)
    return cohort


def _merged(examples: list[Example], same_patients: list[tuple[str, str]]) -> list[Example]:
    """Two ids that share a recording are one person, and must not be split."""
    names = {patient: patient for pair in same_patients for patient in pair}
    for first, second in same_patients:
        kept, dropped = names[first], names[second]
        names = {patient: kept if name == dropped else name for patient, name in names.items()}
    return [replace(e, patient=names.get(e.patient, e.patient)) for e in examples]


def _measured(measure: Callable[[Entry], Measured | str], entry: Entry) -> Measured | str:
    try:
        return measure(entry)
    except ValidationError as error:
        raise entry.row.error(describe_invalid(error.errors())) from error
    except PharynxError as error:
        raise entry.row.error(error.message) from error
