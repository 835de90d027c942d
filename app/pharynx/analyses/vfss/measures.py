"""From marks to the result: times, response times and findings."""

import math

from pharynx.analyses.core.reasons import Reason, lasting_warnings
from pharynx.analyses.declaration import Assessment
from pharynx.analyses.vfss.schema import (
    Finding,
    Reference,
    Swallow,
    SwallowMarks,
    Unseen,
    VfssForm,
    VfssMarks,
    VfssResult,
)

YOUNG = Reference(group="young", mean_s=0.21, sd_s=0.26, upper_limit_s=0.73)
FROM_65 = Reference(group="from_65", mean_s=0.53, sd_s=0.64, upper_limit_s=1.81)
ADULT_AGE, OLDER_AGE = 18, 65
# A little over the paper's own 15 frames a second.
COARSE_S = 0.07
# Over four standard deviations under the young adults' mean: the marks are probably swapped.
EARLIEST_S = -1
# A mark may lie a picture into a freeze.
FROZEN_PICTURES = 1.5

NO_SWALLOW = Reason(
    code="no_swallow_found",
    message="No swallow was found. That does not mean that the reflex is absent. Look through "
    "the study by hand, and add any swallow in a review.",
)
NO_AGE = Reason(
    code="age_unknown",
    message="With no age, a time between the limits for young and for older adults is borderline.",
)
CHILD = Reason(
    code="age_outside_reference_range",
    message="The reference values come from adults, so the times are not set against them.",
)
FPS_UNUSED = Reason(
    code="fps_not_used", message="The file has its own timing, which was used instead of `fps`."
)
UNSEEN: dict[Unseen, str] = {
    "starts_late": "The recording starts, or resumes, after {event}.",
    "too_little_barium": "Too little barium is visible to tell when {event}.",
    "removed_in_review": "A reviewer could not tell when {event}.",
    "not_marked": "Nobody has marked yet when {event}.",
}
EVENTS = {"ramus": "the bolus reached the ramus", "hyoid": "the hyoid's jump began"}


def references_for(age: float | None) -> list[Reference]:
    if age is None:
        return [YOUNG, FROM_65]
    return [] if age < ADULT_AGE else [YOUNG] if age < OLDER_AGE else [FROM_65]


def finding_for(response_s: float, resolution_s: float, references: list[Reference]) -> Finding:
    """Each mark may be up to one picture late, so a time that close to a limit decides nothing."""
    limits = [reference.upper_limit_s for reference in references]
    if response_s < EARLIEST_S:
        return "implausible"
    if not limits:
        return "no_reference"
    if response_s - resolution_s > max(limits):
        return "delayed"
    return "within_reference" if response_s + resolution_s <= min(limits) else "borderline"


def response_time(swallow: Swallow) -> float | None:
    """The one that may be reported, summed up or charted."""
    time = swallow.response_time_s
    return None if time is None or time < EARLIEST_S else time


def response_times(result: VfssResult) -> list[float]:
    return [time for time in map(response_time, result.swallows) if time is not None]


def measure(marks: VfssMarks, form: VfssForm) -> Assessment[VfssResult]:
    references = references_for(form.age)
    ordered = sorted(marks.swallows, key=lambda swallow: swallow.frame)
    rows = [_row(swallow, marks, references, form.fps) for swallow in ordered]
    result = VfssResult(
        video=marks.video,
        frames=marks.video.timeline.frames,
        time_resolution_s=marks.time_resolution_s,
        swallows=rows,
        references=references,
        unread_s=marks.unread_s,
    )
    reasons = _cautions(marks)
    if form.fps and marks.video.timed_by == "file":
        reasons.append(FPS_UNUSED)
    if not rows:
        return Assessment("not_assessable", result, [marks.refusal or NO_SWALLOW, *reasons])
    if len(references) != 1:
        reasons.append(NO_AGE if references else CHILD)
    return Assessment("done", result, [*lasting_warnings(marks.refusal), *reasons])


