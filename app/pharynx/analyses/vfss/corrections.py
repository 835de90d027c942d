"""A clinician's changes to the swallows."""

from pharynx.analyses.core.marks import corrected
from pharynx.analyses.vfss.schema import (
    Mark,
    SwallowChange,
    SwallowMarks,
    VfssCorrections,
    VfssMarks,
)
from pharynx.errors import PharynxError

# An added swallow's mark, until the reviewer places it or says that it cannot be seen.
_UNMARKED = Mark(frame=None, unseen="not_marked")


def correct(marks: VfssMarks, corrections: VfssCorrections) -> VfssMarks:
    marks = marks.model_copy(deep=True)
    swallows = {swallow.id: swallow for swallow in marks.swallows}
    frames = marks.video.timeline.frames
    for number, change in corrections.swallows.items():
        if number not in swallows:
            raise PharynxError("no_such_swallow", f"This record has no swallow with id {number}.")
        if change is None:
            del swallows[number]
        else:
            _apply(change, swallows[number], frames)
    for change in corrections.added:
        if change.ramus_frame is None and change.hyoid_frame is None:
            message = "A swallow that is added needs at least one of its two frames. Or delete it."
            raise PharynxError("swallow_without_marks", message)
        marks.last_id += 1
        added = SwallowMarks(id=marks.last_id, ramus=_UNMARKED, hyoid=_UNMARKED, first_frame=0)
        _apply(change, added, frames)
        swallows[added.id] = added
    marks.swallows = sorted(swallows.values(), key=lambda swallow: swallow.frame)
    _refuse_doubles(marks.swallows)
    return marks


def _apply(change: SwallowChange, swallow: SwallowMarks, frames: int) -> None:
    if max(change.ramus_frame or 0, change.hyoid_frame or 0) >= frames:
        message = f"A mark lies outside the video, whose frames run from 0 to {frames - 1}."
        raise PharynxError("frame_outside_video", message)
    given = change.model_fields_set
    if "ramus_frame" in given:
        swallow.ramus = _placed(swallow.ramus, change.ramus_frame)
    if "hyoid_frame" in given:
        swallow.hyoid = _placed(swallow.hyoid, change.hyoid_frame)
    if "consistency" in given:
        swallow.consistency = change.consistency
    if "volume_ml" in given:
        swallow.volume_ml = change.volume_ml
    swallow.first_frame = swallow.frame


def _placed(before: Mark, frame: int | None) -> Mark:
    return corrected(
        before, Mark(frame=frame, unseen="removed_in_review" if frame is None else None)
    )


def _refuse_doubles(swallows: list[SwallowMarks]) -> None:
    """A review that is sent twice must not add its swallows twice."""
    jumps = [swallow.hyoid.frame for swallow in swallows if swallow.hyoid.frame is not None]
    crossings = [swallow.ramus.frame for swallow in swallows if swallow.ramus.frame is not None]
    if len(set(jumps)) < len(jumps) or len(set(crossings)) < len(crossings):
        message = "Two swallows have the same mark on the same frame. Delete or move one."
        raise PharynxError("duplicate_swallow", message)
