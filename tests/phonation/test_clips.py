import numpy as np
import pytest

from pharynx.analyses.phonation.measures import measure
from pharynx.analyses.phonation.proposal import propose
from tests.media.sounds import RATE, audio, cough, hiss, scene, talk, vowel

TIME = np.arange(3 * RATE) / RATE


def analysed(samples, asked=None, **how):
    sound = audio(samples, **how)
    result, reasons = measure(propose(sound, asked or "i"), sound, asked)
    return result, [reason.code for reason in reasons]


def spans(result):
    return [(clip.start_s, clip.end_s) for clip in result.clips]


def pink(seconds, level):
    white = np.fft.rfft(hiss(seconds, 1))
    sound = np.fft.irfft(white / np.sqrt(np.arange(len(white)).clip(100)))
    return level * sound / sound.std()


def test_each_phonation_gives_its_middle_and_coughs_and_talk_give_nothing():
    speech = talk()
    result, codes = analysed(scene(speech, vowel(2), cough(), vowel(2), vowel(2), cough()))
    middles = len(speech) / RATE + np.array([3, 7.35, 10.35])
    assert codes == []
    assert np.array(spans(result)) == pytest.approx(middles[:, None] + [-0.5, 0.5], abs=0.06)


@pytest.mark.parametrize(("seconds", "count"), [(0.55, 1), (1.4, 2), (2.2, 3), (12, 3)])
def test_one_phonation_gives_as_many_clips_as_fit(seconds, count):
    clips = np.array(spans(analysed(scene(vowel(seconds)))[0]))
    assert len(clips) == count
    assert (np.diff(clips) > 0.499).all()
    assert (np.diff(clips.ravel()) >= 0).all()
    assert clips.min() - 1 == pytest.approx(1 + seconds - clips.max(), abs=0.05)
    assert clips.min() >= 1


def test_an_i_is_preferred_to_other_vowels_and_a_clean_try_to_a_clipped_one():
    overloaded = (4 * vowel(3)).clip(-1, 1)
    result, codes = analysed(scene(vowel(3, vowel="a"), overloaded, vowel(1.5)))
    assert codes == []
    assert all(9 < start < end < 10.5 for start, end in spans(result))


