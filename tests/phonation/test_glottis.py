import numpy as np
import pytest

from benchmarks.phonation_closures import Pair, comparisons, egg_cycles, matched
from pharynx.analyses.phonation import glottis
from pharynx.analyses.phonation.features import Voicing, search_for
from pharynx.analyses.phonation.pulses import (
    GLOTTAL_FEATURES,
    glottal_features,
    is_too_high,
    pulse_shapes,
    unreliable,
)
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


def test_the_values_are_those_that_packs_of_feature_set_1_learnt_from():
    assert glottal_features(vowel(1, rate=glottis.RATE), 130) == pytest.approx(
        {
            "qoq_mean": 0.3477,
            "qoq_sd": 0.001983,
            "naq_mean": 0.1295,
            "naq_sd": 0.0007867,
            "qsq_mean": 1.419,
            "qsq_sd": 0.02945,
            "hrf_mean_db": -5.106,
            "hrf_sd_db": 0.06761,
            "h1h2_mean_db": 9.79,
            "h1h2_sd_db": 0.07194,
        },
        rel=0.01,
    )


@pytest.mark.parametrize("polarity", [1, -1])
@pytest.mark.parametrize("degrees", [-45, 60])
def test_the_flow_is_upright_though_the_first_harmonic_is_early_or_late(degrees, polarity):
    spectrum = np.fft.rfft(vowel(1, rate=glottis.RATE, vowel="a", f0_hz=220, shape=1.8))
    spectrum[:330] *= np.exp(1j * np.radians(degrees))
    derivative, closures = glottis.flow_derivative(polarity * np.fft.irfft(spectrum), 220)
    assert derivative[closures - 2].mean() < -0.3 * derivative.std()


def test_real_closures_are_the_electroglottographs_and_the_flow_is_upright(data):
    pairs = [pair for pair in comparisons(data, step=4) if isinstance(pair, Pair)]
    assert len(pairs) >= 13
    assert np.mean(np.concatenate([pair.found for pair in pairs]) == 1) > 0.99
    assert np.concatenate([pair.errors_ms for pair in pairs]).std() < 0.15
    assert all(0.2 < pair.delay_ms < 0.8 and pair.upright for pair in pairs)


@pytest.mark.parametrize("polarity", [1, -1])
def test_the_benchmark_reads_an_electroglottograph_either_way_up(polarity):
    phase = (np.arange(RATE) / RATE * 100 + 0.5) % 1
    contact = np.interp(phase, [0, 0.02, 0.72, 1], [0, 1, 0, 0])
    closures, open_quotient = egg_cycles(polarity * contact, RATE)
    assert closures == pytest.approx(0.0051 + np.arange(100) / 100, abs=1e-4)
    assert open_quotient == pytest.approx(0.59, abs=0.02)


def test_the_benchmark_counts_misses_and_false_alarms_after_the_delay():
    reference = np.arange(20) / 100
    closures = np.sort([*np.delete(reference, 5) + 0.0007, 0.103])
    found, errors, delay = matched(closures, reference)
    assert list(found) == [1] * 4 + [0] + [1] * 4 + [2] + [1] * 8
    assert (delay, np.abs(errors).max()) == pytest.approx((0.0007, 0))


@pytest.mark.parametrize(
    ("name", "told", "good_hz", "bad_hz"),
    [("i", "i", 140, 260), ("u", "other", 140, 300), ("a", "a", 280, 420)],
)
def test_too_high_a_vowel_has_a_wrong_qoq_and_no_glottal_measures(name, told, good_hz, bad_hz):
    true = pulse_shapes(glottal_cycle(1)[None], 100)["qoq"][0]
    good, bad = (
        features_of(vowel(1.2, vowel=name, f0_hz=hz, tract=1.1)) for hz in (good_hz, bad_hz)
    )
    assert abs(good["qoq_mean"] - true) < 0.02 < abs(bad["qoq_mean"] - true)
    assert not unreliable(good, told)
    assert unreliable(bad, told) == GLOTTAL_FEATURES < set(bad)
    assert is_too_high(bad, told)


def test_a_hoarse_voice_keeps_its_glottal_measures_until_noise_drowns_the_pulses():
    hoarse, drowned = (
        features_of(vowel(1.2, vowel="a", jitter=0.02, shimmer=0.08, breath=breath))
        for breath in (0.6, 1.5)
    )
    assert not unreliable(hoarse, "a")
    assert unreliable(hoarse | {"qoq_sd": 0.05}, "a") == {"hrf_mean_db", "hrf_sd_db"}
    assert unreliable(hoarse | {"qoq_sd": 0.07}, "a") == GLOTTAL_FEATURES
    assert {drowned[name] for name in GLOTTAL_FEATURES} == {None}


def test_a_voice_with_no_cycles_has_nothing_to_withhold():
    assert not unreliable({"f0_mean_hz": None, "qoq_sd": None}, "i")
