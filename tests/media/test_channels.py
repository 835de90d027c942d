"""The microphone among an electroglottograph, dead tracks and Kay's chunks."""

import av
import numpy as np
import pytest

from pharynx.errors import PharynxError
from pharynx.media.audio_reading import read_audio, read_background, read_stored_audio
from pharynx.media.deidentify.deidentifier import Deidentifier
from pharynx.media.limits import Limits
from tests.media.sounds import RATE, electroglottogram, gulp, hiss, saved, vowel


def read(path, channel=None):
    return read_audio(path, Limits(), channel)


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize(("voice_gain", "egg_gain"), [(0.02, 1), (1, 1), (1, -0.02)])
@pytest.mark.parametrize("breath", [0.02, 0.3])
def test_the_microphone_is_taken_at_any_level(tmp_path, side, voice_gain, egg_gain, breath):
    channels = [electroglottogram() * egg_gain]
    channels.insert(side, vowel(breath=breath) * voice_gain)
    audio = read(saved(tmp_path / "voice.wav", channels))
    assert (audio.channel, audio.electroglottographs) == (side, (1 - side,))


@pytest.mark.parametrize(
    "other",
    [hiss(2, 0.002), 0.002 * np.sign(np.sin(np.arange(2 * RATE) * 2 * np.pi * 50 / RATE))],
    ids=["hiss", "buzz"],
)
def test_a_voice_without_formants_is_kept_beside_an_idle_input(tmp_path, other):
    audio = read(saved(tmp_path / "neck.wav", [other, electroglottogram()]))
    assert (audio.channel, audio.electroglottographs) == (1, ())


def test_a_caller_chooses_the_channel(tmp_path):
    path = saved(tmp_path / "voice.wav", [vowel(), electroglottogram()])
    assert read(path, 1).samples == pytest.approx(electroglottogram(), abs=1e-4)
    with pytest.raises(PharynxError, match="only 2 channels"):
        read(path, 2)


def test_a_background_is_heard_through_its_recordings_microphone(tmp_path):
    path = saved(tmp_path / "room.wav", [hiss(1, 0.001), hiss(1, 0.1)])
    assert read_background(path, Limits(), 0, 2).channel == 0
    assert read_background(path, Limits(), 0, 1).channel == 1


def test_a_dataset_gets_the_channel_that_its_record_names(tmp_path):
    path = saved(tmp_path / "voice.wav", [vowel(), electroglottogram()])
    copy, _ = Deidentifier(Limits()).sound(path, tmp_path / "copy", 1, 2)
    assert np.array_equal(read(copy).samples, read(path, 1).samples)


def tracks(path, *sounds):
    with av.open(str(path), "w") as container:
        streams = [container.add_stream("flac", rate, layout="mono") for _, rate in sounds]
        for stream, (samples, rate) in zip(streams, sounds, strict=True):
            frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
            frame.sample_rate, frame.pts = rate, 0
            container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize(
    "first", [(np.zeros(48_000), 48_000), (hiss(3), RATE), (electroglottogram(), RATE)]
)
def test_the_voice_is_found_on_a_later_track(tmp_path, first):
    audio = read(tracks(tmp_path / "voice.mkv", first, (vowel() / 2, RATE)))
    assert (audio.channels, audio.rate) == (2, RATE)
    assert audio.samples == pytest.approx(vowel() / 2, abs=1e-4)


def kay(path, rate, **chunks):
    def chunk(name, body):
        return name.encode() + len(body).to_bytes(4, "little") + body

    count = len(next(iter(chunks.values())))
    header = b"Jan 01 00:00:00 2020" + np.array([rate, count], "<u4").tobytes() + b"\xff\x7f" * 2
    body = chunk("HEDR", header) + chunk("NOTE", b"ee")
    for name, samples in chunks.items():
        body += chunk(name, np.round(samples * 2**15).astype("<i2").tobytes())
    path.write_bytes(b"FORMDS16" + len(body).to_bytes(4, "little") + body)
    return path


def test_kay_chunks_are_channels(tmp_path):
    audio = read(kay(tmp_path / "voice.nsp", RATE, SDA_=electroglottogram(), SD_B=vowel()))
    assert (audio.channel, audio.channels) == (1, 2)
    assert audio.samples == pytest.approx(vowel(), abs=1e-4)
    both = np.column_stack([electroglottogram(), vowel()])
    assert read(kay(tmp_path / "both.nsp", RATE, SDAB=both)).channel == 1


def test_a_record_that_took_kay_chunks_for_one_channel_keeps_its_times(tmp_path):
    path = kay(tmp_path / "neck.nsp", 8000, SDA_=gulp(), SD_B=gulp() / 2)
    assert read_stored_audio(path, Limits(), 0, 2).duration_s == 1
    assert read_stored_audio(path, Limits(), 0, 1).duration_s == pytest.approx(2, abs=0.01)
