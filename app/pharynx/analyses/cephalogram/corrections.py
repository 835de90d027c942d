"""A clinician's changes to the marks."""

from pharynx.analyses.cephalogram.schema import (
    CephalogramCorrections,
    CephalogramMarks,
    Landmark,
)
from pharynx.analyses.core.marks import corrected
from pharynx.errors import PharynxError
from pharynx.media.picture import Scale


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
            given = Landmark(
                **dict(position), state="placed", uncertainty_px=None, training_labels=None
            )
            marks.landmarks[name] = corrected(marks.landmarks.get(name), given)
    if "mm_per_px" in corrections.model_fields_set:
        width_mm = corrections.mm_per_px
        marks.scale = Scale(mm_per_px=width_mm, source="review") if width_mm else None
    return marks
