"""Reads a manifest of throat photos into one example for each visit."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from uuid import uuid4

import numpy as np

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.case import Case
from pharynx.analyses.pharyngeal_images.analysis import HYPERTENSION, PharyngealImages
from pharynx.analyses.pharyngeal_images.gate import Gate
from pharynx.analyses.pharyngeal_images.hypertension import conditions_of
from pharynx.analyses.pharyngeal_images.photos import throat_of
from pharynx.analyses.pharyngeal_images.proposal import gate_of, propose
from pharynx.analyses.pharyngeal_images.reasons import NONE_ACCEPTED
from pharynx.analyses.pharyngeal_images.recipe import GATE_PACK, SCORE_SIDE
from pharynx.analyses.pharyngeal_images.schema import Box, Decision, PhotoMark
from pharynx.analyses.pharyngeal_images.selection import best_of, decided
from pharynx.analyses.scoring import SEXES
from pharynx.errors import PharynxError
from pharynx.media.table import Row
from pharynx.settings import Settings
from pharynx_training.request import Request
from pharynx_training.scores.cohort import Cohort, Example, Measured, measure_cohort
from pharynx_training.scores.folds import outer_folds
from pharynx_training.scores.labels import Labels, yes_or_no
from pharynx_training.scores.manifest import Entry, read_manifest

ACCEPTED = yes_or_no("accepted")


def read_cohort(request: Request, labels: Labels, scratch: Path) -> Cohort:
    # A model that is only evaluated may do without age and sex.
    person = ("age", "sex") if labels.column == HYPERTENSION.outcome else ()
    entries = read_manifest(request, PharyngealImages(), labels, person)
    if any(entry.site for entry in entries):
        for entry in (entry for entry in entries if not entry.site):
            raise entry.row.error("the clinic is empty, though other rows name theirs.")
    for entry in entries:
        ACCEPTED.value(entry.row)
    cohort = measure_cohort(_visits(entries), labels, partial(_measure, scratch))
    if person:
        cohort.keep(lambda example: example.entry.form.sex in SEXES, "`sex` is not female or male")
    cohort.keep_usual_conditions()
    cohort.check_size(labels)
    cohort.examples = _with_clinics(cohort.examples)
    outer_folds(cohort.examples, request.seed)
    return cohort


def _visits(entries: Sequence[Entry]) -> list[Entry]:
    visits: dict[tuple[str, str], Entry] = {}
    for entry in entries:
        key = entry.patient.casefold(), entry.row.text("accession")
        if first := visits.get(key):
            if _facts(first) != _facts(entry):
                raise entry.row.error(
                    f"the age, sex, clinic or label differs from {first.row.place}. If these are "
                    "two visits, tell them apart in a column `accession`."
                )
            entry = replace(first, paths=first.paths + entry.paths, rows=first.rows + entry.rows)
        visits[key] = entry
    return list(visits.values())


def _facts(entry: Entry) -> tuple[object, ...]:
    return entry.form.age, entry.form.sex, entry.site.casefold(), entry.value


def _with_clinics(examples: Sequence[Example]) -> list[Example]:
    """A patient of two clinics counts with one, to stay on one side of every split."""
    clinics: dict[str, str] = {}
    for example in examples:
        site = example.entry.site.casefold()
        clinics[example.patient] = min(clinics.get(example.patient, site), site)
    return [replace(example, clinic=clinics[example.patient]) for example in examples]


@cache
def _gate() -> Gate:
    """The one in service, whose choice of photos the score will meet."""
    return gate_of(Analyser(Settings(threads=1), []).pack(GATE_PACK))


def _as_listed(photo: PhotoMark, row: Row) -> PhotoMark:
    """The manifest may overrule the gate, as a review does."""
    accepted, sides = ACCEPTED.value(row), {n: row.number(f"throat_{n}") for n in Box.model_fields}
    decision = Decision(
        index=0,
        accepted=photo.accepted if accepted is None else bool(accepted),
        throat=Box.model_validate(sides) if set(sides.values()) != {None} else None,
    )
    return decided([photo], [decision])[0]


def _measure(scratch: Path, entry: Entry) -> Measured | str:
    case = Case(entry.form, entry.paths, limits=Settings())
    try:
        images = propose(case, _gate())
    except PharynxError as error:
        message = f"among this visit's files: {error.message}"
        raise PharynxError(error.code, message) from error
    if not (best := best_of([_as_listed(photo, entry.rows[photo.file]) for photo in images])):
        return NONE_ACCEPTED.code
    throats, path = np.stack([throat_of(case, p, SCORE_SIDE) for p in best]), scratch / uuid4().hex
    np.save(path, throats)
    return Measured(
        hashes={hashlib.sha256(throat.data).hexdigest() for throat in throats},
        rows=np.empty((0, 0)),
        conditions=conditions_of(best),
        # Each camera has its size, which the baseline may then learn as well as the network.
        format=str(sorted((best[0].width, best[0].height))),
        photos=path.with_suffix(".npy"),
    )
