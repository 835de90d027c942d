import struct

import numpy as np
import pytest

from pharynx.errors import PharynxError
from pharynx.media.audio import is_clipped
from pharynx.media.audio_reading import inspect_audio, read_audio
from pharynx.media.limits import Limits
from tests.harness import BLANK
from tests.media.sounds import RATE, audio, hiss, saved, vowel

VOWEL = vowel(2)


def read(path, **limits):
    return read_audio(path, Limits(**limits))


def code_of(path, **limits):
    with pytest.raises(PharynxError) as refusal:
        read(path, **limits)
    assert str(path) not in refusal.value.message
    return refusal.value.code


def strongest_hz(sound):
    spectrum = np.abs(np.fft.rfft(sound.samples))
    return spectrum.argmax() / sound.duration_s


@pytest.mark.parametrize(
    ("format", "codec", "options", "step"),
    [
        ("wav", "pcm_u8", None, 2**-7),
        ("wav", "pcm_s16le", None, 2**-15),
        ("wav", "pcm_s24le", None, 2**-22),  # written as WAVE_FORMAT_EXTENSIBLE
        ("wav", "pcm_f32le", None, 1e-7),
        ("wav", "pcm_f64le", None, 1e-7),
        ("wav", "pcm_s16le", {"rf64": "always"}, 2**-15),
        ("w64", "pcm_s16le", None, 2**-15),
        ("aiff", "pcm_s16be", None, 2**-15),
        ("flac", "flac", None, 2**-15),
        ("ipod", "alac", None, 2**-15),
    ],
)
def test_lossless_files_give_their_samples_whatever_their_name(
    tmp_path, format, codec, options, step
):
    sound = read(saved(tmp_path / "a: b%d.jpg", VOWEL, RATE, codec, format, options))
    assert (sound.rate, sound.lossy) == (RATE, False)
    assert sound.samples == pytest.approx(VOWEL, abs=step)


@pytest.mark.parametrize(
    ("format", "codec", "options", "video"),
    [
        ("ipod", "aac", None, False),
        ("adts", "aac", None, False),
        ("mp3", "libmp3lame", None, False),
        ("ogg", "libopus", None, False),
        ("webm", "libopus", {"live": "1"}, False),  # with no duration, as browsers write it
        ("wav", "pcm_mulaw", None, False),
        ("mp4", "aac", None, True),
    ],
)
def test_lossy_files_keep_their_length_and_pitch(tmp_path, format, codec, options, video):
    tone = 0.4 * np.sin(2 * np.pi * 440 * np.arange(2 * RATE) / RATE)
    sound = read(saved(tmp_path / "0", tone, RATE, codec, format, options, video))
    assert sound.lossy
    assert sound.duration_s == pytest.approx(2, abs=0.1)
    assert strongest_hz(sound) == pytest.approx(440, abs=1)


def test_a_kay_file_is_read_exactly(tmp_path):
    counts = np.rint(VOWEL * 32767).astype("<i2")
    header = b"Jan  1 00:00:00 2020" + struct.pack("<IIhh", 50_000, len(counts), 16384, -1)
    body = b"".join(
        name + struct.pack("<I", len(chunk)) + chunk
        for name, chunk in [(b"HEDR", header), (b"SDA_", counts.tobytes())]
    )
    (tmp_path / "0").write_bytes(b"FORMDS16" + struct.pack("<I", len(body)) + body)
    sound = read(tmp_path / "0")
    assert sound.rate == 50_000
    assert np.array_equal(sound.samples * 32768, counts)


@pytest.mark.parametrize("declared", [0, 20_000, 0xFFFFFFFF, 10**7])
def test_samples_are_counted_where_a_recorder_never_finished_the_header(tmp_path, declared):
    content = saved(tmp_path / "0.wav", VOWEL).read_bytes()
    at = content.index(b"data") + 4
    (tmp_path / "0").write_bytes(content[:at] + struct.pack("<I", declared) + content[at + 4 :])
    assert len(read(tmp_path / "0").samples) == len(VOWEL)


def test_a_chunk_after_the_samples_is_no_sound(tmp_path):
    content = saved(tmp_path / "0.wav", VOWEL).read_bytes()
    (tmp_path / "0").write_bytes(content + b"id3 " + struct.pack("<I", 4000) + bytes(4000))
    assert len(read(tmp_path / "0").samples) == len(VOWEL)


def test_tags_in_any_encoding_do_no_harm(tmp_path):
    content = saved(tmp_path / "0.mp3", VOWEL, codec="libmp3lame").read_bytes()
    (tmp_path / "0").write_bytes(content + b"TAG" + "Mélodie".encode("latin-1").ljust(125, b"\0"))
    assert read(tmp_path / "0").duration_s == pytest.approx(2, abs=0.05)


