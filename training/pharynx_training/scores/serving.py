"""Scores a cohort's cases as the service would, in the processes that measure them."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pharynx.analyses.declaration import Assessment, Form
from pharynx.analyses.pack_checks import SCORES
from pharynx.packs.pack import Pack, load_pack
from pharynx.settings import Settings


@dataclass(frozen=True)
class Scorer:
    """In training there is no pack yet, and so no folder."""

    folder: Path | None = None

    def pack(self) -> Pack | str:
        return _for_any_device(self.folder) if self.folder else "No pack is trained yet."

    def by_outcome(self) -> dict[str, Pack]:
        """It stands in for the score of its name, whatever outcome it was trained on."""
        pack = self.pack()
        return {} if isinstance(pack, str) else {SCORES[pack.card.name].outcome: pack}

    def cache_key(self, form: Form) -> object:
        """What a score depends on besides the files."""
        pack = self.pack()
        return None if isinstance(pack, str) else (pack.ref.sha256, form.age, form.sex)

    def answer(self, assessment: Assessment[Any]) -> list[float] | str:
        """The probability of each class, or a number and its interval, or why there is none."""
        if isinstance(pack := self.pack(), str):
            return pack
        field = SCORES[pack.card.name].outcome
        if (given := getattr(assessment.result, field)) is None:
            return assessment.unavailable[field]
        if hasattr(given, "probabilities"):
            return list(given.probabilities.values())
        if hasattr(given, "interval"):
            return [given.score, *given.interval]
        return [1 - given.score, given.score]


NO_SCORER = Scorer()


@cache
def _for_any_device(folder: Path) -> Pack:
    """Whether a pack holds on a new device is what an outside cohort is there to show."""
    pack = load_pack(folder, 1, Settings().device)
    config: dict[str, Any] = {**pack.card.preprocessing, "devices": []}
    return replace(pack, card=pack.card.model_copy(update={"preprocessing": config}))
