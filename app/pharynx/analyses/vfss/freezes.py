"""Where the picture stands still while the file's time runs on, as in a paused playback.

A patient who keeps still is no freeze: the X-ray's noise goes on changing.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from pharynx.analyses.runs import runs
from pharynx.analyses.vfss.config import Floats

# In seconds and in pulses. A recorder that loses one pulse has not paused.
SHORTEST_S, MIN_PULSES = 0.15, 2.5
# In grey levels: what counts as no change, and the least change of a live picture.
UNCHANGED, LIVE = 0.04, 0.15
# As shares of the live change: an encoder goes on refining a frozen picture, and then leaves it.
REFINING, HELD = 0.3, 0.15
# In frames.
AROUND, EDGE = 30, 15
# Across a gap in the timestamps, a patient who moved on has changed this many times as much.
MOVED_ON = 1.5


def frozen_spans(seconds: Floats, changes: Floats, pulse_s: float) -> list[tuple[int, int]]:
    """Of each freeze, the place of the frame that is held and of the next new one.

    `changes` has each frame's change from the one before.
    """
    live, spans = _live_change(changes), []
    for start, end in runs(changes <= np.maximum(REFINING * live, UNCHANGED)):
        if not start or end == len(changes):
            continue
        is_held = (changes[start:end] <= np.maximum(HELD * live[start:end], UNCHANGED)).any()
        # Strong compression stills a quiet stretch too, but there the change dies away.
        edges = changes[max(start - EDGE, 0) : start].max(), changes[end : end + EDGE].max()
        if is_held and min(edges) >= LIVE and _is_long(seconds[end] - seconds[start - 1], pulse_s):
            spans.append((start - 1, end))
    return spans


def unstored_pauses(seconds: Floats, changes: Floats, places: Iterable[int]) -> Iterator[int]:
    """Of the frames at `places`, those that resume after a gap just where the picture stopped.

    A screen recorder stores no repeated frame.
    """
    for at in places:
        sides = seconds[max(at - EDGE, 0) : at], seconds[at : at + EDGE]
        steps = (float(np.median(np.diff(side))) for side in sides if len(side) > 1)
        usual_s = max(steps, default=np.inf)
        beside = max(changes[at - 1], *changes[at + 1 : at + 2], UNCHANGED)
        if _is_long(seconds[at] - seconds[at - 1], usual_s) and changes[at] < MOVED_ON * beside:
            yield at


def _live_change(changes: Floats) -> Floats:
    """For each frame, the usual change among the nearest frames that have any."""
    moving = np.flatnonzero(changes > UNCHANGED)
    if not len(moving):
        return changes
    places = range(0, len(moving), EDGE)
    usual = [np.percentile(changes[moving[max(at - AROUND, 0) : at + AROUND]], 60) for at in places]
    return np.asarray(np.interp(np.arange(len(changes)), moving[places], usual))


def _is_long(span_s: float, pulse_s: float) -> bool:
    return bool(span_s > max(SHORTEST_S, MIN_PULSES * pulse_s))
