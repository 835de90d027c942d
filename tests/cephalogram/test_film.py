import numpy as np
import pytest

from pharynx.analyses.cephalogram.film import POSES, Film, apply, fit_similarity, similarity


def centre_of(plane):
    rows, columns = np.indices(plane.shape) + 0.5
    return np.array([(columns * plane).sum(), (rows * plane).sum()]) / plane.sum()


@pytest.fixture
def spot():
    rows, columns = np.indices((301, 203)) + 0.5
    return (255 * np.exp(-((columns - 60) ** 2 + (rows - 110) ** 2) / 200)).astype(np.uint8)


@pytest.mark.parametrize("pose", [pose for pose in POSES if not pose.inverted])
def test_a_point_on_a_twice_turned_film_maps_back_to_the_upload(spot, pose):
    film = Film(spot).corrected(POSES[3]).corrected(pose)
    assert apply(film.to_upload, centre_of(film.pixels)) == pytest.approx([60, 110], abs=0.01)


@pytest.mark.parametrize("scale", [0.7, 1.3, 2.2, 4])
def test_a_point_in_a_view_maps_back_to_the_film(spot, scale):
    to_film = similarity(scale, 20, 55, 115) @ similarity(x=-64, y=-80)
    grey, _ = Film(spot).sample(to_film, (128, 160))
    assert apply(to_film, centre_of(grey)) == pytest.approx([60, 110], abs=0.1)


def test_a_similarity_is_recovered_despite_a_weightless_outlier():
    source, truth = np.random.default_rng(0).normal(size=(5, 2)), similarity(2, 30, 5, -1)
    target = apply(truth, source)
    target[0] += 50
    assert fit_similarity(source, target, np.array([0.0, 1, 1, 1, 1])) == pytest.approx(truth)
