"""Identifiers are planted wherever a format has room, and must be gone from the copy's bytes."""

from fractions import Fraction

import av
import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import ExifTags, Image, ImageCms, PngImagePlugin
from pydicom import Dataset, uid

from pharynx.errors import PharynxError
from pharynx.media.audio_reading import read_audio
from pharynx.media.deidentify import deidentifier
from pharynx.media.deidentify.deidentifier import Deidentifier
from pharynx.media.deidentify.jpeg import segment
from pharynx.media.limits import Limits
from pharynx.media.photos import is_video, read_clip, read_photo
from tests.harness import encoded
from tests.media import files, sounds, videos
from tests.media.files import RAMP, compressed, dicom, saved

NAME, DAY, NUMBER = "Quenneville", "20240229", "8675309"
COLOUR = np.dstack([RAMP, RAMP[::-1], 255 - RAMP])
DEIDENTIFIER = Deidentifier(Limits())
XMP = f"<x:xmpmeta><rdf:RDF><dc:creator>{NAME}</dc:creator></rdf:RDF></x:xmpmeta>".encode()


def identifiers_in(path):
    content = path.read_bytes()
    planted = [text.encode(code) for text in (NAME, DAY, NUMBER) for code in ("ascii", "utf-16-le")]
    return [text for text in planted if text in content]


def copied(method, source, *arguments):
    assert identifiers_in(source)
    copy, _ = method(source, source.with_name("copy"), *arguments)
    assert not identifiers_in(copy)
    return copy


def assert_same_picture(copy, source):
    ours, theirs = files.read(copy), files.read(source)
    assert np.array_equal(ours.pixels, theirs.pixels)
    assert (ours.width, ours.height, ours.scale) == (theirs.width, theirs.height, theirs.scale)
    assert ours.pixel_aspect == pytest.approx(theirs.pixel_aspect, abs=1e-4)


def assert_same_video(copy, source, fps=None):
    (times, pictures), (true_times, true_pictures) = (videos.read(p, fps) for p in (copy, source))
    assert np.array_equal(pictures, true_pictures)
    assert times == pytest.approx(true_times, abs=1e-4)


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation], tags[ExifTags.Base.Artist] = orientation, NAME
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.BodySerialNumber] = NUMBER
    return tags


