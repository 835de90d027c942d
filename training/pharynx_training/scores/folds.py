"""Stratified group folds: by clinic where it is known, and otherwise by patient."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from pharynx.errors import PharynxError
from pharynx.packs.estimates import Flags
from pharynx_training.scores.cohort import Example
from pharynx_training.splits import folds_by_patient

OUTER_FOLDS, INNER_FOLDS = 5, 4
# Of each class, so that every inner fold has one.
MIN_TRAINING_PATIENTS = 5


def patient_folds(examples: Sequence[Example], seed: int) -> NDArray[np.int_]:
    return _grouped_folds(examples, "patient", OUTER_FOLDS, seed)


def outer_folds(examples: Sequence[Example], seed: int) -> NDArray[np.int_]:
    """Fewer than five, if the clinics are."""
    if len({example.clinic for example in examples}) == 1:
        return patient_folds(examples, seed)
    return _grouped_folds(examples, "clinic", OUTER_FOLDS, seed)


def check_clinics(examples: Sequence[Example], seed: int) -> None:
    if not _enough_to_train(examples, outer_folds(examples, seed)):
        raise PharynxError(
            "too_few_patients",
            f"Each clinic is tested on a model of the others, which must have "
            f"{MIN_TRAINING_PATIENTS} patients of each class. Enrol both classes at more clinics.",
        )


def split_examples(examples: Sequence[Example], held: Flags) -> tuple[list[Example], list[Example]]:
    """The training examples, and the held-out ones."""
    return list(compress(examples, ~held)), list(compress(examples, held))


def folds_of(examples: Sequence[Example], count: int, seed: int) -> NDArray[np.int_]:
    """Exactly `count`, for choices within a training set. Too few clinics are no error here."""
    if len({example.clinic for example in examples}) >= count:
        folds = _grouped_folds(examples, "clinic", count, seed)
        if _enough_to_train(examples, folds):
            return folds
    return _grouped_folds(examples, "patient", count, seed)


def _grouped_folds(
    examples: Sequence[Example], unit: str, count: int, seed: int
) -> NDArray[np.int_]:
    units = [getattr(example, unit) for example in examples]
    return folds_by_patient(units, [example.label for example in examples], count, seed)


def _enough_to_train(examples: Sequence[Example], folds: NDArray[np.int_]) -> bool:
    patients = {(e.label, e.patient, fold) for e, fold in zip(examples, folds, strict=True)}
    everywhere = Counter(label for label, _, _ in patients)
    within = Counter((label, fold) for label, _, fold in patients)
    return all(everywhere[label] - n >= MIN_TRAINING_PATIENTS for (label, _), n in within.items())
