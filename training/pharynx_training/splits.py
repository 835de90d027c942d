"""Splits by patient."""

import hashlib
from collections.abc import Iterable


def reserve_patients(patients: Iterable[str], share: float, seed: int) -> set[str]:
    """A share of the patients that depends on their ids and the seed, not on their order."""
    ranked = sorted(set(patients), key=lambda p: hashlib.sha256(f"{seed}:{p}".encode()).digest())
    return set(ranked[: round(len(ranked) * share)])
