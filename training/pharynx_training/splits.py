"""Splits by patient. Each depends on the ids and the seed, not on their order."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray


def hold_out_patients(patients: Iterable[str], share: float, seed: int) -> set[str]:
    ranked = _shuffled(patients, seed)
    return set(ranked[: round(len(ranked) * share)])


def folds_by_patient(
    patients: Sequence[str], labels: Sequence[int], count: int, seed: int
) -> NDArray[np.int_]:
    """Each row's fold. It is grouped by patient and stratified by class."""
    classes: dict[str, set[int]] = {patient: set() for patient in patients}
    for patient, label in zip(patients, labels, strict=True):
        classes[patient].add(label)
    assigned = sorted(_shuffled(patients, seed), key=lambda patient: sorted(classes[patient]))
    fold = {patient: place % count for place, patient in enumerate(assigned)}
    return np.array([fold[patient] for patient in patients])


def _shuffled(patients: Iterable[str], seed: int) -> list[str]:
    return sorted(set(patients), key=lambda p: hashlib.sha256(f"{seed}:{p}".encode()).digest())
