"""A drawing in the manner of a lateral cephalogram, in millimetres on the mean landmarks."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline

from pharynx_training.vfss.simulator.canvas import oval, ramp

Layer = NDArray[np.float32]
Outline = Sequence[complex]

PX_PER_MM, WIDTH, HEIGHT = 5, 950, 1100
CORNER = -88 - 112j
Y = CORNER.imag + np.arange(HEIGHT, dtype=np.float32)[:, None] / PX_PER_MM

# fmt: off
HEAD = [
    -10-122j, 40-108j, 66-78j, 72-54j, 71-40j, 77-24j, 89-4j, 88+5j, 76.4+12.3j, 78+18j,
    80.7+24.5j, 76+33j, 77.9+44.1j, 69.5+52j, 69.5+64j, 60+75j, 38+73j, 18+78j, 12+96j, 10+125j,
    -30+130j, -62+122j, -62+70j, -70+25j, -104-15j, -110-65j, -70-112j,
]
VAULT = [
    64.5-41.3j, 66-54j, 60-76j, 37-102j, -10-116j, -66-106j, -103-64j, -98-18j, -70+6j, -48+9j,
]
BRAIN = [
    57-50j, 54-74j, 33-97j, -10-110j, -63-101j, -97-62j, -92-20j, -66+0j, -40-4j, -24-22j, -6-36j,
    12-40j, 36-48j,
]
CLIVUS = [-2-39j, -7-26j, -14-11j, -19+0j, -18.3+2.8j, -11-1j, 0-10j, 9-17j, 5-22j, 0-27j]
PETROUS = [-36-12j, -27-27j, -14-27j, -6-16j, -10-8j, -22-2j, -30+6j]
MANDIBLE = [
    -4-15j, -9-11j, -9.7-4.6j, -7+10j, -6+26j, -3.5+36.6j, 6+45j, 24+53j, 42+65j, 52.6+68.4j,
    57.3+66.9j, 59.3+62.6j, 59.2+55j, 59.9+49.6j, 62+42j, 45+39j, 28+32j, 22+18j, 23+0j, 21-8j,
    14-1j, 6-1j, 1-9j,
]
SYMPHYSIS = [60+44j, 59.5+50j, 59.3+62.6j, 57+67j, 52.6+68.4j, 47+63j, 48+53j, 54+43j]
MAXILLA = [
    21.3+6.2j, 30+5j, 45+5.5j, 58+5j, 66.4+7.5j, 64.2+10j, 63.8+14.1j, 66+22j, 59+23j, 52+13j,
    40+9.5j, 28+8j,
]
SOFT_PALATE = [21+6.5j, 13+12j, 6+23j, 3+32j, 8+30j, 16+20j, 26+11j]
SINUS = [24-18j, 38-21j, 50-14j, 55-3j, 50+4j, 34+4j, 24+1j]
CORTICES: list[Outline] = [
    [-2-39j, -1-33j, 3-29j, 8-31j, 9-37j, 14-39j, 28-41j, 42-46j, 56-50j],
    [14-42j, 28-50j, 44-56j, 58-52j],
    [58-48j, 51-41j, 47-29j, 49-19j, 52.8-15.5j, 57-18j],
    [44-42j, 41-28j, 42-14j, 42-2j, 45+2j, 49-4j, 51-13j],
    [24-24j, 22-12j, 21.5-2j, 22+5j],
    [15-24j, 17-14j, 20-3j],
    [10-36j, 21-44j, 27-34j, 21-23j, 8-18j, -4-16j],
    [64.5-41.3j, 67-33j, 73-24j],
    [62-40j, 62-24j, 60-8j, 61+3j, 66.4+7.5j],
    [21.3+6.2j, 34+6.3j, 50+6j, 66.4+7.5j],
    [12+66j, 20+71j, 25+72j],
    [-9.7-4.6j, -7+10j, -6+26j, -3.5+36.6j, 6+45j, 24+53j, 42+65j, 52.6+68.4j],
]
# The crown's tip and the root's, and the width.
TEETH = [
    (68.6+34j, 59+11j, 7), (66.6+32.5j, 55+53j, 6), (61+33j, 55+10j, 7), (60+33j, 51+52j, 6.5),
    (54+31.5j, 51+12j, 7), (53+32j, 47+50j, 7), (47+30j, 45+12j, 7), (46+30.5j, 41+48j, 7),
    (38+28.5j, 38+10j, 10), (37+29j, 33+46j, 10), (28+24j, 30+9j, 9), (26+28j, 23+42j, 9),
]
# fmt: on


def ratio_points(growth_mm: float) -> dict[str, complex]:
    """Where the four points of the A/N ratio were drawn, in pixels."""
    points = {"Ba": -18.6 + 2.8j, "Ar": -9.7 - 4.6j, "PNS": 21.3 + 6.2j, "Ad": _adenoid(growth_mm)}
    return {name: _in_pixels(point) for name, point in points.items()}


def _in_pixels(point: complex) -> complex:
    return (point - CORNER) * PX_PER_MM


def _adenoid(growth_mm: float) -> complex:
    return 7 - 4.5j + growth_mm * (0.7 + 0.7j)


def draw_skull(growth_mm: float, random: np.random.Generator) -> NDArray[np.uint8]:
    """`growth_mm` pushes the adenoid into the airway."""
    adenoid = _adenoid(growth_mm)
    airway = [23 - 12j, 17 - 9j, adenoid, -2 + 1j, -6 + 16j, -8 + 40j, -11 + 70j, -11 + 115j]
    airway += [2 + 115j, 3 + 78j, 6 + 60j, 3 + 44j, 3 + 30j, 6 + 20j, 13 + 10j, 22 + 4j]
    head = _filled(HEAD, 0.5)
    shadow = head * (0.1 + 0.26 * _blurred(head, 11) ** 3) + 0.1 * _filled(BRAIN, 14)
    shadow -= 0.19 * _filled(airway, 0.6) + 0.09 * _filled(SINUS, 1.5)
    shadow -= 0.08 * _filled(_oval(13 - 28j, 9, 6), 1) + 0.1 * _filled(
        _oval(4 - 33.7j, 4.5, 4), 0.6
    )
    shadow += 0.04 * _filled(SOFT_PALATE, 0.7)

    bone = 0.16 * _stroked(VAULT, 5, 0.7) + 0.07 * _filled([*VAULT, -18 + 0j, 20 - 20j], 3)
    bone += 0.17 * _filled(CLIVUS, 0.5) + 0.22 * _filled(PETROUS, 2.5)
    bone += _filled(MANDIBLE, 0.4) * (0.05 + 0.08 * ramp(Y, 10, 45)) + 0.17 * _filled(MAXILLA, 0.4)
    bone += 0.07 * _filled(SYMPHYSIS, 0.4) + 0.1 * _stroked([*SYMPHYSIS, SYMPHYSIS[0]], 1.6, 0.4)
    bone -= 0.16 * _filled(_oval(-16.1 - 11.4j, 3.3, 4), 0.6)
    for cortex in CORTICES:
        bone += 0.1 * _stroked(cortex, 1.1, 0.35)
    for outline in _vertebrae():
        bone += 0.1 * _filled(outline, 0.4) + 0.05 * _stroked([*outline, outline[0]], 1, 0.4)
    for tip, root, width in TEETH:
        bone += 0.17 * _filled(_tooth(tip, root, width), 0.3)

    noise = random.standard_normal((3, HEIGHT, WIDTH), np.float32)
    shadow += bone * (1 + 0.7 * _blurred(noise[0], 0.5)) + 0.25 * head * _blurred(noise[1], 2)
    shadow += 0.012 * _blurred(noise[2], 0.12)
    return np.asarray((315 * np.tanh(1.15 * shadow)).clip(0, 255), np.uint8)


def _vertebrae() -> list[Outline]:
    body = np.array([-7 - 5j, -5.5j, 7 - 4j, 7 + 1j, 7.5 + 7j, 4.5j, -7 + 5j, -7.5])
    spine = np.array([0 - 4j, -12 - 2j, -24 + 3j, -22 + 8j, -10 + 4j, 1 + 4j])
    dens = [-21 + 8j, -17 + 12j, -15 + 28j, -14 + 42j, -22 + 39j, -29 + 39j, -28 + 24j, -26 + 12j]
    centres = [-23 + 49j, -24 + 65j, -25 + 81j, -27 + 97j]
    return [
        dens,
        _oval(-12 + 14j, 3, 5),
        _oval(-42 + 17j, 12, 3),
        *(list(body + centre) for centre in centres),
        *(list(spine + centre - 8) for centre in (-23 + 31j, *centres)),
    ]


def _tooth(tip: complex, root: complex, width: float) -> Outline:
    along = root - tip
    across = 0.5j * width * along / abs(along)
    side = (0.03, 0.25 if width < 7.5 else 0.8), (0.25, 1), (0.45, 0.8), (0.95, 0.25)
    return [tip + a * along + b * across for a, b in side] + [
        tip + a * along - b * across for a, b in reversed(side)
    ]


def _oval(centre: complex, across: float, down: float) -> Outline:
    return list(oval(centre, 1.8 * across, 1.8 * down))


def _curve(outline: Outline) -> NDArray[np.int32]:
    pixels = np.array([_in_pixels(point) for point in outline])
    along = np.append(0, np.cumsum(np.abs(np.diff(pixels)) ** 0.5))
    spline = CubicSpline(along, np.column_stack([pixels.real, pixels.imag]))
    return np.asarray(spline(np.linspace(0, along[-1], 400)).round(), np.int32)


def _blurred(layer: Layer, mm: float) -> Layer:
    return np.asarray(cv2.GaussianBlur(layer, (0, 0), mm * PX_PER_MM), np.float32)


def _filled(outline: Outline, blur_mm: float) -> Layer:
    layer = np.zeros((HEIGHT, WIDTH), np.float32)
    cv2.fillPoly(layer, [_curve([*outline, outline[0]])], 1)
    return _blurred(layer, blur_mm)


def _stroked(outline: Outline, width_mm: float, blur_mm: float) -> Layer:
    layer = np.zeros((HEIGHT, WIDTH), np.float32)
    cv2.polylines(layer, [_curve(outline)], False, 1, round(width_mm * PX_PER_MM))
    return _blurred(layer, blur_mm)
