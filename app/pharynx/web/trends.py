"""One patient's measures over time, laid out for a chart."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS
from pharynx.exports.sections.sound import any_proposed
from pharynx.exports.sections.vfss import is_proposed
from pharynx.exports.wording import (
    CONSISTENCIES,
    MAIN_VOICE_MEASURES,
    MEASURES,
    SCALES,
    SCORES,
    Measure,
)
from pharynx.records import SIGNED, Record


class Reading(NamedTuple):
    measure: Measure
    value: float | None
    proposed: bool


@dataclass(frozen=True)
class Point:
    record: Record
    value: float
    proposed: bool

    @property
    def taken_at(self) -> datetime:
        received = self.record.created_at.astimezone()
        return datetime.combine(self.record.examined_on, received.timetz())


@dataclass(frozen=True)
class Trend:
    measure: Measure
    points: list[Point]

    def places(self) -> list[tuple[float, float]]:
        """From 0 to 1, rightwards in time and upwards in value."""
        times = [point.taken_at.timestamp() for point in self.points]
        values = [point.value for point in self.points]
        # From zero, so that a small change does not look like a large one.
        low, high = min(0, *values), max(0, *values)
        return [
            (_share(time, min(times), max(times)), _share(value, low, high))
            for time, value in zip(times, values, strict=True)
        ]


def _share(value: float, low: float, high: float) -> float:
    return (value - low) / (high - low) if high > low else 0.5


def _score(record: Record, name: str, value: float, proposed: bool, of: str = "") -> Reading:
    """Scores from two models do not compare, so each model gets a chart of its own."""
    model = next(model for model in record.models if model.name == record.kind)
    label = f"{of or SCORES[name]} (model {model.version}{', unproven' * model.unproven})"
    return Reading(Measure(label), value, proposed)


def _cephalogram(record: Record, result: Any) -> Iterator[Reading]:
    proposed = any(result.landmarks[name].state == "proposed" for name in RATIO_LANDMARKS)
    yield Reading(MEASURES["an_ratio"], result.an_ratio, proposed)
    if result.scale:
        # Millimetres of different magnification do not compare, so each scale is followed apart.
        source, magnification = SCALES[result.scale.source]
        for name in "adenoid_depth_mm", "nasopharynx_depth_mm":
            label = f"{MEASURES[name].label}, scale {source}. {magnification}"
            yield Reading(replace(MEASURES[name], label=label), getattr(result, name), proposed)


def _vfss(record: Record, result: Any) -> Iterator[Reading]:
    """A thick bolus is slower than a thin one, so each consistency is followed apart."""
    timed = [swallow for swallow in result.swallows if swallow.response_time_s is not None]
    for consistency in dict.fromkeys(swallow.consistency for swallow in timed):
        alike = [swallow for swallow in timed if swallow.consistency == consistency]
        label = f"Longest response time: {CONSISTENCIES.get(consistency, 'bolus not given')}"
        yield Reading(
            replace(MEASURES["response_time_s"], label=label),
            max(swallow.response_time_s for swallow in alike),
            any(map(is_proposed, alike)),
        )


def _phonation(record: Record, result: Any) -> Iterator[Reading]:
    proposed = any_proposed(result.clips)
    apart = "" if result.conditions["vowel"] == "i" else ", not on “ee”"
    for name in MAIN_VOICE_MEASURES:
        measure = replace(MEASURES[name], label=MEASURES[name].label + apart)
        yield Reading(measure, getattr(result.features, name), proposed)
    if result.aspiration_risk:
        yield _score(record, "aspiration_risk", result.aspiration_risk.score, proposed)


def _swallow_sound(record: Record, result: Any) -> Iterator[Reading]:
    proposed = any_proposed(result.swallows)
    for name in "count", "mean_spacing_s":
        yield Reading(MEASURES[name], getattr(result, name), proposed)
    if result.dysphagia:
        abnormal = 1 - result.dysphagia.probabilities["normal"]
        yield _score(record, "dysphagia", abnormal, proposed, "Probability of dysphagia")


def _photos(record: Record, result: Any) -> Iterator[Reading]:
    if result.hypertension:
        proposed = any(photo.scored and photo.state == "proposed" for photo in result.images)
        yield _score(record, "hypertension", result.hypertension.score, proposed)


READINGS: dict[str, Callable[[Record, Any], Iterator[Reading]]] = {
    "cephalogram": _cephalogram,
    "vfss": _vfss,
    "phonation": _phonation,
    "swallow-sound": _swallow_sound,
    "pharyngeal-images": _photos,
}


def _one_per_examination(records: Sequence[Record]) -> Iterable[Record]:
    """The signed analysis counts, or else a reviewed one, or else the newest."""

    def rank(record: Record) -> tuple[bool, bool, bool, datetime]:
        reviewed = record.machine is not None and record.machine.result != record.result
        return record.review_status in SIGNED, record.status == "done", reviewed, record.created_at

    ranked = sorted((record for record in records if not record.withdrawn), key=rank)
    return {record.original_id or record.id: record for record in ranked}.values()


def trends_of(records: Sequence[Record]) -> dict[str, list[Trend]]:
    """By kind of analysis."""
    series: dict[str, dict[Measure, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for record in _one_per_examination(records):
        readings = READINGS[record.kind](record, record.result) if record.status == "done" else ()
        for measure, value, proposed in readings:
            if value is not None:
                series[record.kind][measure].append(Point(record, value, proposed))
    return {
        kind: [Trend(of, sorted(points, key=lambda p: p.taken_at)) for of, points in found.items()]
        for kind in READINGS
        if (found := series.get(kind))
    }
