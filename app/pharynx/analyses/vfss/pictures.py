"""From stored frames to takes: unbroken runs of distinct X-ray pictures."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat

import cv2
import numpy as np

from pharynx.analyses.vfss.recipe import Floats
from pharynx.analyses.vfss.views import Grey
from pharynx.media.video_frame import Frame

WORKING_SIDE = 200
THUMBNAIL_SIDE = 48
# A repeat differs from the frame before by compression alone: by next to nothing in grey levels,
# or by far less than the frames on both sides of it do.
FROZEN, REPEAT_SHARE, NEIGHBOURS = 0.04, 0.25, 7
# A new take begins after a pause, or where a picture correlates this little with the one before.
PAUSE_S, SLIGHT, SAME_SHADES, SAME_EDGES = 1.0, 2, 0.9, 0.3


@dataclass(frozen=True)
class Picture:
    """`frame` is the first that shows it. `change` is from the picture before, in grey levels."""

    frame: int
    seconds: float
    grey: Grey
    change: float
    take: int


@dataclass(frozen=True)
class _Seen:
    frame: int
    seconds: float
    grey: Grey
    change: float
    is_cut: bool


class Pictures:
    """Iterates once over a video's distinct pictures, and keeps the time of every frame."""

    def __init__(self, frames: Iterable[tuple[float, Frame]]) -> None:
        self._frames = frames
        self.frame_seconds = array("d")
        self.has_own_timing = True
        self.size = 0, 0
        self.progress = 0.0

    def __iter__(self) -> Iterator[Picture]:
        take, last_s = -1, -np.inf
        for seen in _without_repeats(self._compared()):
            if begins := seen.is_cut or seen.seconds - last_s > PAUSE_S:
                take += 1
            last_s = seen.seconds
            yield Picture(seen.frame, seen.seconds, seen.grey, 0 if begins else seen.change, take)

    def _compared(self) -> Iterator[_Seen]:
        before, shape = np.zeros(0, np.float32), (0, 0)
        for number, (seconds, frame) in enumerate(self._frames):
            self.frame_seconds.append(seconds)
            self.progress = frame.progress
            if not number:
                height, width = frame.picture().shape
                self.size, self.has_own_timing = (width, height), frame.seconds is not None
            grey = frame.picture(WORKING_SIDE)
            thumbnail = _thumbnail(grey)
            change, is_cut = _compare(thumbnail, before) if grey.shape == shape else (255.0, True)
            before, shape = thumbnail, grey.shape
            yield _Seen(number, seconds, grey, change, is_cut)


def _thumbnail(grey: Grey) -> Floats:
    small: cv2.typing.MatLike = grey
    while min(small.shape) >= 2 * THUMBNAIL_SIDE:
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2))
    values = small.astype(np.float32)
    values -= values.mean()
    return values


def _compare(now: Floats, before: Floats) -> tuple[float, bool]:
    """The root mean square of the change, and whether it is a cut to another scene."""
    difference = now - before
    change = float(np.sqrt(np.vdot(difference, difference) / now.size))
    if change < SLIGHT or _correlation(now, before) > SAME_SHADES:
        return change, False
    # A new exposure, or a panel laid over the picture, leaves most of the edges where they were.
    return change, _correlation(_edges(now), _edges(before)) < SAME_EDGES


def _correlation(one: Floats, other: Floats) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + 1))


def _edges(thumbnail: Floats) -> Floats:
    return np.asarray(np.tanh((thumbnail - cv2.blur(thumbnail, (7, 7))) / 4), np.float32)


def _without_repeats(frames: Iterator[_Seen]) -> Iterator[_Seen]:
    behind = deque([0.0], NEIGHBOURS)
    ahead: deque[_Seen | None] = deque(islice(frames, NEIGHBOURS))
    for coming in chain(frames, repeat(None, len(ahead))):
        seen = ahead.popleft()
        assert seen
        ahead.append(coming)
        sides = [max(behind), max((later.change for later in ahead if later), default=0)]
        # At either end of the file there is only one side to compare with.
        at_an_end = seen.frame < 2 or ahead[0] is None
        if seen.change > max(FROZEN, REPEAT_SHARE * (0 if at_an_end else min(sides))):
            yield seen
        behind.append(0 if seen.is_cut else seen.change)


def resolution(seconds: Floats, changes: Floats) -> float | None:
    """The usual time between pictures while something moves.

    Still stretches count for little, as compression leaves them with few distinct pictures.
    """
    gaps, weights = np.diff(seconds), changes[1:].astype(float)
    if not weights.any():
        return None
    weights = np.minimum(weights, np.percentile(weights[weights > 0], 95)) ** 2
    order = gaps.argsort()
    usual = gaps[order][weights[order].cumsum().searchsorted(weights.sum() / 2)]
    # The mean takes in uneven cadences, such as 12.5 pulses a second in 30 frames.
    alike = (gaps > 0.6 * usual) & (gaps < 1.6 * usual)
    return float(np.average(gaps[alike], weights=weights[alike]))
