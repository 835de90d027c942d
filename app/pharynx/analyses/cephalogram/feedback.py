"""What reviews of cephalograms teach."""

import math
from collections.abc import Iterator
from typing import Any

from pharynx.analyses.case import Case
from pharynx.analyses.cephalogram.landmarks import AIRWAY_POINTS, LANDMARKS, RATIO_LANDMARKS
from pharynx.analyses.cephalogram.schema import PACK, CephalogramMarks, CephalogramResult
from pharynx.analyses.feedback import (
    UNCONFIRMED,
    Feedback,
    Labelled,
    LeftOutError,
    Move,
    Prediction,
    Reviewed,
    two_classes,
)

Film = Reviewed[CephalogramMarks, CephalogramResult]


class CephalogramFeedback(Feedback[CephalogramMarks, CephalogramResult]):
    columns = "mm_per_px", *(f"{name}_{axis}" for name in LANDMARKS for axis in "xy")

    def labelled(self, record: Film, case: Case[Any]) -> list[Labelled]:
        points = {
            f"{name}_{axis}": getattr(point, axis)
            for name, point in record.marks.landmarks.items()
            if point.state != "proposed" and name in LANDMARKS
            for axis in "xy"
        }
        if not points:
            raise LeftOutError(UNCONFIRMED)
        return [Labelled(case.files[0], "film", [{"mm_per_px": _mm_per_px(record), **points}])]

    def observations(self, record: Film) -> Iterator[Move | Prediction]:
        marks, ratio = record.marks, record.machine.an_ratio
        pixels = {
            name: math.hypot(after.x - before.x, (after.y - before.y) * marks.image.pixel_aspect)
            for name, before in record.proposed.landmarks.items()
            if name in LANDMARKS
            and (after := marks.landmarks.get(name))
            and after.state != "proposed"
        }
        deleted = record.proposed.landmarks.keys() - marks.landmarks.keys() - {*AIRWAY_POINTS}
        yield Move(
            PACK, "marks_changed", [*(px > 0 for px in pixels.values()), *[1] * len(deleted)]
        )
        if mm := _mm_per_px(record):
            yield Move(PACK, "landmarks_moved_mm", [px * mm for px in pixels.values()])
            for name in filter(pixels.__contains__, RATIO_LANDMARKS):
                yield Move(PACK, f"{name}_moved_mm", [pixels[name] * mm], f"{name}_error_mm")
        if ratio is None:
            return
        if record.result.an_ratio is not None and pixels.keys() >= set(RATIO_LANDMARKS):
            change = abs(record.result.an_ratio - ratio)
            yield Move(PACK, "an_ratio_change", [change], "an_ratio_error")
        # The card's AUROC is against labelled ratios, not endoscopy, so it is not set beside this.
        if (found := record.outcomes.get("adenoid_hypertrophy")) is not None:
            yield two_classes(PACK, "auroc_of_an_ratio", ratio, found)


def _mm_per_px(record: Film) -> float | None:
    """Only a scale that the skull's size bears out."""
    scale = record.result.scale
    return scale.mm_per_px if scale and record.result.adenoid_depth_mm is not None else None
