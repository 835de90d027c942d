"""Scores a cohort's cases as the service would, in the processes that measure them."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from pharynx.analyses.declaration import Assessment, Form
from pharynx.analyses.registry import AnyAnalysis
from pharynx.packs.pack import Pack, load_pack
from pharynx.settings import Settings


@dataclass(frozen=True)
class Scorer:
    """In training there is no pack yet, and so no folder."""

    folder: Path | None = None

    def pack(self) -> Pack | str:
        return _for_any_device(self.folder) if self.folder else "No pack is trained yet."

    def by_outcome(self, analysis: AnyAnalysis) -> dict[str, Pack]:
        """It stands in for the analysis's score, whatever outcome it was trained on."""
        assert analysis.score
        return {analysis.score.outcome: _for_any_device(self.folder)} if self.folder else {}

    def cache_key(self, form: Form) -> object:
        """What a score depends on besides the files."""
        pack = self.pack()
        return None if isinstance(pack, str) else (pack.ref.sha256, form.age, form.sex)

    def answer(self, analysis: AnyAnalysis, assessment: Assessment[Any]) -> list[float] | str:
        assert analysis.score
        field = analysis.score.outcome
        if (given := getattr(assessment.result, field)) is None:
            return assessment.unavailable[field]
        if hasattr(given, "probabilities"):
            return list(given.probabilities.values())
        return [1 - given.score, given.score]


NO_SCORER = Scorer()


@cache
def _for_any_device(folder: Path) -> Pack:
    """Whether a pack holds on a new device is what an outside cohort is there to show."""
    pack = load_pack(folder, 1, Settings().device)
    config: dict[str, Any] = {**pack.card.preprocessing, "devices": []}
    return replace(pack, card=pack.card.model_copy(update={"preprocessing": config}))