SILENT, CUT = np.zeros_like(VOWEL), (4 * VOWEL).clip(-1, 1)
POP = np.where(np.arange(len(VOWEL)) < 50, 0.9, 0)


@pytest.mark.parametrize(
    ("channels", "chosen"),
    [
        ([SILENT, VOWEL], 1),
        ([VOWEL, SILENT], 0),
        ([VOWEL, -VOWEL], 0),
        ([hiss(2, 0.003) + 0.6, VOWEL], 1),
        ([POP, VOWEL / 20], 1),
        ([VOWEL, 1.5 * vowel(2, vowel="u")], 0),
        ([CUT, VOWEL], 1),
        ([hiss(2, 0.3), np.pad(VOWEL[:RATE], RATE // 2)], 1),
        ([CUT, hiss(2, 0.1)], 0),
        ([SILENT] * 5 + [VOWEL] + [SILENT] * 2, 5),
    ],
    ids=[
        "left dead",
        "right dead",
        "inverted",
        "offset",
        "pop",
        "tie",
        "safety",
        "hiss",
        "clipped",
        "8",
    ],
)
def test_one_live_channel_is_taken_unmixed(tmp_path, channels, chosen):
    sound = read(saved(tmp_path / "0.wav", channels, codec="pcm_f32le"))
    assert (sound.channel, sound.channels) == (chosen, len(channels))
    assert sound.samples == pytest.approx(channels[chosen], abs=1e-6)


def test_clipping_is_seen_at_any_gain_and_after_resampling():
    sine = np.sin(2 * np.pi * 100 * np.arange(48_000) / 48_000)
    assert not any(
        is_clipped(clean, False)
        for clean in (VOWEL, 8 * VOWEL, np.rint(30 * VOWEL) / 128, np.rint(12 * sine), sine, SILENT)
    )
    for cut in (
        CUT,
        CUT / 50,
        np.rint(100 * CUT),
        VOWEL.clip(None, 0.2),
        audio(CUT).resampled(44_100),
    ):
        assert is_clipped(cut, False)


def test_what_is_no_sound_is_refused(tmp_path):
    other = saved(tmp_path / "other.wav", VOWEL)
    contents = {
        b"": "empty_file",
        BLANK: "unsupported_format",
        b"patient,age\n" * 99: "unsupported_format",
        f"ffconcat version 1.0\nfile {other.name}\n".encode(): "unsupported_format",
        other.read_bytes()[:20]: "unsupported_format",
        saved(tmp_path / "none.wav", []).read_bytes(): "empty_file",
        saved(tmp_path / "nan.wav", VOWEL * np.nan, codec="pcm_f32le").read_bytes(): "undecodable",
    }
    for content, code in contents.items():
        (tmp_path / "0").write_bytes(content)
        assert code_of(tmp_path / "0") == code


@pytest.mark.parametrize("damage", ["hole", "cut"])
@pytest.mark.parametrize(("format", "codec"), [("flac", "flac"), ("mp4", "aac")])
def test_damage_is_refused_rather_than_skipped(tmp_path, format, codec, damage):
    options = {"movflags": "faststart"} if format == "mp4" else None
    content = saved(tmp_path / "0", vowel(6), RATE, codec, format, options).read_bytes()
    third = len(content) // 3
    rest = np.random.default_rng(0).bytes(third) + content[2 * third :] if damage == "hole" else b""
    (tmp_path / "0").write_bytes(content[:third] + rest)
    assert code_of(tmp_path / "0") == "undecodable"


def test_limits_count_what_is_decoded(tmp_path):
    path = saved(tmp_path / "0.flac", np.zeros(30 * RATE), codec="flac")
    inspect_audio(path, Limits(audio_seconds=30))
    with pytest.raises(PharynxError, match="limit of 20 s"):
        inspect_audio(path, Limits(audio_seconds=20))
    assert code_of(path, audio_seconds=20) == "too_long"
    assert code_of(path, audio_megabytes=1) == "too_long"
    assert code_of(path, audio_megabytes=0.001) == "too_large"


@pytest.mark.parametrize(
    "name",
    ["_pcm24.wav", "_left_dead.wav", "_antiphase.wav", ".m4a", "_no_duration.webm", "_50k.nsp"],
)
def test_the_format_samples_hold_their_tone(data, name):
    sound = read(data / "formats" / "made" / f"tone200{name}")
    assert strongest_hz(sound) == pytest.approx(200, abs=1)
    assert np.percentile(np.abs(sound.samples), 99.5) == pytest.approx(0.5, abs=0.1)


def test_a_video_without_sound_says_so(data):
    assert code_of(data / "formats" / "made" / "cfr30.mp4") == "no_sound"
