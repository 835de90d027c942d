"""The formulas of the tracing. Points are complex numbers, x + yi, in square pixels with y down.

A formula gives None where two points that should span a line coincide.
"""

import cmath
import math
from collections.abc import Mapping

Places = Mapping[str, complex]

# The skull's back, and the top and the bottom of the face.
_BACK = "S", "Po", "Co", "Ar", "Ba", "Ra", "Go", "PNS"
_LOW = "A", "B"


def faces_right(at: Places) -> bool | None:
    """Once the film is turned upright. None without N, a jaw's point and a point behind them."""
    back, low = ([at[name] for name in names if name in at] for names in (_BACK, _LOW))
    if not (back and low and "N" in at):
        return None
    side = turn(sum(low) / len(low) - at["N"], sum(back) / len(back) - at["N"])
    return side > 0 if side else None


def turn(start: complex, end: complex) -> float | None:
    """From one direction to another, in degrees, clockwise on the screen."""
    return math.degrees(cmath.phase(end / start)) if start and end else None


def angle(one: complex, vertex: complex, other: complex) -> float | None:
    """From 0 to 180."""
    return between_lines(vertex, one, vertex, other)


def between_lines(start: complex, end: complex, other: complex, its_end: complex) -> float | None:
    """From 0 to 180."""
    degrees = turn(end - start, its_end - other)
    return None if degrees is None else abs(degrees)


def anb(a: complex, n: complex, b: complex, s: complex) -> float | None:
    sna, snb = angle(s, n, a), angle(s, n, b)
    return None if sna is None or snb is None else sna - snb


def divergence(back: complex, front: complex, go: complex, chin: complex) -> float | None:
    """The mandible's slope to a plane above it: negative if they meet in front of the face."""
    slope, below = turn(front - back, chin - go), turn(front - back, (go + chin) / 2 - back)
    return None if slope is None or not below else slope * math.copysign(1, below)


def upper_proclination(tip: complex, apex: complex, n: complex, a: complex) -> float | None:
    """For a face that looks right: negative if the tip leans back from N-A."""
    return turn(tip - apex, a - n)


def lower_proclination(tip: complex, apex: complex, n: complex, b: complex) -> float | None:
    """For a face that looks right: negative if the tip leans back from N-B."""
    return turn(n - b, tip - apex)


def occlusal_plane(u6: complex, l6: complex, u5: complex, l5: complex) -> tuple[complex, complex]:
    """Forward, from between the molars' cusps to between the premolars'."""
    return (u6 + l6) / 2, (u5 + l5) / 2


def wits(a: complex, b: complex, *cusps: complex) -> float | None:
    molar, premolar = occlusal_plane(*cusps)
    return None if molar == premolar else in_frame(a - b, premolar - molar).real


def in_frame(offset: complex, direction: complex) -> complex:
    """How far it goes along `direction`, and how far across."""
    return offset * abs(direction) / direction


def foot(point: complex, start: complex, end: complex) -> complex:
    """Of the perpendicular from a point to a line."""
    line = end - start
    return start + line * ((point - start) / line).real if line else start


def pns_ad1(pns: complex, ad1: complex, ba: complex) -> float:
    return abs(foot(ad1, pns, ba) - pns)


def pns_ad2(pns: complex, ad2: complex, ba: complex, s: complex) -> float:
    return abs(foot(ad2, pns, foot(pns, s, ba)) - pns)


def distance(one: complex, other: complex) -> float:
    return abs(other - one)


def lies_between(point: complex, start: complex, end: complex, tolerance: float) -> bool:
    if start == end:
        return False
    place = in_frame(point - start, end - start)
    return abs(place.imag) <= tolerance and -tolerance <= place.real <= abs(end - start)
