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
    head_grid,
    levels,
)

# A fresh search runs after this many looks, and whenever the last pose has become doubtful.
SEARCH_EVERY, DOUBTFUL = 16, 0.9
# In units. Smaller changes are the locator's own noise, and are averaged.
MOVED = 18
SECOND_LOOKS = (12, 0.15 + 0.15j), (-12, -0.15 + 0.15j), (12j, -0.15 - 0.15j), (-12j, 0.15 - 0.15j)


@dataclass(frozen=True)
class Sighting:
    """`pose` is in the picture once it is mirrored to face right and barium is dark."""

    mirrored: bool
    inverted: bool
    pose: Pose
    confidence: float

    def view(self, grey: Grey, grid: Grid) -> Grey:
        view = grid.sample(np.asarray(cv2.flip(grey, 1), np.uint8) if self.mirrored else grey)
        return ~view if self.inverted else view


class Tracker:
    """Follows one take."""

    def __init__(self, run: Run, least_confidence: float) -> None:
        self._run, self._least = run, least_confidence
        self._last: Sighting | None = None
        self._looks = 0

    def follow(self, grey: Grey) -> Sighting | None:
        """None until a throat has been seen. One that is hidden for a while keeps its place."""
        last = self._last
        best = last and self._look_closely(grey, last)
        if not best or best.confidence < DOUBTFUL or self._looks % SEARCH_EVERY == 0:
            found = self._search(grey, closer=False)
            if found.confidence < DOUBTFUL and self._looks % SEARCH_EVERY == 0:
                found = max(found, self._search(grey, closer=True), key=lambda s: s.confidence)
            if not best or found.confidence > best.confidence + 0.05:
                best = found
        self._looks += 1
        if best.confidence < self._least:
            return last and replace(last, confidence=best.confidence)
        self._last = _steadied(last, best)
        return self._last

    def _search(self, grey: Grey, closer: bool) -> Sighting:
        rough = []
        for mirrored in False, True:
            grids = _search_grids(grey[:, ::-1] if mirrored else grey)
            for grid, inverted in product(grids[1:] if closer else grids[:1], (False, True)):
                rough.append(self._look(grey, Sighting(mirrored, inverted, Pose(0, 1), 0), grid))
        likeliest = sorted(rough, key=lambda sighting: -sighting.confidence)[:2]
        close = (self._look_closely(grey, sighting) for sighting in likeliest)
        best = self._look_closely(grey, max(close, key=lambda sighting: sighting.confidence))
        return self._verified(grey, best) if best.confidence >= self._least else best

    def _verified(self, grey: Grey, found: Sighting) -> Sighting:
        """A search finds a likeness in anything. Only a head is found again from other angles."""
        again = [
            self._look_closely(grey, replace(found, pose=found.pose.nudged(*nudge)))
            for nudge in SECOND_LOOKS
        ]
        agreed = [s.confidence * (found.pose.distance(s.pose) < MOVED) for s in (found, *again)]
        return replace(found, confidence=min(found.confidence, float(np.mean(agreed))))

    def _look_closely(self, grey: Grey, near: Sighting) -> Sighting:
        return self._look(grey, near, head_grid(near.pose))

    def _look(self, grey: Grey, way: Sighting, grid: Grid) -> Sighting:
        view = way.view(grey, grid)
        cells = self._run(LOCATOR, levels(view)[view][None, None])[0][0].astype(float)
        chances = 0.5 + 0.5 * np.tanh(cells[0] / 2)
        rows, columns = np.indices(chances.shape)
        places = columns + 1j * rows
        near_peak = abs(places - places.flat[chances.argmax()]) < 1.5
        weights = (chances**2 + 1e-12) * near_peak
        cell = np.average(places + cells[1] + 1j * cells[2], weights=weights)
        pixel = (cell + 0.5 + 0.5j) * LOCATOR_STRIDE - (0.5 + 0.5j)
        forward = cmath.exp(np.average(cells[3] + 1j * cells[4], weights=weights))
        pose = Pose(
            complex(grid.corner + grid.step * pixel), grid.step * forward / LOCATOR_UNITS_PER_PX
        )
        return replace(way, pose=pose, confidence=float(chances.max()))


def _steadied(last: Sighting | None, now: Sighting) -> Sighting:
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