def _row(
    swallow: SwallowMarks, marks: VfssMarks, references: list[Reference], fps: float | None
) -> Swallow:
    timeline, both = marks.video.timeline, {"ramus": swallow.ramus, "hyoid": swallow.hyoid}
    frames = [mark.frame for mark in both.values()]
    ramus_s, hyoid_s = (None if at is None else round(timeline.seconds(at), 4) for at in frames)
    response_s = None if ramus_s is None or hyoid_s is None else round(hyoid_s - ramus_s, 4)
    untimed = _frozen(swallow, marks) or _slowed(swallow, marks, fps)
    if untimed:
        response_s = None
    # Frames may have been lost just before a mark.
    gaps = [timeline.seconds(at) - timeline.seconds(at - 1) for at in frames if at]
    resolution_s = round(
        max(swallow.time_resolution_s or marks.time_resolution_s or 0, 0, *gaps), 4
    )

    finding: Finding = "not_measurable"
    z_score = None
    unmarked = any(mark.unseen == "not_marked" for mark in both.values())
    trusted = marks.from_clinical_pack and swallow.rival_frame is None and not unmarked
    if not trusted and any(mark.state == "proposed" for mark in both.values()):
        finding = "needs_review"
    elif response_s is not None:
        finding = finding_for(response_s, resolution_s, references)
        if len(references) == 1 and finding != "implausible":
            z_score = round((response_s - references[0].mean_s) / references[0].sd_s, 2)
    return Swallow(
        id=swallow.id,
        frame=swallow.frame,
        ramus_frame=swallow.ramus.frame,
        hyoid_frame=swallow.hyoid.frame,
        ramus_s=ramus_s,
        hyoid_s=hyoid_s,
        response_time_s=response_s,
        time_resolution_s=resolution_s or None,
        ramus_state=swallow.ramus.state,
        hyoid_state=swallow.hyoid.state,
        reasons=_doubts(swallow) + untimed,
        confidence=swallow.confidence,
        consistency=swallow.consistency,
        volume_ml=swallow.volume_ml,
        finding=finding,
        z_score=z_score,
    )


def _frozen(swallow: SwallowMarks, marks: VfssMarks) -> list[Reason]:
    """Nothing tells a paused playback from a held last image, so no time is taken off."""
    if swallow.ramus.frame is None or swallow.hyoid.frame is None:
        return []
    first, last = sorted((swallow.ramus.frame, swallow.hyoid.frame))
    seconds = marks.video.timeline.seconds
    for held, new in marks.freezes:
        between_s = seconds(min(new, last)) - seconds(max(held, first))
        if between_s > FROZEN_PICTURES * (marks.time_resolution_s or 0):
            message = (
                f"The picture freezes between the two marks, from frame {held} for "
                f"{seconds(new) - seconds(held):.1f} s, as a paused playback does. The time "
                "between them may not be the patient's, so none is given. Send a recording "
                "that runs through."
            )
            return [Reason(code="paused_between_marks", message=message)]
    return []


def _slowed(swallow: SwallowMarks, marks: VfssMarks, fps: float | None) -> list[Reason]:
    """A caller who states the file's own rate vouches for it, as for a swallow that was held."""
    seconds = marks.video.timeline.seconds
    for first, last in marks.slow_spans:
        rate = (last - first) / (seconds(last) - seconds(first))
        if first <= swallow.frame <= last and not math.isclose(fps or 0, rate, rel_tol=0.1):
            message = (
                "The swallow lasts several times as long as usual, as in slow motion, so no time "
                "is given. Send the recording at normal speed. If this is its true speed, send it "
                f"again with the frame rate {rate:.3g}."
            )
            return [Reason(code="slow_motion", message=message)]
    return []


def _doubts(swallow: SwallowMarks) -> list[Reason]:
    reasons = [
        Reason(code=f"{name}_{mark.unseen}", message=UNSEEN[mark.unseen].format(event=EVENTS[name]))
        for name, mark in (("ramus", swallow.ramus), ("hyoid", swallow.hyoid))
        if mark.unseen
    ]
    if swallow.rival_frame is not None and swallow.ramus.state == "proposed":
        message = (
            f"Barium seems to pass the ramus again at frame {swallow.rival_frame}. The first "
            "crossing is marked; move the mark if that one belongs to an earlier trial."
        )
        reasons.append(Reason(code="ramus_crossed_twice", message=message))
    return reasons


def _cautions(marks: VfssMarks) -> list[Reason]:
    reasons = []
    timeline = marks.video.timeline
    marked = [s.ramus.frame for s in marks.swallows if s.ramus.frame is not None]
    unanswered = [
        f"{timeline.seconds(frame):.1f} s"
        for frame in marks.unanswered_frames
        if all(abs(timeline.seconds(frame) - timeline.seconds(other)) > 1 for other in marked)
    ]
    if unanswered:
        message = (
            f"Barium seems to pass the ramus at {', '.join(unanswered)}, and no swallow was found "
            "after it. Look there by hand."
        )
        reasons.append(Reason(code="bolus_without_swallow", message=message))
    if marks.unread_s:
        seconds = sum(end - start for start, end in marks.unread_s)
        message = (
            f"For {seconds:.0f} s, listed in `unread_s`, no throat was seen from the side and no "
            "swallow was looked for. Look there by hand."
        )
        reasons.append(Reason(code="partly_unread", message=message))
    if marks.swallows and (marks.time_resolution_s or 0) > COARSE_S:
        message = (
            f"The study has a new picture only every {marks.time_resolution_s:.3f} s, so each "
            "time is uncertain by as much. Record at 30 pulses a second if you can."
        )
        reasons.append(Reason(code="coarse_timing", message=message))
    return reasons
