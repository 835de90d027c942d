import struct
import zlib

import imagecodecs
import numpy as np
import pytest
from PIL import ExifTags, Image

from pharynx.errors import PharynxError
from pharynx.media.limits import Limits
from pharynx.media.reading import inspect_picture
from tests.harness import encoded
from tests.media.files import RAMP, assert_shows, read

TWELVE_BIT = RAMP.astype(np.uint16) * 16 + 7
STORED_AS = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


@pytest.fixture
def write(tmp_path):
    def write(content):
        (tmp_path / "no-ending").write_bytes(content)
        return tmp_path / "no-ending"

    return write


def exif(orientation):
    tags = Image.Exif()
    tags[ExifTags.Base.Orientation] = orientation
    return tags.tobytes()


@pytest.mark.parametrize(
    "format", ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "HEIF", "AVIF", "GIF", "JPEG2000", "PPM"]
)
def test_format_is_read_by_content(write, format):
    assert_shows(read(write(encoded(Image.fromarray(RAMP), format))), RAMP, 12)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "HEIF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_is_applied_once(write, format, orientation):
    stored = Image.fromarray(STORED_AS[orientation](RAMP))
    assert_shows(read(write(encoded(stored, format, exif=exif(orientation)))), RAMP, 15)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_jpeg_decoded_smaller_keeps_the_uploads_frame(write, orientation):
    large = np.asarray(Image.fromarray(RAMP).resize((1935, 2400)))
    stored = Image.fromarray(STORED_AS[orientation](large))
    picture = read(write(encoded(stored, "JPEG", exif=exif(orientation))), short_side=900)
    assert (picture.width, picture.height) == (1935, 2400)
    assert picture.pixels.shape == (1200, 968)


@pytest.mark.parametrize(
    "encode", [imagecodecs.png_encode, imagecodecs.tiff_encode, imagecodecs.jpeg2k_encode]
)
@pytest.mark.parametrize("colour", [False, True])
def test_twelve_bits_in_sixteen_are_scaled_by_their_range(write, encode, colour):
    assert_shows(read(write(encode(np.dstack([TWELVE_BIT] * 3) if colour else TWELVE_BIT))), RAMP)


def test_deep_grey_with_alpha_is_scaled_by_its_range(write):
    samples = np.dstack([TWELVE_BIT, np.full_like(TWELVE_BIT, 65535)])
    assert_shows(read(write(imagecodecs.png_encode(samples))), RAMP)


def test_deep_grey_is_turned_upright(write):
    stored = Image.fromarray(np.ascontiguousarray(np.rot90(TWELVE_BIT)))
    assert_shows(read(write(encoded(stored, "TIFF", exif=exif(6)))), RAMP)


@pytest.mark.parametrize("white", [8000, 32767, 65535])
def test_lettering_and_hot_pixels_do_not_darken_a_twelve_bit_film(write, white):
    lettered, expected = TWELVE_BIT.copy(), RAMP.copy()
    lettered[10:14, 10:30], expected[10:14, 10:30] = white, 255
    lettered[30, 30], expected[30, 30] = 60_000, 255
    assert_shows(read(write(imagecodecs.png_encode(lettered))), expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "aspect"), [(1, 1.5), (6, 1 / 1.5)])
def test_unlike_densities_mean_oblong_pixels(write, format, orientation, aspect):
    content = encoded(Image.fromarray(RAMP), format, dpi=(300, 200), exif=exif(orientation))
    assert read(write(content)).pixel_aspect == pytest.approx(aspect, abs=1e-3)


def test_deep_colour_is_turned_upright(write):
    stored = np.ascontiguousarray(np.rot90(np.dstack([TWELVE_BIT] * 3)))
    plain = imagecodecs.png_encode(stored)
    chunk = b"eXIf" + exif(6)[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    assert_shows(read(write(plain[:33] + chunk + plain[33:])), RAMP)


def test_white_is_zero_tiff_is_inverted(write):
    content = imagecodecs.tiff_encode(4095 - TWELVE_BIT, photometric="miniswhite")
    assert_shows(read(write(content)), RAMP)


def test_float_tiff_is_scaled_by_its_range(write):
    assert_shows(read(write(encoded(Image.fromarray(RAMP / np.float32(255)), "TIFF"))), RAMP)


def test_cmyk_keeps_its_colours(write):
    red = Image.new("RGB", (16, 16), (200, 30, 30))
    assert_shows(read(write(encoded(red.convert("CMYK"), "JPEG"))), np.asarray(red), 3)


def test_what_lies_under_transparency_is_not_shown(write):
    alpha = np.where(np.arange(64) < 32, 255, 0).astype(np.uint8) + np.zeros_like(RAMP)
    picture = read(write(encoded(Image.fromarray(np.dstack([RAMP, alpha])))))
    assert_shows(picture, np.where(alpha, RAMP, 0))


def test_mpo_gives_its_first_frame(write):
    second = Image.new("L", (64, 48))
    content = encoded(Image.fromarray(RAMP), "MPO", save_all=True, append_images=[second])
    assert_shows(read(write(content)), RAMP, 6)


def test_dots_per_inch_are_no_scale(write):
    assert read(write(encoded(Image.fromarray(RAMP), "JPEG", dpi=(254, 254)))).scale is None


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty_file"),
        (b"%PDF-1.7 a letter", "unsupported_format"),
        (encoded(Image.effect_noise((200, 200), 60), "JPEG")[:5000], "undecodable"),
    ],
    ids=["empty", "pdf", "truncated"],
)
def test_a_bad_file_is_refused_without_its_name(write, content, code):
    with pytest.raises(PharynxError) as refusal:
        read(write(content))
    assert refusal.value.code == code
    assert "no-ending" not in refusal.value.message


def test_too_many_pixels_are_refused_from_the_header(write):
    header = encoded(Image.new("1", (12_000, 11_000)))[:200]
    with pytest.raises(PharynxError, match="120 megapixels"):
        inspect_picture(write(header), Limits())
