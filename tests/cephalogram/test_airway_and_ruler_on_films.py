"""The airway and the ruler as an upload gets them, on a real `train` film."""

import math

import pytest
from PIL import Image, ImageOps

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.cephalogram.schema import CephalogramForm, CephalogramMarks
from pharynx.settings import Settings

MM_PER_PX = 0.2
# From benchmarks/cephalogram_airway.csv.
LABELS = {"Ad1": (244.9, 599.2), "Ad2": (286.7, 564.0), "SP": (299.6, 627.0), "PW": (269.1, 582.5)}


@pytest.fixture(scope="module")
def analyser():
    return Analyser(Settings())


@pytest.fixture
def film(data):
    with Image.open(data / "cephalogram/images/hamedan_077.jpg") as image:
        return image.copy()


@pytest.fixture
def marks_of(analyser, tmp_path):
    def marks_of(picture, **form):
        picture.save(path := tmp_path / "film.bmp")
        findings, _ = analyser.analyse("cephalogram", [path], CephalogramForm(**form))
        return CephalogramMarks.model_validate(findings.marks)

    return marks_of


@pytest.mark.parametrize("turned", [False, True])
def test_the_airway_and_the_ruler_are_proposed_in_the_uploads_frame(marks_of, film, turned):
    marks = marks_of(ImageOps.invert(film.transpose(Image.Transpose.TRANSPOSE)) if turned else film)
    for name, label in LABELS.items():
        point = marks.landmarks[name]
        assert point.state == "proposed"
        assert math.dist((point.x, point.y), label[:: -1 if turned else 1]) < point.uncertainty_px
    ruler = marks.ruler
    assert ruler.length_mm / ruler.length_px(marks.image) == pytest.approx(MM_PER_PX, rel=0.01)
    assert (abs(ruler.end.x - ruler.start.x) > abs(ruler.end.y - ruler.start.y)) == turned
    assert (ruler.state, marks.scale_in_use) == ("proposed", None)


def test_a_film_with_a_scale_gets_no_ruler(marks_of, film):
    assert marks_of(film, mm_per_px=MM_PER_PX).ruler is None
