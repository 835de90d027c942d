"""The airway's points, on a drawn nasopharynx. Positions are in millimetres from PNS."""

import cv2
import numpy as np
import pytest

from pharynx.analyses.cephalogram.airway import find_airway
from pharynx.analyses.cephalogram.film import Film, apply, similarity

UPRIGHT = similarity(5, 0, 300, 250)
# S-Ba's perpendicular from PNS rises at 30 degrees.
SKULL = {"PNS": (0, 0), "Ba": (-42, 0), "S": (-22, -20 * np.sqrt(3))}
UP_AND_BACK = np.array([-np.sqrt(3) / 2, -0.5])


def drawn(wall=24, adenoid=0, to_film=UPRIGHT, noise=3, contrast=40):
    """An upright wall under a round roof, a bulging adenoid, and a round soft palate."""
    pixels = np.dstack(np.meshgrid(np.arange(500), np.arange(500))) + 0.5
    at = apply(np.linalg.inv(to_film), pixels) @ [1, 1j]
    tissue = (at.real < -wall) | (abs(at - complex(-wall, -10)) < adenoid) | (abs(at - 14j) < 14)
    tissue |= abs(at + 10j) > np.where(at.imag < -10, wall, np.inf)
    grey = cv2.GaussianBlur(90.0 + contrast * tissue, (0, 0), 2)
    return (grey + np.random.default_rng(0).normal(0, noise, grey.shape)).astype(np.uint8)


def found(pixels, to_film=UPRIGHT, skull=SKULL):
    landmarks = {name: apply(to_film, np.array(point, float)) for name, point in skull.items()}
    points = find_airway(Film(pixels), landmarks, np.hypot(*to_film[0, :2]))
    return {name: apply(np.linalg.inv(to_film), point) for name, point in points.items()}


def gap(points):
    return np.linalg.norm(points["SP"] - points["PW"])


@pytest.mark.parametrize("wall", [20, 24, 28])
@pytest.mark.parametrize("to_film", [UPRIGHT, similarity(3, 20, 280, 240)], ids=["plain", "tilted"])
def test_the_points_lie_on_the_edge_of_the_air(wall, to_film):
    points = found(drawn(wall, to_film=to_film), to_film)
    assert points["Ad1"] == pytest.approx([-wall, 0], abs=0.5)
    assert points["Ad2"] / np.linalg.norm(points["Ad2"]) == pytest.approx(UP_AND_BACK, abs=0.02)
    assert np.linalg.norm(points["Ad2"] - [0, -10]) == pytest.approx(wall, abs=0.7)
    # The front half of the palate ends 17.5 from PNS, where its back is 13.7 behind PNS.
    assert gap(points) == pytest.approx(wall - 13.7, abs=0.5)


def test_an_adenoid_shortens_the_airway():
    points = found(drawn(adenoid=12), skull=SKULL | {"Ad": (-13.5, -4.2)})
    for name in "Ad1", "Ad2", "PW":
        assert np.linalg.norm(points[name] - [-24, -10]) == pytest.approx(12, abs=0.7)
    assert gap(points) == pytest.approx(np.hypot(24, 24) - 12 - 14, abs=1)


def test_a_clear_edge_overrules_a_misplaced_ad():
    points = found(drawn(), skull=SKULL | {"Ad": (-17, -4)})
    assert points["Ad1"] == pytest.approx([-24, 0], abs=0.5)


@pytest.mark.parametrize("noise", [0, 3, 20])
def test_no_edge_gets_no_points(noise):
    assert found(drawn(noise=noise, contrast=0)) == {}


def test_a_mask_is_not_taken_for_air():
    pixels = drawn()
    pixels[200:280, 200:280] = 0
    assert found(pixels) == {}


def test_a_palate_against_the_wall_gets_no_gap():
    assert not found(drawn(wall=12)).keys() & {"SP", "PW"}


@pytest.mark.parametrize(("lacking", "left"), [("S", {"Ad1", "SP", "PW"}), ("Ba", set())])
def test_a_missing_landmark_costs_the_points_that_need_it(lacking, left):
    skull = {name: point for name, point in SKULL.items() if name != lacking}
    assert found(drawn(), skull=skull).keys() == left
