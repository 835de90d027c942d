"""Each kind's measurements and findings. `population_rate` is no finding, so it is left out."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS
from pharynx.analyses.cephalogram.schema import CephalogramResult
from pharynx.analyses.pharyngeal_images.schema import PhotosResult
from pharynx.analyses.phonation.schema import FEATURES as VOICE_FEATURES
from pharynx.analyses.phonation.schema import PhonationResult
from pharynx.analyses.swallow_sound.schema import SwallowSoundResult
from pharynx.analyses.vfss.schema import Swallow, VfssResult
from pharynx.exports import wording
from pharynx.exports.coded import codes
from pharynx.exports.coded.items import Finding, Group, Limit, Measurement, Missing
from pharynx.exports.sections.cephalogram import scale_notes
from pharynx.exports.sections.sound import any_proposed
from pharynx.exports.sections.vfss import GROUPS, is_proposed

WHOLE = "whole"
COUNTS = "count", "photos", "accepted_photos"
UNMEASURED = Missing(codes.NOT_MEASURABLE, codes.NOT_MEASURABLE.definition)
NO_SCALE = Missing(codes.NOT_MEASURABLE, "The film has no plausible scale. The ratio needs none.")
ONE_SWALLOW = Missing(codes.NOT_APPLICABLE, "Only one swallow is marked.")
IRREGULAR = Missing(codes.NOT_MEASURABLE, "The voice has too few regular cycles for it.")
NO_FINDING = {
    "needs_review": codes.NEEDS_REVIEW,
    "no_reference": codes.NOT_APPLICABLE,
    "not_measurable": codes.NOT_MEASURABLE,
    "implausible": codes.NOT_MEASURABLE,
}


def measurement(
    name: str, value: float | None, missing: Missing = UNMEASURED, like: str | None = None
) -> Measurement:
    """In the unit that reports show for `name`, or for the measure that it is `like`."""
    code = codes.MEASURES[name]
    if name in COUNTS:
        return Measurement(code, codes.COUNT, missing if value is None else value)
    shown = wording.MEASURES[like or name]
    # Six digits drop the noise of the scaling, and fit a DICOM decimal string.
    scaled = missing if value is None else float(f"{value * shown.factor:.6g}")
    return Measurement(code, codes.UNITS[shown.unit], scaled)


def finding(kind: str, name: str) -> Finding:
    if name in NO_FINDING:
        missing = Missing(NO_FINDING[name], wording.FINDINGS[kind][name].sentence)
        return Finding(codes.QUESTIONS[kind], missing)
    return Finding(codes.QUESTIONS[kind], codes.ANSWERS[kind][name])


def _cephalogram(result: CephalogramResult) -> list[Group]:
    four = (result.landmarks[name] for name in RATIO_LANDMARKS if name in result.landmarks)
    ends = zip(("an_ratio_low", "an_ratio_high"), result.an_ratio_interval or (), strict=False)
    youngest, oldest = result.cut_off.ages
    ratio = replace(
        measurement("an_ratio", result.an_ratio),
        limits=(Limit(result.cut_off.an_ratio, f"children aged {youngest} to {oldest}"),),
        details=tuple(measurement(name, end, like="an_ratio") for name, end in ends),
    )
    measurements = [ratio]
    for depth in "adenoid_depth", "nasopharynx_depth":
        pixels, millimetres = getattr(result, depth), getattr(result, f"{depth}_mm")
        missing = UNMEASURED if pixels is None else NO_SCALE
        measurements.append(measurement(f"{depth}_mm", millimetres, missing))
        if pixels is not None and millimetres is None:
            measurements.append(measurement(depth, pixels))
    findings = [finding("cephalogram", result.finding)] if result.finding else []
    proposed = any(point.state == "proposed" for point in four)
    return [Group(WHOLE, "", measurements, findings, proposed, scale_notes(result))]


def _vfss(result: VfssResult) -> list[Group]:
    limits = tuple(Limit(known.upper_limit_s, GROUPS[known.group]) for known in result.references)
    times = [s.response_time_s for s in result.swallows if s.response_time_s is not None]
    longest = measurement("longest_response_s", max(times, default=None), like="response_time_s")
    return [
        Group(
            WHOLE,
            "",
            [replace(longest, limits=limits), measurement("count", len(result.swallows) or None)],
            proposed=any(map(is_proposed, result.swallows)),
        ),
        *(_filmed_swallow(n, swallow, limits) for n, swallow in enumerate(result.swallows, 1)),
    ]


def _filmed_swallow(number: int, swallow: Swallow, limits: tuple[Limit, ...]) -> Group:
    doubts = [wording.plain(reason.message) for reason in swallow.reasons]
    unseen = Missing(codes.NOT_MEASURABLE, " ".join(doubts)) if doubts else UNMEASURED
    details: list[Measurement | Finding] = [
        measurement("ramus_s", swallow.ramus_s, unseen),
        measurement("hyoid_s", swallow.hyoid_s, unseen),
        measurement("time_resolution_s", swallow.time_resolution_s),
    ]
    if swallow.volume_ml:
        details.append(measurement("volume_ml", swallow.volume_ml))
    if swallow.consistency:
        details.append(Finding(codes.CONSISTENCY, codes.CONSISTENCIES[swallow.consistency]))
    time = measurement("response_time_s", swallow.response_time_s, unseen)
    return Group(
        f"swallow-{swallow.id}",
        f"Swallow {number}",
        [replace(time, limits=limits, details=tuple(details))],
        [finding("vfss", swallow.finding)],
        is_proposed(swallow),
        doubts,
    )


def _swallow_sound(result: SwallowSoundResult) -> list[Group]:
    whole = [
        measurement("count", result.count),
        measurement("mean_spacing_s", result.mean_spacing_s, ONE_SWALLOW),
    ]
    groups = [Group(WHOLE, "", whole, proposed=any_proposed(result.swallows))]
    for number, swallow in enumerate(result.swallows, 1):
        details = (
            measurement("start_s", swallow.start_s),
            measurement("peak_s", swallow.peak_s),
            measurement(
                "spectrum_median_hz", getattr(swallow.features, "spectrum_median_hz", None)
            ),
        )
        sound = replace(measurement("duration_s", swallow.end_s - swallow.start_s), details=details)
        proposed = swallow.state == "proposed"
        groups.append(Group(f"swallow-{number}", f"Swallow {number}", [sound], proposed=proposed))
    return groups


def _phonation(result: PhonationResult) -> list[Group]:
    names = dict.fromkeys((*wording.MAIN_VOICE_MEASURES, *VOICE_FEATURES))
    voice = [measurement(name, getattr(result.features, name, None), IRREGULAR) for name in names]
    return [Group(WHOLE, "", voice, proposed=any_proposed(result.clips))]


def _photos(result: PhotosResult) -> list[Group]:
    counts = [
        measurement("accepted_photos", sum(photo.accepted for photo in result.images)),
        measurement("photos", len(result.images)),
    ]
    return [Group(WHOLE, "", counts, proposed=any(p.state == "proposed" for p in result.images))]


GROUPS_OF: dict[str, Callable[[Any], list[Group]]] = {
    "cephalogram": _cephalogram,
    "vfss": _vfss,
    "swallow-sound": _swallow_sound,
    "phonation": _phonation,
    "pharyngeal-images": _photos,
}


def unmeasured(kind: str, missing: Missing, proposed: bool) -> Group:
    """The main values of a record that has none."""
    names = {
        "cephalogram": ("an_ratio",),
        "vfss": ("longest_response_s", "count"),
        "swallow-sound": ("count",),
        "phonation": wording.MAIN_VOICE_MEASURES,
        "pharyngeal-images": ("accepted_photos",),
    }[kind]
    like = "response_time_s" if kind == "vfss" else None
    findings = [Finding(codes.QUESTIONS[kind], missing)] if kind == "cephalogram" else []
    absent = [measurement(name, None, missing, like) for name in names]
    return Group(WHOLE, "", absent, findings, proposed)
