"""The same colours, however a camera saved them."""

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageCms

from pharynx.errors import PharynxError
from pharynx.media.limits import Limits
from pharynx.media.photos import is_video, read_clip, read_photo
from tests.harness import encoded
from tests.media.files import RAMP, dicom, saved
from tests.media.videos import numbered, write_video
from tests.photos.files import flat, jpeg, written

RED = flat(200, 60)


def colour_of(pixels):
    return pixels.reshape(-1, 3).mean(0).tolist()


def first_frame(path):
    return next(read_clip(path, Limits(), None))[1].in_colour()


def test_a_colour_profile_is_applied_and_a_broken_one_ignored(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    for profile, expected in (swapped, [60, 200, 90]), (srgb[:200], [200, 60, 90]):
        path = written(tmp_path / "photo", jpeg(RED, icc_profile=profile))
        assert colour_of(read_photo(path, Limits(), 750).pixels) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_photo_is_shrunk_alike_in_any_format(tmp_path, format):
    path = written(tmp_path / "photo", encoded(Image.new("L", (1600, 1200)), format))
    photo = read_photo(path, Limits(), 250)
    assert (photo.pixels.shape, photo.width, photo.height) == ((300, 400, 3), 1600, 1200)


@pytest.mark.parametrize("white", [2**12 - 1, 2**16 - 1])
def test_a_dim_photo_in_deep_colour_stays_dim(tmp_path, white):
    dim = np.dstack([RAMP // 8 + 10, RAMP // 16, RAMP // 16])
    path = written(tmp_path / "photo", imagecodecs.png_encode(np.uint16(dim / 255 * white)))
    assert np.array_equal(read_photo(path, Limits(), 750).pixels, dim)


def test_a_video_and_a_dicom_cine_give_their_colours(tmp_path):
    cine = saved(dicom(np.stack([RED] * 3), "RGB"), tmp_path)
    for path in write_video(tmp_path / "clip.mp4", [RED] * 3), cine:
        assert is_video(path, Limits())
        assert colour_of(first_frame(path)) == pytest.approx([200, 60, 90], abs=4)


@pytest.mark.parametrize(("transfer", "white"), [("arib-std-b67", 0.75), ("smpte2084", 0.58)])
def test_the_white_of_an_hdr_video_is_white(tmp_path, transfer, white):
    frames = [np.full((96, 96), round(255 * white), np.uint8)] * 3
    options = {"x264-params": f"transfer={transfer}:colorprim=bt2020"}
    path = write_video(tmp_path / "clip.mov", frames, options=options)
    assert colour_of(first_frame(path)) == pytest.approx([255] * 3, abs=6)


def test_a_long_video_and_a_file_of_neither_kind_are_refused(tmp_path):
    with pytest.raises(PharynxError, match="limit of 1 seconds"):
        is_video(write_video(tmp_path / "clip.mp4", numbered(60)), Limits(photo_video_seconds=1))
    with pytest.raises(PharynxError, match="no photo or video"):
        is_video(written(tmp_path / "notes", b"Say ah. " * 99), Limits())
