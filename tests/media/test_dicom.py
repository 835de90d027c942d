import imagecodecs
import numpy as np
import pydicom
import pytest
from pydicom import Dataset, uid
from pydicom.pixels import convert_color_space

from pharynx.errors import PharynxError
from tests.media.files import RAMP, assert_shows, compressed, dicom, read, saved

DEEP = RAMP.astype(np.uint16) * 16
COLOUR = np.dstack([RAMP, 255 - RAMP, np.full_like(RAMP, 40)])


@pytest.fixture
def shown(tmp_path):
    return lambda dataset: read(saved(dataset, tmp_path))


def table(first, entries):
    item = Dataset()
    item.add_new("LUTDescriptor", "US", [len(entries), first % 2**16, 16])
    item.add_new("LUTData", "OW", np.asarray(entries, "<u2").tobytes())
    return [item]


@pytest.mark.parametrize("shape", [{}, {"PresentationLUTShape": "INVERSE"}])
def test_monochrome1_is_inverted_once(shown, shape):
    assert_shows(shown(dicom(4080 - DEEP, "MONOCHROME1", 12, **shape)), RAMP)


def test_rescale_then_window_then_inversion(shown):
    dataset = dicom(DEEP, "MONOCHROME1", 12, RescaleSlope=2, RescaleIntercept=-1000)
    dataset.WindowCenter, dataset.WindowWidth = [1040.5, 9], [4081, 9]
    assert_shows(shown(dataset), 255 - np.minimum(RAMP.astype(int) * 2, 255))


def test_a_sigmoid_window_follows_the_standards_formula(shown):
    dataset = dicom(DEEP, WindowCenter=2000, WindowWidth=1500, VOILUTFunction="SIGMOID")
    assert_shows(shown(dataset), 255 / (1 + np.exp(-4 * (DEEP - 2000.0) / 1500)))


@pytest.mark.parametrize("window", [(None, None), (0, 0)])
def test_an_empty_window_means_the_range_in_use(shown, window):
    assert_shows(shown(dicom(DEEP, WindowCenter=window[0], WindowWidth=window[1])), RAMP)


def test_a_modality_table_may_start_below_zero(shown):
    falling = table(-2048, np.arange(4096)[::-1] * 16)
    dataset = dicom(DEEP.astype(np.int16) - 2048, bits=12, ModalityLUTSequence=falling)
    assert_shows(shown(dataset), 255 - RAMP)


def test_a_voi_table_is_applied(shown):
    dataset = dicom(RAMP, VOILUTSequence=table(0, np.arange(256) ** 2))
    assert_shows(shown(dataset), RAMP.astype(int) ** 2 / 255)


def test_padding_does_not_count_toward_the_range(shown):
    padded, expected = DEEP + 30_000, RAMP.copy()
    padded[5], expected[5] = 0, 0
    dataset = dicom(padded)
    dataset.add_new("PixelPaddingValue", "US", 0)
    assert_shows(shown(dataset), expected)


@pytest.mark.parametrize(
    ("syntax", "encode", "tolerance"),
    [
        (
            uid.JPEGLosslessSV1,
            lambda a: imagecodecs.jpeg8_encode(a, lossless=True, bitspersample=12),
            1,
        ),
        (uid.JPEGExtended12Bit, lambda a: imagecodecs.jpeg8_encode(a, 95, bitspersample=12), 3),
        (uid.JPEGLSLossless, imagecodecs.jpegls_encode, 1),
        (
            uid.JPEG2000Lossless,
            lambda a: imagecodecs.jpeg2k_encode(a, codecformat="j2k", bitspersample=12),
            1,
        ),
    ],
    ids=["lossless", "12-bit", "ls", "2000"],
)
def test_compressed_grey(shown, syntax, encode, tolerance):
    assert_shows(shown(compressed(dicom(DEEP, bits=12), syntax, encode(DEEP))), RAMP, tolerance)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_other_encodings(shown, syntax):
    dataset = dicom(DEEP)
    dataset.file_meta.TransferSyntaxUID = syntax
    assert_shows(shown(dataset), RAMP)


def test_run_length_coding(shown):
    dataset = dicom(DEEP)
    dataset.compress(uid.RLELossless)
    assert_shows(shown(dataset), RAMP)


def test_big_endian(shown):
    dataset = dicom(DEEP)
    dataset.PixelData = DEEP.astype(">u2").tobytes()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    assert_shows(shown(dataset), RAMP)


def test_a_file_with_no_preamble(tmp_path):
    dataset = dicom(DEEP)
    del dataset.file_meta
    pydicom.dcmwrite(tmp_path / "old", dataset, implicit_vr=True, little_endian=True)
    assert_shows(read(tmp_path / "old"), RAMP)


