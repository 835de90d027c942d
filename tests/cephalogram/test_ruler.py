"""The ruler's ticks, on drawn rulers."""

import cv2
import numpy as np
import pytest

from pharynx.analyses.cephalogram.film import Film, apply, similarity
from pharynx.analyses.cephalogram.ruler import find_ruler

FINE = 20  # pixels to a millimetre, as drawn
NASION, FIRST_TICK = np.array([10, 100]), np.array([41, 30])


def blank():
    return np.full((140 * FINE, 100 * FINE), 50, np.uint8)


def ruler(spacing=1, length=50, long_ticks=True):
    picture, (x, y) = blank(), FIRST_TICK * FINE
    picture[y - 3 * FINE : y + (length + 3) * FINE, x - FINE : x + 5 * FINE] = 190
    for mm in np.arange(0, length + 0.1, spacing):
        reach = 2 + long_ticks * (int(mm % 5 == 0) + int(mm % 10 == 0))
        row = y + round(mm * FINE)
        picture[row - 4 : row + 4, x - FINE : x + (reach - 1) * FINE] = 70
    return picture


def found(picture, px_per_mm=5, mm_per_unit=1, degrees=0):
    """The span's length, and its ends in millimetres from the first tick."""
    zoom = px_per_mm / FINE
    pixels = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    x, y = FIRST_TICK * px_per_mm
    turn = similarity(1, degrees, x, y) @ similarity(x=-x, y=-y)
    pixels = cv2.warpAffine(pixels, turn[:2], pixels.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    noisy = (pixels + np.random.default_rng(0).normal(0, 2, pixels.shape)).astype(np.uint8)
    span = find_ruler(Film(noisy), apply(turn, NASION * px_per_mm), px_per_mm * mm_per_unit)
    return span and (span.length_mm, apply(np.linalg.inv(turn), span.ends) / px_per_mm - FIRST_TICK)


@pytest.mark.parametrize("spacing", [1, 5, 10])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"px_per_mm": 3.5},
        {"px_per_mm": 10},
        {"mm_per_unit": 0.8},
        {"mm_per_unit": 1.3},
    ],
    ids=str,
)
def test_the_ends_lie_on_ticks_a_true_length_apart(spacing, how):
    length, ends = found(ruler(spacing, long_ticks=spacing == 1), **how)
    assert length >= 40
    assert np.linalg.norm(ends[1] - ends[0]) == pytest.approx(length, rel=0.005)
    marked = 10 if spacing == 1 else spacing
    assert ends[:, 1] == pytest.approx((ends[:, 1] / marked).round() * marked, abs=0.3)
    assert ends[:, 0] == pytest.approx([0, 0], abs=1.5)


@pytest.mark.parametrize(("inverted", "degrees"), [(True, 0), (False, -13), (False, 20)])
def test_light_ticks_and_a_tilted_ruler_are_read_too(inverted, degrees):
    length, ends = found(255 - ruler() if inverted else ruler(), degrees=degrees)
    assert length >= 40
    assert ends[1, 1] - ends[0, 1] == pytest.approx(length, rel=0.005)
    assert ends[:, 1] == pytest.approx(ends[:, 1].round(-1), abs=0.3)


def grid_lines():
    picture = blank()
    picture[np.arange(len(picture)) % FINE < 8] = 120
    return picture


def lines_of_text():
    picture = blank()
    words = ["Doe, Jane", "ID 4711", "1 May 2020", "68 kV", "10 mA", "Lateral", "Clinic 2", "9.4 s"]
    for line, text in enumerate(words):
        cv2.putText(picture, text, (40 * FINE, (30 + 5 * line) * FINE), 0, 3, 230, 7)
    return picture


@pytest.mark.parametrize(
    "picture",
    [
        blank,
        grid_lines,
        lines_of_text,
        lambda: ruler(long_ticks=False),
        lambda: ruler(2, long_ticks=False),
        lambda: ruler(length=15),
    ],
    ids=["blank", "grid lines", "text", "no long ticks", "2 mm teeth", "too short"],
)
def test_what_cannot_be_verified_is_not_proposed(picture):
    assert found(picture()) is None


def test_a_film_too_coarse_for_millimetres_gets_none():
    assert found(ruler(), px_per_mm=1.8) is None


@pytest.mark.parametrize("nasion", [(900, 100), (100, -900), (-900, 100), (388, 100)])
def test_a_region_off_the_film_gets_none(nasion):
    assert find_ruler(Film(np.zeros((400, 450), np.uint8)), np.array(nasion), 5) is None
