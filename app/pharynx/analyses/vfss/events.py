"""From the timer's probabilities to swallows and their two marks."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pharynx.analyses.vfss.pictures import resolution
from pharynx.analyses.vfss.recipe import (
    AT_HYOID,
    AT_RAMUS,
    BLOCK,
    PAST_RAMUS,
    SWALLOWING,
    Floats,
    Recipe,
)
from pharynx.analyses.vfss.scanning import Trace
from pharynx.analyses.vfss.schema import Mark, Unseen

# In pictures: how far a swallow's state may begin from its hyoid mark, or flicker off,
# and how long barium must wait to count as spilt.
SLACK, FLICKER, SPILL = 6, 3, 14
SHORTEST_SWALLOW_S, CLOSEST_SWALLOWS_S, LONGEST_DELAY_S = 0.15, 0.8, 15


@dataclass(frozen=True)
class Found:
    ramus: Mark
    hyoid: Mark
    first_frame: int
    confidence: float
    time_resolution_s: float


@dataclass(frozen=True)
class Events:
    swallows: list[Found]
    # Where barium passed the ramus and stayed, and no swallow came.
    unanswered_frames: list[int]


def find_events(trace: Trace, recipe: Recipe) -> Events:
    swallows, earliest, spills = [], 0, _spills(trace.chances)
    for start, end in _swallow_spans(trace, recipe):
        hyoid = _hyoid(trace.chances, start, earliest, recipe)
        ramus = _ramus(
            trace.chances, earliest, start if isinstance(hyoid, str) else hyoid, end, recipe
        )
        # A pool that has lain still for long looks like residue, and the timer forgets it.
        since = max(
            earliest, int(trace.seconds.searchsorted(trace.seconds[start] - LONGEST_DELAY_S))
        )
        own = [at for at in spills if since <= at < end]
        if own and (ramus == "too_little_barium" or (isinstance(ramus, int) and own[0] < ramus)):
            ramus = own[0]
        spills = [at for at in spills if at not in own]
        swallows.append(
            Found(
                ramus=_mark(trace, ramus),
                hyoid=_mark(trace, hyoid),
                first_frame=int(trace.frames[start]),
                confidence=float(trace.chances[start:end, SWALLOWING].max()),
                time_resolution_s=_resolution(trace, start, end, (ramus, hyoid)),
            )
        )
        earliest = end
    return Events(swallows, [trace.frames.item(at) for at in spills])


def _mark(trace: Trace, at: int | Unseen) -> Mark:
    return Mark(frame=None, unseen=at) if isinstance(at, str) else Mark(frame=trace.frames.item(at))


def _resolution(trace: Trace, start: int, end: int, marks: Iterable[int | Unseen]) -> float:
    """The swallow's own, or the gap before a mark if the picture froze there."""
    around = slice(max(start - 3 * SLACK, 0), end + SLACK)
    gaps = [trace.seconds[at] - trace.seconds[at - 1] for at in marks if isinstance(at, int)]
    usual = resolution(trace.seconds[around], trace.changes[around]) or 0
    return float(max([usual, *(gap for gap in gaps if gap > FLICKER * usual)]))


def _runs(chances: Floats, least: float = 0.5) -> list[tuple[int, int]]:
    edges = np.flatnonzero(np.diff(np.pad(chances > least, 1))).reshape(-1, 2)
    return [(int(start), int(end)) for start, end in edges]


def _swallow_spans(trace: Trace, recipe: Recipe) -> list[tuple[int, int]]:
    seconds, heat = trace.seconds, trace.chances[:, AT_HYOID]
    sure: list[tuple[int, int]] = []
    for start, end in _runs(trace.chances[:, SWALLOWING], recipe.swallow):
        # With no new jump of the hyoid, a waver belongs to the swallow before it.
        if (
            sure
            and seconds[start] - seconds[sure[-1][1]] < CLOSEST_SWALLOWS_S
            and heat[max(start - SLACK, sure[-1][1]) : start + 1].max() < recipe.mark
        ):
            start = sure.pop()[0]
        sure.append((start, end))
    spans = []
    for start, end in sure:
        if (
            end - start < 2
            or seconds[min(end, len(seconds) - 1)] - seconds[start] < SHORTEST_SWALLOW_S
            or trace.confidence[max(start - BLOCK, 0) : end + BLOCK].max() < recipe.lateral_view
        ):
            continue
        # In drinking from a cup, the next swallow begins before the last has ended.
        for again, _ in _runs(heat[: max(end - FLICKER, 0)]):
            if seconds[again] - seconds[start] >= CLOSEST_SWALLOWS_S:
                spans.append((start, again))
                start = again
        spans.append((start, end))
    return spans


def _centre(heat: Floats, peak: int) -> int:
    near = np.arange(max(peak - 2, 0), min(peak + 3, len(heat)))
    return round(float(np.average(near, weights=heat[near] ** 2 + 1e-12)))


def _hyoid(chances: Floats, start: int, earliest: int, recipe: Recipe) -> int | Unseen:
    heat, low = chances[:, AT_HYOID], max(start - SLACK, earliest)
    peak = low + int(heat[low : start + FLICKER].argmax())
    unsure = np.flatnonzero(chances[low:start, SWALLOWING] < 0.5)
    rise = low + int(unsure[-1]) + 1 if len(unsure) else low
    at = _centre(heat, peak) if heat[peak] >= recipe.mark else rise
    # A movement can be seen to begin only after a picture without it.
    return at or "starts_late"


def _ramus(chances: Floats, earliest: int, hyoid: int, end: int, recipe: Recipe) -> int | Unseen:
    """The crossing from which barium stays past the ramus until the swallow."""
    heat, past = chances[:, AT_RAMUS], chances[:, PAST_RAMUS]
    last = min(hyoid + 3 * SLACK, end)
    places = np.arange(earliest, last)
    totals = np.append(0, past.cumsum(dtype=float))
    until = np.maximum(places + 1, hyoid + 1)
    stays = (totals[until] - totals[places]) / (until - places)
    since = np.maximum(places - SPILL, earliest)
    was_clear = 1 - (totals[places] - totals[since]) / np.maximum(places - since, 1)
    scores = heat[places] * np.minimum(2.5 * stays, 1) * np.minimum(1.5 * was_clear, 1)
    if scores.max() >= recipe.mark:
        return _centre(heat, int(places[scores.argmax()])) or "starts_late"
    if earliest == 0 and past[:SLACK].mean() > 0.3 and stays[0] > 0.5:
        return "starts_late"
    return "too_little_barium"


def _spills(chances: Floats) -> list[int]:
    """Crossings after which barium surely stays, with no swallow, for as far as the timer sees."""
    heat, spills = chances[:, AT_RAMUS], []
    for start, end in _runs(heat):
        after = chances[end : end + SPILL]
        if len(after) == SPILL and after[:, PAST_RAMUS].mean() > 0.95 > after[:, SWALLOWING].max():
            spills.append(_centre(heat, start + int(heat[start:end].argmax())))
    return [at for at in spills if at]
