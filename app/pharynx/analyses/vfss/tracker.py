"""Finds the throat in a picture, whichever way the patient faces and the greys run."""

import cmath
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from pharynx.analyses.vfss.config import LOCATOR, Run
from pharynx.analyses.vfss.views import (
    LOCATOR_SIDE,
    LOCATOR_STRIDE,
    LOCATOR_UNITS_PER_PX,
    Grey,
    Grid,
    Pose,
    equalisation_lut,
    head_grid,
)

# A fresh search runs after this many calls, and whenever the last pose has become doubtful.
SEARCH_EVERY, SEARCH_BELOW = 16, 0.9
# In units. Smaller changes are the locator's own noise, and are averaged.
MOVED = 18
TTA_OFFSETS = (12, 0.15 + 0.15j), (-12, -0.15 + 0.15j), (12j, -0.15 - 0.15j), (-12j, 0.15 - 0.15j)


@dataclass(frozen=True)
class Detection:
    """`pose` is in the picture once it is mirrored to face right and barium is dark."""

    mirrored: bool
    inverted: bool
    pose: Pose
    confidence: float

    def view(self, grey: Grey, grid: Grid) -> Grey:
        view = grid.sample(np.asarray(cv2.flip(grey, 1), np.uint8) if self.mirrored else grey)
        return ~view if self.inverted else view


class Tracker:
    """Tracks the throat through one segment."""

    def __init__(self, run: Run, min_confidence: float) -> None:
        self._run, self._min_confidence = run, min_confidence
        self._last: Detection | None = None
        self._calls = 0

    def follow(self, grey: Grey) -> Detection | None:
        """None until a throat has been seen. One that is hidden for a while keeps its place."""
        last = self._last
        best = last and self._refine(grey, last)
        if not best or best.confidence < SEARCH_BELOW or self._calls % SEARCH_EVERY == 0:
            found = self._search(grey, closer=False)
            if found.confidence < SEARCH_BELOW and self._calls % SEARCH_EVERY == 0:
                found = max(found, self._search(grey, closer=True), key=lambda s: s.confidence)
            if not best or found.confidence > best.confidence + 0.05:
                best = found
        self._calls += 1
        if best.confidence < self._min_confidence:
            return last and replace(last, confidence=best.confidence)
        self._last = _smoothed(last, best)
        return self._last

    def _search(self, grey: Grey, closer: bool) -> Detection:
        rough = []
        for mirrored in False, True:
            grids = _search_grids(grey[:, ::-1] if mirrored else grey)
            for grid, inverted in product(grids[1:] if closer else grids[:1], (False, True)):
                rough.append(self._detect(grey, Detection(mirrored, inverted, Pose(0, 1), 0), grid))
        likeliest = sorted(rough, key=lambda detection: -detection.confidence)[:2]
        close = (self._refine(grey, detection) for detection in likeliest)
        best = self._refine(grey, max(close, key=lambda detection: detection.confidence))
        return self._verified(grey, best) if best.confidence >= self._min_confidence else best

    def _verified(self, grey: Grey, found: Detection) -> Detection:
        """A search finds a likeness in anything. Only a head is found again from other angles."""
        again = [
            self._refine(grey, replace(found, pose=found.pose.perturbed(*offset)))
            for offset in TTA_OFFSETS
        ]
        agreed = [
            s.confidence if found.pose.distance(s.pose) < MOVED else 0 for s in (found, *again)
        ]
        return replace(found, confidence=min(found.confidence, float(np.mean(agreed))))

    def _refine(self, grey: Grey, near: Detection) -> Detection:
        return self._detect(grey, near, head_grid(near.pose))

    def _detect(self, grey: Grey, way: Detection, grid: Grid) -> Detection:
        view = way.view(grey, grid)
        cells = self._run(LOCATOR, equalisation_lut(view)[view][None, None])[0][0].astype(float)
        probs = 0.5 + 0.5 * np.tanh(cells[0] / 2)
        rows, columns = np.indices(probs.shape)
        places = columns + 1j * rows
        near_peak = abs(places - places.flat[probs.argmax()]) < 1.5
        weights = (probs**2 + 1e-12) * near_peak
        cell = np.average(places + cells[1] + 1j * cells[2], weights=weights)
        pixel = (cell + 0.5 + 0.5j) * LOCATOR_STRIDE - (0.5 + 0.5j)
        forward = cmath.exp(np.average(cells[3] + 1j * cells[4], weights=weights))
        pose = Pose(
            complex(grid.corner + grid.step * pixel), grid.step * forward / LOCATOR_UNITS_PER_PX
        )
        return replace(way, pose=pose, confidence=float(probs.max()))


def _smoothed(last: Detection | None, now: Detection) -> Detection:
    same_way = last and (last.mirrored, last.inverted) == (now.mirrored, now.inverted)
    if not last or not same_way or last.pose.distance(now.pose) > MOVED:
        return now
    origin = (last.pose.origin + now.pose.origin) / 2
    return replace(now, pose=Pose(origin, 0.7 * last.pose.forward + 0.3 * now.pose.forward))


def _search_grids(grey: Grey) -> list[Grid]:
    """The picture without its blank borders, then parts of it, for a head among panels."""
    spans = []
    for axis in 0, 1:
        spread = grey[::2, ::2].std(axis)
        used = 2 * np.flatnonzero(spread >= 0.12 * spread.max())
        spans.append((float(used[0] + used[-1]) / 2, float(used[-1] - used[0] + 2)))
    (x, width), (y, height) = spans
    whole = max(width, height)
    part = min(width, height, 0.6 * whole)
    corner = complex(width - part, height - part) / 2
    views = [(0j, whole), (0j, part)]
    views += [(sign * at, part) for sign in (-1, 1) for at in (corner, corner.conjugate())]
    return [
        Grid.around(complex(x, y) + at, side / LOCATOR_SIDE, LOCATOR_SIDE, LOCATOR_SIDE)
        for at, side in views
    ]