def personal_profile():
    """sRGB with red and blue swapped, so that losing it shows, and with a name in its text."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    return swapped.replace("sRGB built-".encode("utf-16-be"), NAME.encode("utf-16-be"))


def written(path, content):
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_a_jpeg_keeps_its_coded_pixels_and_loses_the_rest(tmp_path, orientation, options):
    image = Image.fromarray(COLOUR)
    tags = {"exif": exif(orientation), "xmp": XMP, "comment": NAME, "dpi": (300, 150)}
    content = encoded(image, "JPEG", **tags, **options)
    iptc = segment(
        0xED, b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0\0\x10\x1c\x02P\0\x0b" + NAME.encode()
    )
    appended = encoded(image, "JPEG", comment=DAY)
    source = written(tmp_path / "upload", content[:20] + iptc + content[20:] + appended)
    copy = copied(DEIDENTIFIER.film, source)
    assert_same_picture(copy, source)
    assert copy.suffix == ".jpg"
    assert files.read(copy).pixel_aspect == (2 if orientation == 1 else 0.5)
    assert set(Image.open(copy).getexif()) <= {ExifTags.Base.Orientation}


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP", "HEIF", "AVIF"])
def test_other_pictures_become_deidentified_and_upright_pngs(tmp_path, format):
    text = PngImagePlugin.PngInfo()
    text.add_text("Patient", NAME)
    text.add_itxt("Born", DAY, zip=True)
    tags = {"exif": exif(6).tobytes(), "xmp": XMP, "pnginfo": text}
    source = written(tmp_path / "upload", encoded(Image.fromarray(COLOUR), format, **tags))
    copy = copied(DEIDENTIFIER.film, source)
    assert_same_picture(copy, source)
    with Image.open(copy) as image:
        image.load()
        assert (image.format, image.info) == ("PNG", {})


def test_a_deep_film_with_oblong_pixels_keeps_its_shape(tmp_path):
    deep = Image.fromarray(RAMP.astype(np.uint16) * 16)
    source = written(tmp_path / "upload", encoded(deep, "TIFF", description=NAME, dpi=(300, 200)))
    copy = copied(DEIDENTIFIER.film, source)
    assert_same_picture(copy, source)
    assert files.read(copy).pixel_aspect == pytest.approx(1.5, abs=1e-4)


@pytest.mark.parametrize("format", ["JPEG", "TIFF"])
def test_a_colour_profile_keeps_its_colours_and_loses_its_text(tmp_path, format):
    content = encoded(Image.fromarray(COLOUR), format, icc_profile=personal_profile())
    source = written(tmp_path / "upload", content)
    copy = copied(DEIDENTIFIER.photo, source)
    shown = read_photo(copy, Limits(), 1000).pixels
    assert np.array_equal(shown, read_photo(source, Limits(), 1000).pixels)
    assert np.abs(shown.astype(int) - COLOUR[..., ::-1]).mean() < 5
    assert NAME.encode("utf-16-be") not in Image.open(copy).info["icc_profile"]


def identified(dataset):
    request, table = Dataset(), Dataset()
    request.AccessionNumber = NUMBER
    table.add_new("LUTDescriptor", "US", [256, 0, 16])
    table.add_new("LUTData", "US", [level**2 for level in range(256)])
    table.LUTExplanation = NAME
    dataset.update(
        {
            "PatientName": NAME,
            "PatientID": NUMBER,
            "StudyDate": DAY,
            "ImageComments": NAME,
            "StudyInstanceUID": f"1.2.3.{NUMBER}",
            "SOPInstanceUID": f"1.2.3.{DAY}",
            "RequestAttributesSequence": [request],
            "VOILUTSequence": [table],
        }
    )
    for group in 0x0009, 0x7FE1:  # before the pixels, and after them
        dataset.private_block(group, "Vendor", create=True).add_new(1, "LO", NAME)
    dataset.add_new(0x6000_3000, "OW", NAME.encode() + b"\0")
    dataset.preamble = NAME.encode().ljust(128)
    dataset.file_meta.SourceApplicationEntityTitle = NAME
    return dataset


def with_comment(frame):
    return frame[:2] + segment(0xFE, NAME.encode()) + frame[2:]


def without_spiff(frame):
    return frame[frame.rindex(b"\xff\xd8") :]


def with_jpeg_2000_comment(frame):
    after_size = 4 + int.from_bytes(frame[4:6])
    return frame[:after_size] + segment(0x64, b"\0\1" + NAME.encode()) + frame[after_size:]


FRAMES = {
    uid.JPEGBaseline8Bit: lambda: with_comment(imagecodecs.jpeg8_encode(RAMP)),
    uid.JPEGLosslessSV1: lambda: with_comment(imagecodecs.jpeg8_encode(RAMP, lossless=True)),
    uid.JPEGLSLossless: lambda: with_comment(without_spiff(imagecodecs.jpegls_encode(RAMP))),
    uid.JPEG2000Lossless: lambda: with_jpeg_2000_comment(
        imagecodecs.jpeg2k_encode(RAMP, codecformat="j2k")
    ),
}
NATIVE = uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian


@pytest.mark.parametrize("syntax", [*NATIVE, *FRAMES], ids=lambda syntax: syntax.keyword)
def test_a_dicom_film_keeps_only_what_shows_and_scales_it(tmp_path, syntax):
    film = identified(dicom(RAMP, "MONOCHROME1", ImagerPixelSpacing=[0.2, 0.1]))
    film.file_meta.TransferSyntaxUID = syntax
    source = saved(
        compressed(film, syntax, FRAMES[syntax]()) if syntax in FRAMES else film, tmp_path
    )
    copy = copied(DEIDENTIFIER.film, source)
    assert_same_picture(copy, source)
    assert files.read(copy).scale.mm_per_px == 0.1
    for element in pydicom.dcmread(copy).iterall():
        assert not element.is_private
        assert element.VR not in ("PN", "LO", "SH", "LT", "ST", "UT", "DA", "DT", "TM", "AE", "AS")


def at(seconds):
    groups, content = Dataset(), Dataset()
    content.FrameAcquisitionDateTime = f"{DAY}1015{seconds:09.6f}"
    groups.FrameContentSequence = [content]
    return groups


@pytest.mark.parametrize(
    "timing",
    [
        {"FrameTime": 40, "FrameIncrementPointer": 0x0018_1063},
        {"FrameTimeVector": [0, 40, 40, 100, 33]},
        {"PerFrameFunctionalGroupsSequence": [at(s) for s in (10, 10.04, 10.1, 10.3, 10.35)]},
        {},
    ],
)
def test_a_cine_keeps_the_time_between_its_frames_but_not_their_day(tmp_path, timing):
    cine = identified(dicom(videos.numbered(5), **timing))
    cine.compress(uid.RLELossless, encoding_plugin="pydicom")
    source = saved(cine, tmp_path)
    copy = copied(DEIDENTIFIER.video, source, 15)
    assert copy.suffix == ".dcm"
    assert_same_video(copy, source, 15)


def tagged(plain, container, annotate=bytes):
    """With tags, a chapter and a sound track."""
    target = plain.with_name("upload")
    with av.open(str(plain)) as source, av.open(str(target), "w", container) as file:
        pictures = file.add_stream_from_template(source.streams.video[0], opaque=True)
        voice = file.add_stream("mp2" if container == "mpegts" else "aac", 48_000, layout="mono")
        file.metadata.update(title=NAME, date=DAY, comment=NUMBER, service_name=NAME)
        pictures.metadata.update(handler_name=NAME, title=NAME)
        chapter = {"id": 1, "start": 0, "end": 1, "time_base": Fraction(1, 10)}
        file.set_chapters([chapter | {"metadata": {"title": NAME}}])
        for packet in source.demux(video=0):
            if packet.size:
                new = av.Packet(annotate(packet))
                for field in "time_base", "pts", "dts", "duration", "is_keyframe":
                    setattr(new, field, getattr(packet, field))
                new.stream = pictures
                file.mux(new)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.float32), "flt", "mono")
        silence.sample_rate, silence.pts = 48_000, 0
        file.mux([*voice.encode(silence), *voice.encode()])
    return target


def with_user_data(packet):
    """As a camera writes it into H.264: an SEI message of type 5."""
    message = b"0123456789abcdef" + NAME.encode()
    unit = bytes([6, 5, len(message)]) + message + b"\x80"
    return len(unit).to_bytes(4) + unit + bytes(packet)


def streams_of(path):
    with av.open(str(path)) as file:
        return [stream.codec_context.codec.canonical_name for stream in file.streams]


@pytest.mark.parametrize(
    ("container", "options", "annotate", "codec"),
    [
        ("mp4", {}, with_user_data, "h264"),
        ("matroska", {"stamps_ms": [0, 33, 70, 170, 200, 400, 433, 470]}, with_user_data, "h264"),
        ("mov", {"prepare": lambda s: s.set_display_rotation(90, hflip=True)}, bytes, "ffv1"),
        ("mp4", {"options": {"x264-params": "tff=1"}}, with_user_data, "h264"),
        ("mpegts", {}, bytes, "h264"),
        ("mp4", {"codec": "libx265", "options": {"x265-params": "log-level=0"}}, bytes, "hevc"),
        ("mpegts", {"codec": "mpeg2video"}, bytes, "mpeg2video"),
        (
            "avi",
            {"codec": "mjpeg", "pixels": "yuvj420p"},
            lambda p: with_comment(bytes(p)),
            "mjpeg",
        ),
        ("mp4", {"codec": "mpeg4"}, bytes, "ffv1"),
    ],
)
def test_a_video_keeps_its_frames_and_their_times_alone(
    tmp_path, container, options, annotate, codec
):
    plain = videos.write_video(tmp_path / "plain.mp4", videos.numbered(8), **options)
    source = tagged(plain, container, annotate)
    copy = copied(DEIDENTIFIER.video, source, None)
    assert_same_video(copy, source)
    assert streams_of(copy) == [codec]
    assert b"x26" not in copy.read_bytes()


def test_a_video_inside_dicom_leaves_both_headers_behind(tmp_path):
    plain = videos.write_video(tmp_path / "plain.mp4", videos.numbered(8))
    wrapped = videos.wrapped_in_dicom(tagged(plain, "mp4", with_user_data), 8)
    source = saved(identified(wrapped), tmp_path)
    copy = copied(DEIDENTIFIER.video, source, None)
    assert_same_video(copy, source)
    assert streams_of(copy) == ["h264"]


def test_a_frame_that_was_taken_from_a_video_is_still_a_video(tmp_path):
    source = written(tmp_path / "frame", encoded(Image.fromarray(COLOUR[1:, 1:]), exif=exif(1)))
    copy = copied(DEIDENTIFIER.frame, source)
    assert is_video(copy, Limits())
    ((_, frame),) = read_clip(copy, Limits(), None)
    assert np.array_equal(frame.in_colour(), COLOUR[1:, 1:])


@pytest.mark.parametrize(
    ("codec", "container"),
    [
        ("pcm_s16le", "wav"),
        ("pcm_s24le", "wav"),
        ("pcm_mulaw", "wav"),
        ("flac", "flac"),
        ("libmp3lame", "mp3"),
        ("aac", "mp4"),
        ("libopus", "webm"),
    ],
)
def test_a_recording_keeps_its_samples_and_how_it_was_coded(tmp_path, codec, container):
    source, voice = tmp_path / "upload", sounds.vowel(0.6).astype(np.float32)
    with av.open(str(source), "w", container) as file:
        file.metadata.update(title=NAME, artist=NAME, comment=NUMBER, date=DAY)
        stream = file.add_stream(codec, sounds.RATE, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([0 * voice, voice]), "fltp", "stereo")
        frame.sample_rate, frame.pts = sounds.RATE, 0
        file.mux([*stream.encode(frame), *stream.encode()])
    ours, theirs = (
        read_audio(path, Limits()) for path in (copied(DEIDENTIFIER.sound, source), source)
    )
    assert np.array_equal(ours.samples, theirs.samples)
    assert (ours.rate, ours.codec, ours.lossy) == (theirs.rate, theirs.codec, theirs.lossy)
    assert (theirs.channel, ours.channels) == (1, 1)


def test_one_picture_in_two_files_has_one_hash(tmp_path):
    png = written(tmp_path / "a", encoded(Image.fromarray(RAMP)))
    tiff = written(tmp_path / "b", encoded(Image.fromarray(RAMP), "TIFF", description=NAME))
    other = written(tmp_path / "c", encoded(Image.fromarray(RAMP[::-1])))
    first, second, third = (DEIDENTIFIER.film(path, path)[1] for path in (png, tiff, other))
    assert first == second != third


def test_a_copy_that_reads_differently_is_not_kept(tmp_path, monkeypatch):
    source = written(tmp_path / "upload", encoded(Image.fromarray(RAMP)))
    monkeypatch.setattr(
        deidentifier, "write_png", lambda _, path: Image.fromarray(RAMP[::-1]).save(path)
    )
    with pytest.raises(PharynxError, match="No copy without metadata"):
        DEIDENTIFIER.film(source, tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.full
def test_real_files_of_every_format_are_copied(data, tmp_path):
    methods = {"tone": DEIDENTIFIER.sound, "photo": DEIDENTIFIER.photo, "dicom": DEIDENTIFIER.film}
    for source in sorted(data.glob("formats/*/*")):
        if source.name == "sr_no_pixels.dcm":
            continue
        method = methods.get(source.name[:4]) or methods.get(source.parent.name)
        if method is None or "cine" in source.name or "multiframe" in source.name:
            copy, _ = DEIDENTIFIER.video(source, tmp_path / source.stem, 15)
        else:
            copy, _ = method(source, tmp_path / source.stem)
        assert (copy.suffix == ".dcm") == (source.suffix == ".dcm")
