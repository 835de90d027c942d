"""The VFSS analysis's declaration."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import VIDEO, Analysis, Assessment
from pharynx.analyses.vfss import corrections as correcting
from pharynx.analyses.vfss import measures
from pharynx.analyses.vfss.config import check_card
from pharynx.analyses.vfss.schema import (
    ASPIRATION_PAS,
    VfssCorrections,
    VfssForm,
    VfssMarks,
    VfssOutcomes,
    VfssResult,
)
from pharynx.errors import PharynxError
from pharynx.packs.card import Card

PACK = "vfss"


class Vfss(Analysis[VfssForm, VfssMarks, VfssCorrections, VfssResult]):
    kind = "vfss"
    summary = "Every swallow in a videofluoroscopic study, and the response time of its reflex"
    medium = VIDEO
    max_files = 1
    packs = (PACK,)
    has_frames = True
    form = VfssForm
    marks = VfssMarks
    corrections = VfssCorrections
    outcomes = VfssOutcomes
    result = VfssResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.vfss.proposal")

    def check_card(self, card: Card) -> None:
        check_card(card)

    def propose(self, case: Case[VfssForm]) -> VfssMarks:
        from pharynx.analyses.vfss.proposal import propose

        file, pack = case.files[0], case.packs[PACK]
        return propose(file, pack, case.limits, case.form.fps, case.folder, case.progress)

    def frame(self, marks: VfssMarks, case: Case[VfssForm], number: int) -> bytes:
        from pharynx.media.video_index import frame_as_png

        assert case.folder is not None
        return frame_as_png(case.files[0], case.folder, number)

    def correct(self, marks: VfssMarks, corrections: VfssCorrections) -> VfssMarks:
        return correcting.correct(marks, corrections)

    def measure(self, marks: VfssMarks, case: Case[VfssForm]) -> Assessment[VfssResult]:
        return measures.measure(marks, case.form)

    def needs_review(self, result: VfssResult) -> bool:
        return any(swallow.finding == "needs_review" for swallow in result.swallows)

    def check_outcomes(self, outcomes: Mapping[str, Any]) -> None:
        seen, pas = outcomes.get("aspiration"), outcomes.get("pas")
        if seen is not None and pas is not None and seen != (pas >= ASPIRATION_PAS):
            meant, given = ("no aspiration", "yes") if seen else ("aspiration", "no")
            raise PharynxError(
                "contradictory_outcomes",
                f"A worst PAS of {pas} means {meant}, but aspiration is recorded as {given}. "
                "Correct one of the two.",
                field="pas",
            )
