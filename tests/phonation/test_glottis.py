import numpy as np
import pytest

from pharynx.analyses.phonation import glottis
from pharynx.analyses.phonation.features import Voicing, search_for
from pharynx.analyses.phonation.pulses import GLOTTAL_FEATURES, pulse_shapes, unreliable
from pharynx_training.phonation.synthesis import glottal_cycle
from tests.media.sounds import RATE, vowel


def features_of(samples):
    voicing = Voicing(samples[RATE // 5 :], RATE)
    return voicing.features(search_for([voicing]))


def test_a_triangular_pulse_has_the_shape_that_geometry_gives():
    phase = (np.arange(2000) + 0.5) / 2000
    slope = np.select([phase < 0.4, phase < 0.6], [1 / 0.4, -1 / 0.2], 0)
    shape = {name: value[0] for name, value in pulse_shapes(slope[None], 100).items()}
    turns = -2j * np.pi * np.arange(1, 36)
    harmonics = np.abs((2.5 - 7.5 * np.exp(0.4 * turns) + 5 * np.exp(0.6 * turns)) / turns**2)
    assert shape == pytest.approx(
        {
            "qoq": 0.3,
            "naq": 0.2,
            "qsq": 2,
            "hrf": 20 * np.log10(harmonics[1:].sum() / harmonics[0]),
            "h1h2": 20 * np.log10(harmonics[0] / harmonics[1]),
        },
        rel=0.01,
    )


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("shape", [0.7, 1.2])
@pytest.mark.parametrize(("name", "f0_hz"), [("i", 95), ("i", 140), ("a", 110), ("a", 220)])
def test_inverse_filtering_recovers_a_known_pulse(name, f0_hz, shape, polarity):
    true = {k: v[0] for k, v in pulse_shapes(glottal_cycle(shape)[None], f0_hz).items()}
    found = features_of(polarity * vowel(1.2, vowel=name, f0_hz=f0_hz, shape=shape))
    # By Fant's definition, Rd is the NAQ over 0.11.
    assert found["naq_mean"] == pytest.approx(0.11 * shape, abs=0.04)
    assert found["qoq_mean"] == pytest.approx(true["qoq"], abs=0.02)
    assert found["qsq_mean"] == pytest.approx(true["qsq"], abs=0.15)
    assert found["hrf_mean_db"] == pytest.approx(true["hrf"], abs=1.5)
    assert found["h1h2_mean_db"] == pytest.approx(true["h1h2"], abs=2)


@pytest.mark.parametrize("name", "ia")
def test_each_closure_is_found_within_half_a_millisecond(name):
    samples = vowel(1, rate=glottis.RATE, vowel=name, f0_hz=100, jitter=0)
    _, closures = glottis.flow_derivative(samples, 100)
    cycle = glottal_cycle(1)
    assert len(closures) >= 95
    assert closures % 80 == pytest.approx(round(80 * cycle.argmin() / len(cycle)), abs=4)


def test_no_glottal_measure_of_a_high_i_is_relied_on():
    low, high = (features_of(vowel(1.2, f0_hz=hz)) for hz in (120, 240))
    assert unreliable(high, "i") == GLOTTAL_FEATURES < set(high)
    assert not unreliable(low, "i")
