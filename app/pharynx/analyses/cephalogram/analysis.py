"""The cephalogram's declaration."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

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
from pharynx.media.limits import Limits
from pharynx.media.picture import Scale
from pharynx.packs.pack import Pack

PACK = "cephalogram"


class Cephalogram(
    Analysis[CephalogramForm, CephalogramMarks, CephalogramCorrections, CephalogramResult]
):
    kind = "cephalogram"
    summary = "Landmarks and the adenoid-nasopharynx ratio on a lateral cephalogram"
    medium = PICTURE
    max_files = 1
    packs = (PACK,)
    form = CephalogramForm
    marks = CephalogramMarks
    corrections = CephalogramCorrections
    outcomes = CephalogramOutcomes
    result = CephalogramResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.cephalogram.proposal")

    def propose(
        self,
        files: Sequence[Path],
        form: CephalogramForm,
        packs: Mapping[str, Pack],
        limits: Limits,
    ) -> CephalogramMarks:
        from pharynx.analyses.cephalogram.proposal import propose

        marks = propose(files[0], packs[PACK], limits)
        if form.mm_per_px:
            marks.scale = Scale(mm_per_px=form.mm_per_px, source="caller")
        return marks

    def correct(
        self, marks: CephalogramMarks, corrections: CephalogramCorrections
    ) -> CephalogramMarks:
        return correcting.correct(marks, corrections)

    def measure(
        self, marks: CephalogramMarks, form: CephalogramForm
    ) -> Assessment[CephalogramResult]:
        return measures.measure(marks, form.age)
