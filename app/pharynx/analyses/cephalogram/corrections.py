"""A clinician's changes to the marks."""

from pharynx.analyses.cephalogram.schema import (
    CephalogramCorrections,
    CephalogramMarks,
    Frame,
    KnownLength,
    Landmark,
    Position,
    Ruler,
)
from pharynx.analyses.core.marks import corrected
from pharynx.errors import PharynxError
from pharynx.media.picture import Scale

# A pixel's slip at one end is then a twentieth of every length.
SHORTEST_RULER_PX = 20


def correct(marks: CephalogramMarks, corrections: CephalogramCorrections) -> CephalogramMarks:
    marks = marks.model_copy(deep=True)
    for name, position in corrections.landmarks.items():
        if position is None:
            marks.landmarks.pop(name, None)
        else:
            _check_inside(name, position, marks.image)
            given = Landmark(
                **dict(position), state="placed", uncertainty_px=None, training_labels=None
            )
            marks.landmarks[name] = corrected(marks.landmarks.get(name), given)
    if "mm_per_px" in corrections.model_fields_set:
        width_mm = corrections.mm_per_px
        marks.scale = Scale(mm_per_px=width_mm, source="review") if width_mm else None
        marks.ruler = None
    if "ruler" in corrections.model_fields_set:
        marks.ruler = _ruler(marks, corrections.ruler) if corrections.ruler else None
    return marks


def _ruler(marks: CephalogramMarks, known: KnownLength) -> Ruler:
    for end in known.start, known.end:
        _check_inside("An end of the ruler", end, marks.image)
    given = Ruler(**dict(known))
    if given.length_px(marks.image) < SHORTEST_RULER_PX:
        message = "The ruler's ends are too close together to give a scale. Mark a longer stretch."
        raise PharynxError("ruler_too_short", message)
    return corrected(marks.ruler, given)


def _check_inside(what: str, position: Position, image: Frame) -> None:
    if not (0 <= position.x <= image.width and 0 <= position.y <= image.height):
        message = (
            f"{what} lies outside the picture, which is {image.width} x {image.height} pixels."
        )
        raise PharynxError("point_outside_picture", message)
