"""Stored photos lose their location, and nothing else."""

import io
import struct

import av
import numpy as np
import pydicom
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from pharynx.media.limits import Limits
from pharynx.media.photos import receive_photo
from tests.harness import encoded
from tests.media import videos
from tests.media.files import RAMP, dicom, read, saved
from tests.photos.files import DATUM, jpeg, located, tells_location, written

COLOURS = np.dstack([RAMP, RAMP[::-1], RAMP[:, ::-1]])
XMP = b"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF><rdf:Description xmp:Rating="3"
 drone:Latitude="48,51" exif:GPSLatitude="48,51.9N">
<exif:GPSLongitude xmlns:exif="e">2,17.7E</exif:GPSLongitude>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def received(path):
    """Its bytes afterwards. Its picture must not change."""
    before = read(path)
    receive_photo(path, Limits())
    after = read(path)
    assert (after.width, after.height) == (before.width, before.height)
    assert np.array_equal(after.pixels, before.pixels)
    return path.read_bytes()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("format", ["JPEG", "HEIF", "AVIF", "PNG", "WEBP", "TIFF"])
def test_the_gps_tags_go_and_the_picture_stays_upright(tmp_path, format, order):
    exif = located(orientation=6)
    exif.endian = order
    original = encoded(Image.fromarray(COLOURS), format, exif=exif.tobytes())
    assert tells_location(original)
    stored = received(written(tmp_path / "photo", original))
    assert not tells_location(stored)
    assert ExifTags.IFD.GPSInfo not in Image.open(io.BytesIO(stored)).getexif()


def test_a_jpeg_keeps_its_other_tags_and_one_with_no_location_every_byte(tmp_path):
    stored = received(written(tmp_path / "photo", jpeg(COLOURS, exif=located(), xmp=XMP)))
    assert Image.open(io.BytesIO(stored)).getexif()[ExifTags.Base.Make] == "Camera"
    assert [text in stored for text in (b'xmp:Rating="3"', b"GPSL", b"48,51", b"2,17")] == [
        1,
        0,
        0,
        0,
    ]
    assert received(written(tmp_path / "again", stored)) == stored


def test_what_a_phone_nests_in_a_jpeg_loses_its_location_too(tmp_path):
    clip = videos.write_video(tmp_path / "clip.mp4", videos.numbered(3)).read_bytes()
    nested = jpeg(COLOURS) + jpeg(COLOURS, exif=located()) + clip + b"\xa9xyz+48.8584+002.2945/"
    stored = received(written(tmp_path / "photo", nested))
    assert (tells_location(stored), b"48.8584" in stored, len(stored)) == (0, 0, len(nested))


def test_compressed_text_in_a_png_goes(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    text.add_text("Raw profile type exif", f"\nexif\n9\n{located(6).tobytes().hex()}", zip=True)
    path = written(tmp_path / "photo", encoded(Image.fromarray(COLOURS), pnginfo=text))
    image = Image.open(io.BytesIO(received(path)))
    assert (image.text, dict(image.getexif())) == ({}, {ExifTags.Base.Orientation: 6})


def test_a_stale_offset_harms_no_pixel(tmp_path):
    original = jpeg(COLOURS, exif=located())
    datum = struct.pack(">HHI", ExifTags.GPS.GPSMapDatum, 2, len(DATUM) + 1)
    at = original.index(datum) + len(datum)
    stale = original[:at] + struct.pack(">I", len(original) - 100) + original[at + 4 :]
    assert received(written(tmp_path / "photo", stale))[-150:] == original[-150:]


def test_a_dicom_photo_loses_its_gps_module(tmp_path):
    path = saved(dicom(COLOURS, "RGB", GPSMapDatum=DATUM, PatientID="007"), tmp_path)
    assert not tells_location(received(path))
    assert pydicom.dcmread(path).PatientID == "007"


@pytest.mark.parametrize(
    ("name", "flags"),
    [("a.mp4", {}), ("a.mov", {}), ("a.mov", {"movflags": "use_metadata_tags"}), ("a.mkv", {})],
)
def test_a_video_loses_its_location(tmp_path, name, flags):
    def locate(stream):
        stream.container.metadata["location"] = "+48.8584+002.2945+035.000/"

    def location(path):
        with av.open(str(path)) as file:
            return [value for value in file.metadata.values() if "48.8" in value]

    path = videos.write_video(tmp_path / name, videos.numbered(9), prepare=locate, muxing=flags)
    before = videos.read(path)
    assert location(path)
    receive_photo(path, Limits())
    assert not location(path)
    assert np.array_equal(videos.read(path)[1], before[1])
