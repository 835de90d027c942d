"""Measures a manifest's cases on all cores, once each, and finds the copies among them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from pharynx.cohorts.manifest import Entry
from pharynx.cohorts.pseudonyms import person_of
from pharynx.disk import digest
from pharynx.errors import PharynxError, describe_invalid
from pharynx_training.perceptual_hash import Sketches
from pharynx_training.processes import in_processes
from pharynx_training.scores.cohort import Cohort, Example
from pharynx_training.scores.labels import Labels
from pharynx_training.seen import Sighting
from pharynx_training.validation_report import Fault, ValidationReport

log = logging.getLogger(__name__)

# The codes of errors that lie in a row's cells, and of those that no row can help.
_CELLS = "bad_table", "bad_span", "bad_box"
_NOT_THE_FILES = "bad_cache", "bad_pack", "no_gpu"


@dataclass(frozen=True)
class Measured:
    # One of each for the sound, or for each photo. A copy in another container keeps its hash.
    hashes: list[str]
    sketches: list[str]
    rows: list[list[float | None]]
    conditions: dict[str, str]
    format: str
    noise_db: float | None = None
    photos: Path | None = None
    served: list[float] | str = ""


# Takes an entry and the hashes of its files. If the service would refuse it, gives the code.
Measure = Callable[[Entry, list[str]], Measured | str]


def measure_cohort(
    entries: Sequence[Entry], labels: Labels, measure: Measure, checkup: ValidationReport
) -> Cohort:
    log.info("Measuring %d recordings", len(entries))
    results = in_processes(partial(_measured, measure), entries, "Measuring")
    cohort, contents = Cohort(labels, checkup), []
    for entry, (files, found) in zip(entries, results, strict=True):
        if isinstance(found, PharynxError):
            checkup.fault(Fault.CELL if found.code in _CELLS else Fault.UNREADABLE, found.message)
        elif isinstance(found, str):
            checkup.leave_out(entry.row, f"the service refuses it as `{found}`")
        else:
            hashes = [*found.hashes, *files]
            cohort.sightings.append(Sighting(entry.row, entry.patient, hashes, found.sketches))
            cohort.examples.append(_example(entry, labels, found))
            contents.append(found)
    _drop_copies(cohort, contents)
    return cohort


def _measured(measure: Measure, entry: Entry) -> tuple[list[str], Measured | str | PharynxError]:
    try:
        files = [digest(path) for path in entry.paths]
        return files, measure(entry, files)
    except ValidationError as error:
        return [], entry.row.error(describe_invalid(error.errors()))
    except OSError as error:
        return [], entry.row.error(f"{entry.row.text('file')}: {error.strerror}.", "unreadable")
    except PharynxError as error:
        if error.code in _NOT_THE_FILES:
            raise
        if error.code == "bad_table":  # it names its row already
            return [], error
        return [], entry.row.error(f"{entry.row.text('file')}: {error.message}", error.code)


def _example(entry: Entry, labels: Labels, found: Measured) -> Example:
    label = labels.class_of_entry(entry)
    assert label is not None
    patient, rows = person_of(entry.patient), np.array(found.rows, float)
    facts = found.conditions, found.format, found.noise_db, found.photos
    return Example(entry, patient, label, rows, *facts, served=found.served)


def _drop_copies(cohort: Cohort, contents: Sequence[Measured]) -> None:
    """Two ids that share a recording are one person, and must not be split."""
    examples, checkup = cohort.examples, cohort.checkup
    owners = [place for place, found in enumerate(contents) for _ in found.sketches]
    like = Sketches([sketch for found in contents for sketch in found.sketches]).like
    names = {example.patient: example.patient for example in examples}
    first_with: dict[str, int] = {}
    kept = []
    for place, (example, sighting) in enumerate(zip(examples, cohort.sightings, strict=True)):
        row, own = example.entry.row, contents[place]
        alike = [{owners[n] for n in like(one) if owners[n] < place} for one in own.sketches]
        sharing = {first_with[found] for found in sighting.hashes if found in first_with}
        earlier = [examples[other] for other in sorted(sharing.union(*alike))]
        for first in earlier:
            if first.label != example.label:
                problem = f"{first.entry.row.place} has the same recording in another class."
                checkup.fault(Fault.CONTRADICTION, row.error(problem).message)
            stays, goes = names[first.patient], names[example.patient]
            names = {patient: stays if name == goes else name for patient, name in names.items()}
        if all(near or same in first_with for near, same in zip(alike, own.hashes, strict=True)):
            checkup.leave_out(row, "a duplicate recording", f"as on {earlier[0].entry.row.place}")
        else:
            kept.append(example)
            for first in earlier:
                checkup.doubt(
                    "Duplicate photos, whose visits count as one patient's",
                    f"{row.place}: this visit shares a photo with {first.entry.row.place}.",
                )
        first_with |= {found: place for found in sighting.hashes if found not in first_with}
    cohort.examples = [replace(example, patient=names[example.patient]) for example in kept]
