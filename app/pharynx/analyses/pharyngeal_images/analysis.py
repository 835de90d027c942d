"""The declaration of the throat photos' analysis."""

from http import HTTPStatus
from importlib import import_module

from pharynx.analyses.case import Case, WithheldError
from pharynx.analyses.declaration import PHOTOS, Analysis, Assessment, Form, Reason, Score
from pharynx.analyses.pharyngeal_images.config import GATE_PACK, POPULATION_PACK, check_card
from pharynx.analyses.pharyngeal_images.population import population_rate
from pharynx.analyses.pharyngeal_images.reasons import NONE_ACCEPTED, OVERRULED
from pharynx.analyses.pharyngeal_images.schema import (
    Photo,
    PhotoCorrections,
    PhotoMarks,
    PhotoOutcomes,
    PhotosResult,
)
from pharynx.analyses.pharyngeal_images.selection import decided
from pharynx.analyses.scoring import caveats_of
from pharynx.errors import PharynxError
from pharynx.packs.card import Card

HYPERTENSION = Score("hypertension", labels="each patient's history of hypertension")


class PharyngealImages(Analysis[Form, PhotoMarks, PhotoCorrections, PhotosResult]):
    kind = "pharyngeal-images"
    summary = "A quality check of throat photos, and a hypertension score from the best of them"
    medium = PHOTOS
    max_files = 32
    packs = GATE_PACK, POPULATION_PACK
    score = HYPERTENSION
    measures_media = True
    has_frames = True
    form = Form
    marks = PhotoMarks
    corrections = PhotoCorrections
    outcomes = PhotoOutcomes
    result = PhotosResult

    def warm_up(self) -> None:
        import_module("pharynx.analyses.pharyngeal_images.proposal")
        import_module("pharynx.analyses.pharyngeal_images.hypertension")

    def check_card(self, card: Card) -> None:
        check_card(card)

    def propose(self, case: Case[Form]) -> PhotoMarks:
        from pharynx.analyses.pharyngeal_images.proposal import gate_of, propose

        return PhotoMarks(
            images=propose(case, gate_of(case.packs[GATE_PACK])),
            population=population_rate(case.packs[POPULATION_PACK], case.form),
        )

    def frame(self, marks: PhotoMarks, case: Case[Form], number: int) -> bytes:
        from pharynx.analyses.pharyngeal_images.photos import pixels_of
        from pharynx.media.preview import as_png

        if not 0 <= number < len(marks.images):
            message = f"The photos are numbered from 0 to {len(marks.images) - 1}."
            raise PharynxError("no_such_frame", message, HTTPStatus.NOT_FOUND)
        return as_png(pixels_of(case, marks.images[number]))

    def correct(self, marks: PhotoMarks, corrections: PhotoCorrections) -> PhotoMarks:
        return marks.model_copy(update={"images": decided(marks.images, corrections.images)})

    def measure(self, marks: PhotoMarks, case: Case[Form]) -> Assessment[PhotosResult]:
        from pharynx.analyses.pharyngeal_images.hypertension import hypertension

        result = PhotosResult(images=[Photo(**dict(mark)) for mark in marks.images])
        if marks.population:
            result.population_rate = marks.population.share
            result.population_rate_note = marks.population.note
        accepted = any(photo.accepted for photo in result.images)
        reasons, unavailable = [] if accepted else _why_refused(marks), {}
        try:
            pack = case.score_pack()
            result.hypertension = hypertension(pack, result.images, case)
            reasons += caveats_of(pack)
            if any(photo.scored and photo.reasons for photo in result.images):
                reasons.append(OVERRULED)
        except WithheldError as why:
            unavailable[HYPERTENSION.outcome] = str(why)
        return Assessment("done" if accepted else "not_assessable", result, reasons, unavailable)

    def needs_review(self, result: PhotosResult) -> bool:
        return bool(result.hypertension and result.hypertension.finding == "needs_review")

    def for_patient(self, marks: PhotoMarks, case: Case[Form]) -> PhotoMarks:
        pack = case.packs.get(POPULATION_PACK)
        return marks.model_copy(update={"population": pack and population_rate(pack, case.form)})


def _why_refused(marks: PhotoMarks) -> list[Reason]:
    hints = {reason.code: reason for photo in marks.images for reason in photo.reasons}
    return [NONE_ACCEPTED, *hints.values()]
