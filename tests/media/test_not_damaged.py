"""Files that a strict decoder calls damaged, though nothing in them is lost."""

import io
import struct
import zipfile

import av
import imagecodecs
import numpy as np
import pytest
from PIL import Image
from pydicom import uid

from pharynx.errors import PharynxError
from pharynx.media.audio_reading import inspect_audio, read_audio
from pharynx.media.deidentify.deidentifier import Deidentifier
from pharynx.media.limits import Limits
from pharynx.media.photos import is_video
from pharynx.media.reading import inspect_picture
from pharynx.media.video_reading import inspect_video
from tests.media import files
from tests.media.sounds import RATE, saved, vowel

PHOTO = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
CODINGS = [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"subsampling": 0}]


def jpeg(**options):
    Image.fromarray(PHOTO).save(content := io.BytesIO(), "JPEG", **options)
    return content.getvalue()


def pixels_of(content, folder):
    (path := folder / "photo").write_bytes(content)
    return files.read(path).pixels


@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(100)])
def test_a_jpeg_needs_no_end_marker(tmp_path, options, ending):
    whole = pixels_of(jpeg(**options), tmp_path)
    assert np.array_equal(pixels_of(jpeg(**options)[:-2] + ending, tmp_path), whole)
    copy, _ = Deidentifier(Limits()).film(tmp_path / "photo", tmp_path / "copy")
    assert np.array_equal(files.read(copy).pixels, whole)


@pytest.mark.parametrize("options", CODINGS)
@pytest.mark.parametrize(("lost", "ending"), [(20, b""), (500, b""), (500, bytes(500))])
def test_a_jpeg_that_lacks_pixels_is_still_refused(tmp_path, options, ending, lost):
    with pytest.raises(PharynxError, match="cut short"):
        pixels_of(jpeg(**options)[:-lost] + ending, tmp_path)


def test_a_progressive_jpeg_that_lacks_its_last_scan_is_refused(tmp_path):
    with pytest.raises(PharynxError, match="cut short"):
        pixels_of(jpeg(progressive=True).rpartition(b"\xff\xda")[0], tmp_path)


def test_a_jpeg_inside_dicom_needs_no_end_marker(tmp_path):
    frame = imagecodecs.jpeg8_encode(files.RAMP, 98)[:-2]
    dataset = files.compressed(files.dicom(files.RAMP), uid.JPEGBaseline8Bit, frame)
    files.assert_shows(files.read(files.saved(dataset, tmp_path)), files.RAMP, 3)


ID3V1 = b"TAG" + b"A vowel".ljust(125, b"\0")
GAIN = struct.pack("<2I", 7, 0) + b"MP3GAIN_MINMAX\0" + b"083,210"
APE = GAIN.join(
    struct.pack("<8s4I8x", b"APETAGEX", 2000, len(GAIN) + 32, 1, flags << 24)
    for flags in (0xA0, 0x80)
)


@pytest.mark.parametrize(
    "tail", [b"", ID3V1, APE, APE + ID3V1], ids=["no tail", "ID3v1", "APE", "both"]
)
@pytest.mark.parametrize("options", [{}, {"id3v2_version": "0"}, {"write_xing": "0"}])
def test_joined_mp3_files_are_read_to_the_end(tmp_path, tail, options):
    part = saved(tmp_path / "part.mp3", vowel(), codec="libmp3lame", options=options)
    (path := tmp_path / "joined").write_bytes((part.read_bytes() + tail) * 3)
    audio = read_audio(path, Limits())
    # Each part has its encoder's padding.
    assert 6 <= audio.duration_s < 6.3
    assert audio.samples[-RATE:].std() == pytest.approx(vowel().std(), rel=0.2)


