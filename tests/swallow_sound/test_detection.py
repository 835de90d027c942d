import numpy as np
import pytest

from benchmarks.sounds import heard, voices
from benchmarks.swallow_detection import in_a_quiet_room, swallow_counts
from pharynx.analyses.swallow_sound.measures import measure, propose
from tests.media.sounds import audio, gulp, hiss, scene, talk, vowel

RATE = 8000


def analysed(samples, rate=RATE):
    sound = audio(samples, rate)
    return measure(propose(sound), sound, None, None)


def peaks(samples):
    return [swallow.peak_s for swallow in analysed(samples)[0].swallows]


def room(*sounds, level=1e-3):
    return scene(*sounds, rate=RATE, room=level)


@pytest.mark.parametrize("level", [0, 1e-4, 5e-3])
@pytest.mark.parametrize("gain", [1, 0.001])
def test_swallows_are_counted_and_spaced(gain, level):
    result, reasons = analysed(
        gain * room(gulp(), np.zeros(RATE), gulp(600) / 3, gulp(1400), level=level)
    )
    assert (result.count, reasons) == (3, [])
    assert [s.peak_s for s in result.swallows] == pytest.approx([1.5, 5.5, 7.5], abs=0.02)
    assert [s.since_previous_s for s in result.swallows] == [None, 4, pytest.approx(2, abs=0.02)]
    assert result.mean_spacing_s == pytest.approx(3, abs=0.02)
    assert all(s.start_s < s.peak_s < s.end_s for s in result.swallows)


def test_swallows_from_a_cup_are_told_apart():
    drinking = np.concatenate([gulp(seed=n) for n in range(5)]) + hiss(5, 0.015, RATE)
    assert peaks(room(drinking)) == pytest.approx(1.5 + np.arange(5), abs=0.02)


def test_the_floor_follows_a_room_that_gets_louder():
    calm, loud = (room(*[np.zeros(5 * RATE), gulp()] * 2, level=level) for level in (1e-4, 0.01))
    assert peaks(np.concatenate([calm / 20, loud])) == pytest.approx(
        [7.5, 15.5, 24.5, 32.5], abs=0.02
    )


def test_a_swallow_is_found_between_words_and_a_machine():
    speech = audio(talk()).resampled(RATE)
    found = peaks(room(speech, gulp() / 2, hiss(4, 0.05, RATE), vowel(1, RATE)))
    assert found == pytest.approx([2.5 + len(speech) / RATE], abs=0.02)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(3),
        np.zeros(3 * RATE),
        hiss(5, 0.1, RATE),
        room(hiss(0.8, 0.1, RATE)),
        room(np.ones(1)),
        room(vowel(0.25, RATE), vowel(2, RATE, vowel="a")),
        room(0.3 * np.sin(np.arange(1600))),
    ],
    ids=["tiny", "silence", "noise", "a burst of it", "click", "voice", "beep"],
)
def test_nothing_found_is_no_count_of_zero(samples):
    result, reasons = analysed(samples)
    assert (result.count, [reason.code for reason in reasons]) == (None, ["no_swallow_found"])


@pytest.mark.parametrize(
    ("samples", "rate", "code"),
    [
        (room(gulp())[round(1.3 * RATE) :], RATE, "swallow_cut_off"),
        (room(9 * gulp()).clip(-1, 1), RATE, "clipped"),
        (audio(room(gulp()), RATE).resampled(4000), 4000, "low_sample_rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_limits_the_features_is_said(samples, rate, code):
    result, reasons = analysed(samples, rate)
    assert (result.count, [reason.code for reason in reasons]) == (1, [code])


def test_nine_in_ten_real_swallows_are_found(data):
    counts = swallow_counts(data)
    for source in counts["single swallow"], counts["doppler swallow"]:
        assert source["found"] >= 0.9 * source["swallows"] > 0
        assert source["false_alarms"] <= source["swallows"] / 4


def test_real_vowels_are_no_swallows(data):
    found = [bool(propose(in_a_quiet_room(heard(path))).swallows) for _, path in voices(data, "i")]
    assert np.mean(found) <= 0.03
