"""Files from real devices and other projects, against their known readings."""

import numpy as np
import pytest

from pharynx.errors import PharynxError
from tests.media.files import read

REFUSED = {
    "cine_mono2_8f.dcm": "not_a_still",
    "multiframe_no_time_big_endian.dcm": "not_a_still",
    "multiframe_no_time_jpegls.dcm": "not_a_still",
    "xa_cine_12f_jpeg2000.dcm": "not_a_still",
    "sr_no_pixels.dcm": "no_image",
}


@pytest.fixture
def formats(data):
    return lambda name: read(data / "formats" / name)


def test_every_still_is_read_and_the_rest_refused(data):
    refused = {}
    for path in [*data.glob("formats/dicom/*"), *data.glob("formats/photo/*")]:
        try:
            assert read(path).grey_squared().std() > 5, path.name
        except PharynxError as error:
            refused[path.name] = error.code
    assert refused == REFUSED


@pytest.mark.parametrize(
    ("name", "twin", "mean_difference"),
    [
        ("dicom/cr_mono1_jpeg_lossless.dcm", "dicom/cr_mono1_j2k_lossless.dcm", 0),
        ("dicom/cr_mono1_j2k_lossy.dcm", "dicom/cr_mono1_j2k_lossless.dcm", 1),
        ("dicom/cr_mono1_jpeg_extended.dcm", "dicom/cr_mono1_j2k_lossless.dcm", 1),
        ("dicom/xa_mono2_rle.dcm", "dicom/xa_mono2_jpeg_lossless.dcm", 0),
        ("dicom/pattern_mono1_modality_lut.dcm", "dicom/pattern_mono2_voi_lut.dcm", 2),
        ("dicom/pattern_mono1_voi.dcm", "dicom/pattern_mono2_voi_lut.dcm", 2),
        *(
            (f"photo/exif_orientation_{n}.jpg", "photo/exif_orientation_1.jpg", 5)
            for n in (2, 3, 6, 8)
        ),
        ("photo/gray16_be.tif", "photo/gray16_le.tif", 0),
        ("photo/rgb16.png", "photo/rgb10.heif", 4),
    ],
)
def test_twins_read_alike(formats, name, twin, mean_difference):
    difference = formats(name).pixels.astype(int) - formats(twin).pixels
    assert np.abs(difference).mean() <= mean_difference


@pytest.mark.parametrize("name", ["dx_mono1_dog", "rf_shutter"])
def test_air_and_shutters_are_dark(formats, name):
    pixels = formats(f"dicom/{name}.dcm").pixels
    assert np.median(pixels[[2, 2, -3, -3], [2, -3, 2, -3]]) < 60


def test_a_sixteen_bit_ramp_keeps_its_greys(formats):
    assert np.sort(formats("photo/gray16.png").pixels[:, 0]) == pytest.approx(
        np.linspace(0, 255, 100), abs=3
    )


def test_scales(formats):
    assert formats("dicom/cr_mono1_zero_spacing.dcm").scale is None
    assert dict(formats("dicom/dx_spacing_calibrated.dcm").scale) == {
        "mm_per_px": 0.25,
        "source": "calibrated",
    }
    assert dict(formats("dicom/dx_spacing_imager_only.dcm").scale) == {
        "mm_per_px": 0.5,
        "source": "detector",
    }


def test_an_iphone_photo_is_not_turned_twice(formats):
    picture = formats("photo/arrow.heic")
    assert (picture.width, picture.height) == (3024, 4032)