def test_native_ybr_is_converted(shown):
    assert_shows(
        shown(dicom(convert_color_space(COLOUR, "RGB", "YBR_FULL"), "YBR_FULL")), COLOUR, 2
    )


@pytest.mark.parametrize(
    ("syntax", "photometric", "frame"),
    [
        (uid.JPEGBaseline8Bit, "YBR_FULL_422", imagecodecs.jpeg8_encode(COLOUR, 98)),
        (uid.JPEGBaseline8Bit, "RGB", imagecodecs.jpeg8_encode(COLOUR, 98)),
        (uid.JPEGBaseline8Bit, "RGB", imagecodecs.jpeg8_encode(COLOUR, 98, outcolorspace="RGB")),
        (uid.JPEGLosslessSV1, "RGB", imagecodecs.jpeg8_encode(COLOUR, lossless=True)),
        (uid.JPEG2000Lossless, "YBR_RCT", imagecodecs.jpeg2k_encode(COLOUR, codecformat="j2k")),
    ],
    ids=["ybr", "ybr called rgb", "rgb", "lossless", "2000"],
)
def test_compressed_colour_is_converted_once(shown, syntax, photometric, frame):
    dataset = compressed(dicom(COLOUR, "RGB"), syntax, frame)
    dataset.PhotometricInterpretation = photometric
    assert_shows(shown(dataset), COLOUR, 8)


def test_outside_the_shutters_is_black(shown):
    dataset = dicom(
        np.full((48, 64), 200, np.uint8),
        WindowCenter=128,
        WindowWidth=256,
        ShutterShape=["RECTANGULAR", "CIRCULAR"],
        ShutterLeftVerticalEdge=31,
        ShutterRightVerticalEdge=64,
        ShutterUpperHorizontalEdge=1,
        ShutterLowerHorizontalEdge=48,
        CenterOfCircularShutter=[20, 40],
        RadiusOfCircularShutter=15,
    )
    rows, columns = np.nonzero(shown(dataset).pixels)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (4, 34, 30, 54)


@pytest.mark.parametrize(
    ("elements", "expected"),
    [
        ({}, None),
        ({"PixelSpacing": [0, 0]}, None),
        ({"PixelSpacing": None}, None),
        ({"PixelSpacing": [0.1, 0.1]}, (0.1, "pixel_spacing")),
        ({"ImagerPixelSpacing": [0.5, 0.5]}, (0.5, "detector")),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.5, 0.5]}, (0.5, "detector")),
        ({"PixelSpacing": [0.5, 0.5], "ImagerPixelSpacing": [0.5, 0.5]}, (0.5, "detector")),
        ({"PixelSpacing": [0.25, 0.25], "ImagerPixelSpacing": [0.5, 0.5]}, (0.25, "calibrated")),
        ({"NominalScannedPixelSpacing": [0.1, 0.1]}, (0.1, "scanned_film")),
    ],
)
def test_the_scale_names_its_source(shown, elements, expected):
    scale = shown(dicom(RAMP, **elements)).scale
    assert (scale and (scale.mm_per_px, scale.source)) == expected


@pytest.mark.parametrize("elements", [{"PixelSpacing": [0.2, 0.1]}, {"PixelAspectRatio": [2, 1]}])
def test_tall_pixels_are_squared(shown, elements):
    picture = shown(dicom(RAMP, **elements))
    assert (picture.width, picture.height, picture.pixel_aspect) == (64, 48, 2)
    assert picture.grey_squared().shape == (48, 32)


def test_a_cine_is_refused(shown):
    with pytest.raises(PharynxError, match="single image"):
        shown(dicom(np.stack([RAMP, RAMP])))


def test_h264_is_refused_as_a_cine(shown):
    with pytest.raises(PharynxError, match="single image"):
        shown(compressed(dicom(COLOUR, "RGB"), uid.MPEG4HP41, b"\0\0\0\1"))


def test_a_report_is_refused(shown):
    dataset = dicom(RAMP)
    del dataset.PixelData, dataset.Rows, dataset.Columns
    with pytest.raises(PharynxError, match="no image"):
        shown(dataset)


def test_a_frame_that_is_cut_short_is_refused(shown):
    frame = imagecodecs.jpeg8_encode(RAMP, 98)
    with pytest.raises(PharynxError, match="cut short"):
        shown(compressed(dicom(RAMP), uid.JPEGBaseline8Bit, frame[:-100]))


def test_a_slope_needs_no_intercept(shown):
    assert_shows(shown(dicom(DEEP, RescaleSlope=0.0625, WindowCenter=128, WindowWidth=256)), RAMP)
