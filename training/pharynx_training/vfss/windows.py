"""The paper's windows: 20 frames at 15 a second, before, during and after the reflex."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from pharynx.analyses.vfss.config import Floats
from pharynx.analyses.vfss.views import Grey
from pharynx_training.vfss.cohort import Label, Recording
from pharynx_training.vfss.evaluation import interval

RATE, LENGTH, SHIFTS = 15, 20, 9
MARGIN = LENGTH + SHIFTS


@dataclass(frozen=True)
class Excerpt:
    """One swallow at 15 frames a second. The reflex is `pictures[MARGIN:end]`.

    `sources` is the video's frame for each picture. Its first or last is repeated where it ends.
    """

    recording: Recording
    label: Label
    pictures: Grey
    sources: list[int]
    end: int

    def window(self, first: int) -> Floats:
        return self.pictures[first : first + LENGTH].astype(np.float32) / np.float32(127.5) - 1


def window_starts(start: int, end: int) -> list[list[int]]:
    """For each of the three classes, the first frames of its nine windows."""
    centred = (start + end - LENGTH) // 2
    return [
        [start - LENGTH - shift for shift in range(SHIFTS)],
        [centred + shift - SHIFTS // 2 for shift in range(SHIFTS)],
        [end + shift for shift in range(SHIFTS)],
    ]


def cut_excerpts(recording: Recording, side: int, store: Path) -> list[Excerpt]:
    """The swallows with a positive interval. Their pictures are kept on disk, in `store`."""
    seconds = np.array(recording.seconds)
    planned = []
    for label in recording.labels:
        if reflex := interval(label):
            length = max(round((seconds[reflex.stop] - seconds[reflex.start]) * RATE), 1)
            ticks = seconds[reflex.start] + np.arange(-MARGIN, length + MARGIN) / RATE
            sources = (seconds.searchsorted(ticks + 0.002) - 1).clip(0)
            planned.append((label, sources, MARGIN + length))
    if not planned:
        return []
    wanted = np.concatenate([sources for _, sources, _ in planned])
    pictures = np.memmap(store, np.uint8, "w+", shape=(len(wanted), side, side))
    for number, (_, frame) in enumerate(recording.frames()):
        if (places := wanted == number).any():
            grey = frame.picture(side)
            pictures[places] = cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA)
    parts = np.split(pictures, np.cumsum([len(sources) for _, sources, _ in planned])[:-1])
    return [
        Excerpt(recording, label, part, sources.tolist(), end)
        for (label, sources, end), part in zip(planned, parts, strict=True)
    ]
