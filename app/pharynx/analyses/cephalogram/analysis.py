"""The cephalogram's declaration."""

from dataclasses import replace
from http import HTTPStatus
from importlib import import_module

from pharynx.analyses.case import Case
from pharynx.analyses.cephalogram import corrections as correcting
from pharynx.analyses.cephalogram import measures
from pharynx.analyses.cephalogram.schema import (
    CephalogramCorrections,
    CephalogramForm,
    CephalogramMarks,
    CephalogramOutcomes,
    CephalogramResult,
)
from pharynx.analyses.declaration import PICTURE, Analysis, Assessment
from pharynx.errors import PharynxError
from pharynx.media.picture import Scale
from pharynx.packs.card import Card

PACK = "cephalogram"


class Cephalogram(
    Analysis[CephalogramForm, CephalogramMarks, CephalogramCorrections, CephalogramResult]
):
    kind = "cephalogram"
    summary = "Landmarks and the adenoid-nasopharynx ratio on a lateral cephalogram"
    medium = PICTURE
    max_files = 1
    packs = (PACK,)
    has_frames = True
    form = CephalogramForm
    marks = CephalogramMarks
    corrections = CephalogramCorrections
    outcomes = CephalogramOutcomes
    result = CephalogramResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.cephalogram.proposal")

    def check_card(self, card: Card) -> None:
        from pharynx.analyses.cephalogram.config import InferenceConfig

        InferenceConfig.model_validate(card.preprocessing)

    def propose(self, case: Case[CephalogramForm]) -> CephalogramMarks:
        from pharynx.analyses.cephalogram.proposal import propose

        marks = propose(case.files[0], case.packs[PACK], case.limits)
        if case.form.mm_per_px:
            marks.scale = Scale(mm_per_px=case.form.mm_per_px, source="caller")
        return marks

    def frame(self, marks: CephalogramMarks, case: Case[CephalogramForm], number: int) -> bytes:
        from pharynx.media.preview import LONGEST_SIDE, grey_png
        from pharynx.media.reading import view_picture

        if number != 0:
            raise PharynxError("no_such_frame", "The film is frame 0.", HTTPStatus.NOT_FOUND)
        picture = view_picture(case.files[0], LONGEST_SIDE)
        return grey_png(replace(picture, pixel_aspect=marks.image.pixel_aspect))

    def correct(
        self, marks: CephalogramMarks, corrections: CephalogramCorrections
    ) -> CephalogramMarks:
        return correcting.correct(marks, corrections)

    def measure(
        self, marks: CephalogramMarks, case: Case[CephalogramForm]
    ) -> Assessment[CephalogramResult]:
        return measures.measure(marks, case.form.age)

    def needs_review(self, result: CephalogramResult) -> bool:
        return result.finding == "needs_review"
