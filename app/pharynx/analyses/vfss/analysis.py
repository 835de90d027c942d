"""The VFSS analysis's declaration."""

from importlib import import_module

from pharynx.analyses.case import Case
from pharynx.analyses.declaration import VIDEO, Analysis, Assessment
from pharynx.analyses.vfss import corrections as correcting
from pharynx.analyses.vfss import measures
from pharynx.analyses.vfss.recipe import check_card
from pharynx.analyses.vfss.schema import (
    VfssCorrections,
    VfssForm,
    VfssMarks,
    VfssOutcomes,
    VfssResult,
)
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
