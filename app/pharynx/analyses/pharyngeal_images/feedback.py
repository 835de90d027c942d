"""What reviews of throat photos teach."""

from collections.abc import Iterator
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.feedback import (
    NOT_ASSESSABLE,
    Cells,
    Feedback,
    Labelled,
    LeftOutError,
    Move,
    Prediction,
    Reviewed,
    two_classes,
)
from pharynx.analyses.pharyngeal_images.config import GATE_PACK, POPULATION_PACK
from pharynx.analyses.pharyngeal_images.schema import Box, PhotoMark, PhotoMarks, PhotosResult
from pharynx.analyses.pharyngeal_images.selection import best_of

Visit = Reviewed[PhotoMarks, PhotosResult]


class PhotoFeedback(Feedback[PhotoMarks, PhotosResult]):
    columns = "accepted", *(f"throat_{side}" for side in Box.model_fields)
    label = "hypertension"

    def labelled(self, record: Visit, case: Case[Any]) -> list[Labelled]:
        """Only what a score reads. A refused photo, or the rest of a video, may show a face."""
        from pharynx.analyses.pharyngeal_images.photos import frame_path

        if not (best := best_of(record.marks.images)):
            raise LeftOutError(NOT_ASSESSABLE)
        return [
            Labelled(case.files[photo.file], "photo", [_cells(photo)])
            if photo.frame is None
            else Labelled(frame_path(case, photo), "frame", [_cells(photo)])
            for photo in best
        ]

    def observations(self, record: Visit) -> Iterator[Move | Prediction]:
        pairs = zip(record.proposed.images, record.marks.images, strict=True)
        seen = [(before, after) for before, after in pairs if after.state != "proposed"]
        yield Move(
            GATE_PACK, "acceptances_overruled", [not b.accepted for a, b in seen if a.accepted]
        )
        yield Move(GATE_PACK, "refusals_overruled", [b.accepted for a, b in seen if not a.accepted])
        yield Move(GATE_PACK, "boxes_moved", [a.throat != b.throat for a, b in seen if b.accepted])
        if (found := record.outcomes.get("hypertension")) is None:
            return
        if score := record.machine.hypertension:
            yield two_classes(record.analysis.kind, "auroc", score.score, found, "auroc")
        if (rate := record.machine.population_rate) is not None:
            yield two_classes(POPULATION_PACK, "auroc", rate, found, "auroc")


def _cells(photo: PhotoMark) -> Cells:
    if photo.state == "proposed":
        return {}
    return {"accepted": "yes", **{f"throat_{side}": value for side, value in photo.throat}}
