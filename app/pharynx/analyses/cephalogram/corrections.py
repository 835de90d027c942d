"""A clinician's changes to the marks."""

import math

from pharynx.analyses.cephalogram.schema import (
    CephalogramCorrections,
    CephalogramMarks,
    Landmark,
    Position,
)
from pharynx.errors import PharynxError
from pharynx.media.picture import Scale

# A client that rounds to whole pixels has confirmed a point, not moved it.
SAME_PLACE_PX = 0.75


def correct(marks: CephalogramMarks, corrections: CephalogramCorrections) -> CephalogramMarks:
    marks = marks.model_copy(deep=True)
    width, height = marks.image.width, marks.image.height
    for name, position in corrections.landmarks.items():
        if position is None:
            marks.landmarks.pop(name, None)
        elif not (0 <= position.x <= width and 0 <= position.y <= height):
            message = f"{name} lies outside the picture, which is {width} x {height} pixels."
            raise PharynxError("point_outside_picture", message)
        else:
            marks.landmarks[name] = _placed(marks.landmarks.get(name), position)
    if "mm_per_px" in corrections.model_fields_set:
        given = corrections.mm_per_px
        marks.scale = Scale(mm_per_px=given, source="review") if given else None
    return marks


def _placed(before: Landmark | None, at: Position) -> Landmark:
    stays = before and math.hypot(at.x - before.x, at.y - before.y) <= SAME_PLACE_PX
    if before and stays and before.state != "placed":
        return before.model_copy(update={"state": "confirmed"})
    return Landmark(x=at.x, y=at.y, state="placed", uncertainty_px=None, training_labels=None)
