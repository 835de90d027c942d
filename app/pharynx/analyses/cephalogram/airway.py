"""Proposes the airway's points from the edge of the air in the nasopharynx.

The wall and the soft palate are each traced as a smooth curve, by the forward-backward algorithm.
Lengths are in template units, about a millimetre. In the view, PNS is the origin, x runs back and
up, and y runs down and back, so that both curves cross each row once.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from pharynx.analyses.cephalogram.film import Film, Floats, Planes, apply, similarity
from pharynx.analyses.cephalogram.landmarks import AirwayPointName, LandmarkName

VIEW_DEGREES = 28  # of x, above PNS-Ba
PIXEL = 0.5
ROW_PIXELS = 4
COLUMNS = np.arange(-8, 36, PIXEL)
ROWS = np.arange(-8, 33, ROW_PIXELS * PIXEL)
SHIFTS = np.arange(-6, 7)  # the columns that a curve may move from one row to the next

EDGE_WEIGHT = 3.0
BEND_SD = 1.6  # of the change in shift

# McNamara measures on the front half of the soft palate, which is some 35 mm long.
UPPER_PALATE = 17.5
# Above this row lie the hard palate and the pterygoid plates.
PALATE_TOP = 5.0
MIN_GAP = 1.0

# Curves traced through noise reach a contrast of about 0.55, and real ones about 0.87.
MIN_CURVE_CONTRAST = 0.7
MIN_POINT_CONTRAST = 0.55
MAX_SPREAD = 2.0

# Each holds nine in ten of the design films' labels; see benchmarks/cephalogram_airway.py.
RADII: dict[AirwayPointName, float] = {"Ad1": 2.5, "Ad2": 4.5, "SP": 5.5, "PW": 5.5}


@dataclass(frozen=True)
class _Curve:
    """Closely spaced points, and whether an edge is seen at each."""

    points: Floats
    seen: NDArray[np.bool_]


def find_airway(
    film: Film, landmarks: Mapping[LandmarkName, Floats], px_per_unit: float
) -> dict[AirwayPointName, Floats]:
    """The points at which an edge is seen. It needs PNS and Ba, and for Ad2 also S."""
    if not landmarks.keys() >= {"PNS", "Ba"}:
        return {}
    back = landmarks["Ba"] - landmarks["PNS"]
    degrees = np.degrees(np.arctan2(back[1], back[0])) + VIEW_DEGREES
    to_film = similarity(px_per_unit, degrees, *landmarks["PNS"]) @ np.diag([1, -1, 1])
    in_view = dict(
        zip(landmarks, apply(np.linalg.inv(to_film), np.array([*landmarks.values()])), strict=True)
    )

    view = _view(film, to_film)
    if _is_covered(view):
        return {}
    edges = _edges(view)
    wall = _trace(edges, _wall_prior(in_view.get("Ad")))
    palate = _trace(-edges, _palate_prior())

    found: dict[AirwayPointName, Floats | None] = {"Ad1": _crossing(wall, in_view["Ba"])}
    if "S" in in_view:
        x, y = in_view["Ba"] - in_view["S"]
        found["Ad2"] = _crossing(wall, np.array([y, -x]))
    if gap := _narrowest(palate, wall):
        found["SP"], found["PW"] = gap
    on_film = {name: apply(to_film, point) for name, point in found.items() if point is not None}
    return {name: point for name, point in on_film.items() if film.holds(point)}


def _view(film: Film, to_film: Floats) -> Planes:
    """Its top lies one stretch of curve above the first row."""
    corner = similarity(PIXEL, 0, COLUMNS[0] - PIXEL / 2, ROWS[0] - ROW_PIXELS * PIXEL)
    return film.sample(to_film @ corner, (len(COLUMNS), len(ROWS) * ROW_PIXELS))[0]


def _is_covered(view: Planes) -> bool:
    """Whether 8 x 8 units of the airway are one grey. A mask's border would pass for the wall."""
    patch = np.ones((16, 16), np.uint8)
    ranges = cv2.morphologyEx(view, cv2.MORPH_GRADIENT, patch)
    return bool(ranges[16:-16, 24:-12].min() < 1)


