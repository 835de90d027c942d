"""Files that release 0.4.0 misread or refused, against their known readings."""

import pytest

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.registry import ANALYSES
from pharynx.errors import PharynxError
from pharynx.settings import Settings

KINDS = {"swallow": "swallow-sound", "photo": "pharyngeal-images"}


@pytest.fixture(scope="module")
def analyse(data):
    analyser = Analyser(Settings())

    def analyse(name, **fields):
        kind = KINDS.get(start := name.partition("_")[0], start)
        return analyser.analyse(kind, [data / "misread" / name], ANALYSES[kind].form(**fields))[0]

    return analyse


@pytest.mark.parametrize(
    ("name", "seconds", "feature", "value"),
    [
        ("egg_second.wav", 2.07, "hnr_db", 19.8),
        ("two_chunks.nsp", 2.07, "hnr_db", 19.8),
        ("second_track.mkv", 3, "f0_mean_hz", 138.6),
        ("joined.mp3", 6, "f0_mean_hz", 138.6),
        ("pauses.amr", 9, "f0_mean_hz", 138.6),
    ],
)
def test_voices(analyse, name, seconds, feature, value):
    result = analyse(f"phonation_{name}").result
    assert result["recording"]["duration_s"] == pytest.approx(seconds, abs=0.01)
    assert result["features"][feature] == pytest.approx(value, abs=0.2)


def test_a_swallow_on_two_channels_is_one(analyse):
    result = analyse("swallow_two_chunks.nsp").result
    assert (result["count"], result["recording"]["duration_s"]) == (1, 2)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("more_frames_than_header.dcm", [0.234, 0.234]),
        ("comma_vector.dcm", [0.234]),
        ("log_modality_lut.dcm", [0.234]),
        ("paused_playback.mp4", [None]),
    ],
)
def test_swallow_studies(analyse, name, times):
    swallows = analyse(f"vfss_{name}").result["swallows"]
    assert [swallow["response_time_s"] for swallow in swallows] == pytest.approx(times, abs=0.001)


def test_slow_motion(analyse):
    with pytest.raises(PharynxError, match="slow motion"):
        analyse("vfss_slow_motion.mp4")
    (swallow,) = analyse("vfss_slow_motion.mp4", fps=120).result["swallows"]
    assert swallow["response_time_s"] == pytest.approx(0.234, abs=0.001)


def test_films(analyse):
    result = analyse("cephalogram_comma_separator.dcm").result
    assert result["image"]["pixel_aspect"] == pytest.approx(1.5)
    assert (result["an_ratio"], result["adenoid_depth_mm"]) == pytest.approx((0.534, 17.8), 0.05)
    windowed = analyse("cephalogram_wrong_window.dcm").result
    assert windowed["an_ratio"] == pytest.approx(0.536, 0.05)
    two = analyse("cephalogram_two_films.jpg")
    assert (two.reasons[0].code, two.result["an_ratio"]) == ("several_skulls", None)


def test_a_photo_with_no_end_marker(analyse):
    assert analyse("photo_no_end_marker.jpg").status == "done"