def test_joined_recordings_of_two_rates_are_named(tmp_path):
    parts = (
        saved(tmp_path / "part.mp3", vowel(), r, "libmp3lame").read_bytes() for r in (RATE, 48_000)
    )
    (path := tmp_path / "joined").write_bytes(b"".join(parts))
    with pytest.raises(PharynxError, match="differ in sample rate"):
        read_audio(path, Limits())


@pytest.mark.parametrize("tail", [b"", ID3V1], ids=["no tail", "ID3v1"])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.wav", "pcm_s24le"), ("a.aiff", "pcm_s16be")]
)
def test_joined_wav_and_aiff_files_are_read_sample_for_sample(tmp_path, name, codec, tail):
    # An odd length, which a byte pads at 24 bits.
    takes = vowel()[:-1], vowel(1) / 2, vowel(0.5)
    parts = [saved(tmp_path / name, take, codec=codec).read_bytes() + tail for take in takes]
    (path := tmp_path / "joined").write_bytes(b"".join(parts))
    assert np.allclose(read_audio(path, Limits()).samples, np.concatenate(takes), atol=1e-4)


@pytest.mark.parametrize("unlike", [{"rate": 48_000}, {"codec": "pcm_mulaw"}])
def test_joined_wav_files_that_differ_are_named(tmp_path, unlike):
    parts = (saved(tmp_path / "part.wav", vowel(), **own).read_bytes() for own in ({}, unlike))
    (path := tmp_path / "joined").write_bytes(b"".join(parts))
    with pytest.raises(PharynxError, match="differ in sample rate, coding"):
        read_audio(path, Limits())


def test_too_many_joined_files_are_named(tmp_path):
    part = saved(tmp_path / "part.wav", np.zeros(24)).read_bytes()
    (path := tmp_path / "joined").write_bytes(part * 1001)
    with pytest.raises(PharynxError, match="joins over 1000"):
        read_audio(path, Limits())


@pytest.mark.parametrize(
    ("magic", "speech"),
    [(b"#!AMR\n", b"\x3c" + b"\x5a" * 31), (b"#!AMR-WB\n", b"\x44" + b"\x5a" * 60)],
    ids=["narrowband", "wideband"],
)
def test_joined_amr_files_have_their_true_length(tmp_path, magic, speech):
    (path := tmp_path / "joined").write_bytes((magic + speech * 50) * 3)
    assert read_audio(path, Limits()).duration_s == pytest.approx(3)


@pytest.mark.parametrize(
    ("magic", "speech", "descriptor"),
    [
        (b"#!AMR\n", b"\x3c" + b"\x5a" * 31, b"\x44" + bytes(5)),
        (b"#!AMR-WB\n", b"\x44" + b"\x5a" * 60, b"\x4c" + bytes(5)),
    ],
    ids=["narrowband", "wideband"],
)
def test_coded_pauses_in_amr_are_silence_of_their_length(tmp_path, magic, speech, descriptor):
    pause = (descriptor + b"\x7c" * 9) * 5
    (path := tmp_path / "call").write_bytes(magic + pause + speech * 50 + pause + speech * 50)
    with av.open(str(path)) as original, av.open(str(tmp_path / "call.3gp"), "w") as copy:
        stream = copy.add_stream_from_template(original.streams[0], opaque=True)
        for packet in filter(lambda packet: packet.size, original.demux()):
            packet.stream = stream
            copy.mux(packet)
    for file in path, tmp_path / "call.3gp":
        audio = read_audio(file, Limits())
        assert audio.duration_s == pytest.approx(4)
        assert [audio.between(at, at + 1).any() for at in range(4)] == [False, True, False, True]


@pytest.mark.parametrize("inspect", [inspect_picture, inspect_audio, inspect_video, is_video])
def test_a_zip_is_told_to_be_unzipped(tmp_path, inspect):
    with zipfile.ZipFile(path := tmp_path / "study", "w") as archive:
        archive.writestr("IM0001", jpeg())
    with pytest.raises(PharynxError, match="Unzip it"):
        inspect(path, Limits())