def _edges(view: Planes) -> Floats:
    """By row, shift and column: how much brighter it is behind that stretch of a curve, -1 to 1.

    It is relative to the gradients nearby, and saturates, so that bone cannot outweigh the wall.
    """
    down, across = np.gradient(cv2.GaussianBlur(view, (0, 0), 1))
    steepness = np.sqrt(across**2 + down**2)
    usual = np.sqrt(np.median(steepness[::2, ::2]) * cv2.blur(steepness, (15, 15))) + 0.05
    margin = int(SHIFTS.max())
    gradients = np.zeros((2, len(view), len(COLUMNS) + 2 * margin), np.float32)
    gradients[..., margin:-margin] = across / usual, down / usual
    slopes = SHIFTS / ROW_PIXELS
    normals = np.stack([np.ones_like(slopes), -slopes], 1) / np.hypot(1, slopes)[:, None]
    contrasts = np.tanh(np.tensordot(normals.astype(np.float32), gradients, 1))
    windows = sliding_window_view(contrasts, len(COLUMNS), axis=2)
    edges = np.zeros((len(SHIFTS), len(ROWS), len(COLUMNS)), np.float32)
    for step in range(ROW_PIXELS):
        firsts = margin - np.round(slopes * (ROW_PIXELS - 0.5 - step)).astype(int)
        edges += windows[np.arange(len(SHIFTS)), step::ROW_PIXELS, firsts]
    return np.ascontiguousarray(edges.swapaxes(0, 1) / ROW_PIXELS)


def _wall_prior(adenoid: Floats | None) -> Floats:
    """Log-probabilities by row and column."""
    usual = np.interp(ROWS, [-8, 0, 10, 32], [17, 19, 20, 15])
    prior: Floats = -0.5 * ((COLUMNS - usual[:, None]) / 10) ** 2
    if adenoid is not None:
        row = np.abs(ROWS - adenoid[1]).argmin()
        # Heavy tails let a clear edge overrule a misplaced Ad.
        prior[row] -= 3 * np.log1p(((COLUMNS - adenoid[0]) / 1.5) ** 2)
    return prior


def _palate_prior() -> Floats:
    usual = np.interp(ROWS, [0, 4, 10, 20, 32], [2, 5, 7, 6, 2])
    spread = np.interp(ROWS, [0, 10, 20], [3, 6, 9])
    return np.asarray(-0.5 * ((COLUMNS - usual[:, None]) / spread[:, None]) ** 2)


def _trace(edges: Floats, prior: Floats) -> _Curve:
    """The median, row by row, of all curves weighted by their edges and their smoothness."""
    likelihood = np.exp(EDGE_WEIGHT * edges + prior[:, None])
    bends = np.exp(-0.5 * ((SHIFTS - SHIFTS[:, None]) / BEND_SD) ** 2)
    shifts, columns = np.indices(edges.shape[1:])
    came_from = shifts * len(COLUMNS) + (columns - SHIFTS[:, None]).clip(0, len(COLUMNS) - 1)
    goes_to = shifts * len(COLUMNS) + (columns + SHIFTS[:, None]).clip(0, len(COLUMNS) - 1)
    forward, backward = likelihood.copy(), np.ones_like(likelihood)
    for row in range(1, len(ROWS)):
        forward[row] *= (bends @ forward[row - 1]).take(came_from)
        backward[-row - 1] = bends @ (backward[-row] * likelihood[-row]).take(goes_to)
    posterior = forward * backward
    posterior /= posterior.sum((1, 2), keepdims=True)
    by_column = posterior.sum(1)
    x = np.array([np.interp(0.5, row, COLUMNS + PIXEL / 2) for row in by_column.cumsum(1)])
    spreads = (by_column * np.abs(COLUMNS - x[:, None])).sum(1)
    contrasts = (posterior * edges).sum((1, 2))
    is_edge = contrasts[ROWS > 2].mean() >= MIN_CURVE_CONTRAST
    nearby = np.convolve(contrasts, np.ones(5) / 5, "same")
    y = np.arange(ROWS[0], ROWS[-1], 0.2)
    x, spreads, nearby = (np.interp(y, ROWS, values) for values in (x, spreads, nearby))
    seen = is_edge & (nearby >= MIN_POINT_CONTRAST) & (spreads <= MAX_SPREAD)
    return _Curve(np.stack([x, y], 1), seen)


def _crossing(curve: _Curve, direction: Floats) -> Floats | None:
    """Where the line from PNS in this direction meets the curve."""
    off_line = np.abs(curve.points @ [direction[1], -direction[0]])
    index = off_line.argmin()
    meets = off_line[index] < PIXEL * np.linalg.norm(direction)
    return curve.points[index] if meets and curve.seen[index] else None


def _narrowest(palate: _Curve, wall: _Curve) -> tuple[Floats, Floats] | None:
    """None if the curves meet: there is then no air between them to have an edge."""
    back, behind = palate.points @ [1, 1j], wall.points @ [1, 1j]
    upper = np.flatnonzero((back.imag >= PALATE_TOP) & (abs(back) <= UPPER_PALATE))
    if not upper.size or (behind - back).real[upper].min() < MIN_GAP:
        return None
    gaps = abs(back[upper, None] - behind)
    nearest, on_wall = np.unravel_index(gaps.argmin(), gaps.shape)
    if not (palate.seen[upper[nearest]] and wall.seen[on_wall]):
        return None
    return palate.points[upper[nearest]], wall.points[on_wall]
