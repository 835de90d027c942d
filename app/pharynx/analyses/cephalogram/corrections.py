"""A clinician's changes to the marks."""

import math

from pharynx.analyses.cephalogram.schema import CephalogramCorrections, CephalogramMarks, Landmark
from pharynx.errors import PharynxError
from pharynx.media.picture import Scale

# A client that rounds to whole pixels has confirmed a point, not moved it.
SAME_PLACE_PX = 0.75


def correct(marks: CephalogramMarks, corrections: CephalogramCorrections) -> CephalogramMarks:
    marks = marks.model_copy(deep=True)
    width, height = marks.image.width, marks.image.height
    for name, position in corrections.landmarks.items():
        before = marks.landmarks.get(name)
        if position is None:
            marks.landmarks.pop(name, None)
        elif not (0 <= position.x <= width and 0 <= position.y <= height):
            message = f"{name} lies outside the picture, which is {width} x {height} pixels."
            raise PharynxError("point_outside_picture", message)
        elif (
            before
            and before.state != "placed"
            and math.hypot(position.x - before.x, position.y - before.y) <= SAME_PLACE_PX
        ):
            before.state = "confirmed"
        else:
            marks.landmarks[name] = Landmark(
                x=position.x,
                y=position.y,
                state="placed",
                uncertainty_px=None,
                training_labels=None,
            )
    if corrections.mm_per_px:
        marks.scale = Scale(mm_per_px=corrections.mm_per_px, source="review")
    return marks