@pytest.mark.parametrize(
    ("samples", "code"),
    [
        (np.zeros(3 * RATE), "no_voice"),
        (np.zeros(10), "no_voice"),
        (np.full(3 * RATE, 0.3), "no_voice"),
        (hiss(3, 0.1), "no_voice"),
        (scene(pink(3, 0.1)), "no_voice"),
        (scene(cough(), cough()), "no_voice"),
        (scene(0.3 * np.sin(2 * np.pi * 440 * TIME)), "no_voice"),
        (sum(np.sin(2 * np.pi * 50 * n * TIME) / n for n in range(1, 20)) / 9, "no_voice"),
        (sum(np.sin(2 * np.pi * 120 * n * TIME) / n for n in range(1, 20)) / 9, "no_voice"),
        (scene(vowel(0.35)), "too_short"),
        (vowel(0.3), "too_short"),
        (scene(talk(30)), "too_short"),
        (scene(4 * vowel()).clip(-1, 1), "clipped"),
        (scene(4 * vowel()).clip(-1, 1) / 10, "clipped"),
        (scene(vowel(), room=0.05), "too_noisy"),
        (np.pad(scene(vowel(), room=0.05), (RATE, 0)), "too_noisy"),
        (scene(vowel()) + pink(4, 0.06), "too_noisy"),
        (vowel(3) + hiss(3, 0.08), "too_noisy"),
        (np.pad(vowel(3) + hiss(3, 0.08), (RATE, 0)), "too_noisy"),
        (
            scene(vowel(), room=0.08) * (2 * np.arange(4 * RATE) / RATE - 0.5).clip(0, 1),
            "too_noisy",
        ),
        (scene(vowel(f0_hz=185)) + talk(30)[: 4 * RATE] / 5, "too_noisy"),
        (vowel(3) + 0.1 * np.sin(2 * np.pi * 50 * TIME), "too_noisy"),
        (vowel(3) + pink(3, 0.1), "too_noisy"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unfit_recording_gets_a_reason_and_no_number(samples, code):
    result, codes = analysed(samples)
    assert codes == [code]
    assert not any([result.features, *(clip.features for clip in result.clips)])


@pytest.mark.parametrize("pauses", [scene, lambda sound: sound], ids=["in a room", "trimmed"])
@pytest.mark.parametrize("f0_hz", [105, 215])
@pytest.mark.parametrize(
    "voice",
    [
        {"jitter": 0.04, "shimmer": 0.2, "breath": 0.3},
        {"jitter": 0.1, "shimmer": 0.35, "breath": 0.5},
        {"shape": 2.4, "breath": 0.8},
    ],
    ids=["rough", "very rough", "breathy"],
)
def test_a_severely_disordered_voice_is_measured(voice, f0_hz, pauses):
    result, _ = analysed(pauses(vowel(3, f0_hz=f0_hz, **voice)))
    assert result.features.f0_mean_hz == pytest.approx(f0_hz, rel=0.1)
    assert result.features.cpps_db < 8
    assert result.features.hnr_db < 16


@pytest.mark.parametrize("name", "ia")
def test_a_vowel_at_the_pitch_of_hum_is_still_a_vowel(name):
    result, _ = analysed(vowel(vowel=name, f0_hz=120, jitter=0, shimmer=0, breath=0))
    assert result.features.f0_mean_hz == pytest.approx(120, rel=0.001)


def test_talk_that_stops_for_the_vowel_is_no_background():
    gap = np.zeros(RATE // 10)
    result, codes = analysed(scene(np.concatenate([talk() / 4, gap, vowel(3), gap, talk() / 4])))
    assert (len(result.clips), codes) == (3, [])


def test_two_peoples_vowels_are_not_averaged():
    result, codes = analysed(scene(vowel(1.5, f0_hz=240, tract=1.15), vowel(), vowel()))
    assert result.features.f0_mean_hz == pytest.approx(130, abs=1)
    assert codes == ["several_pitches"]


def test_an_offset_changes_nothing():
    plain, shifted = (analysed(scene(vowel()) / 10 + offset)[0].features for offset in (0, 0.05))
    assert shifted.model_dump() == pytest.approx(plain.model_dump(), rel=0.01)


def test_a_tremor_is_measured():
    result, _ = analysed(scene(vowel(3) * (1 + 0.55 * np.sin(2 * np.pi * 5 * TIME)) / 2))
    assert len(result.clips) == 3
    assert result.features.intensity_sd_db > 3


def test_cycles_that_alternate_show_as_shimmer_and_leave_the_pitch():
    alternating = vowel(3, f0_hz=200, jitter=0) * (1 + 0.25 * np.sin(2 * np.pi * 100 * TIME))
    features = analysed(scene(alternating))[0].features
    assert features.f0_mean_hz == pytest.approx(200, rel=0.01)
    assert features.shimmer_local > 0.1


@pytest.mark.parametrize(
    ("samples", "how", "code"),
    [
        (scene(vowel(vowel="a")), {}, "not_vowel_i"),
        (scene(vowel(vowel="u")), {}, "not_vowel_i"),
        (scene(vowel()), {"lossy": True}, "lossy_coding"),
        (vowel(rate=8000), {"rate": 8000}, "low_sample_rate"),
        (audio(vowel(rate=8000), 8000).resampled(48_000), {"rate": 48_000}, "low_sample_rate"),
        (scene(vowel(), room=0.015), {}, "background_noise"),
        (scene(vowel(f0_hz=240, tract=1.15)), {}, "glottal_measures_uncertain"),
        (scene(vowel(f0_hz=105, jitter=0.1, shimmer=0.35, breath=0.5)), {}, "irregular_voice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_limits_a_measure_is_said_beside_it(samples, how, code):
    result, codes = analysed(samples, **how)
    assert codes == [code]
    assert result.features.f0_mean_hz


def test_a_rate_that_loses_the_formants_is_refused():
    assert analysed(vowel(rate=4000), rate=4000)[1] == ["sample_rate_too_low"]
