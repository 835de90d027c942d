"""Pictures of more than one film, made of drawn skulls."""

import numpy as np
import pytest
from PIL import Image

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.cephalogram.schema import CephalogramForm
from pharynx.settings import Settings
from pharynx_training.demo.skull import draw_skull


@pytest.fixture(scope="module")
def analyse(tmp_path_factory):
    analyser, path = Analyser(Settings()), tmp_path_factory.mktemp("films") / "films.bmp"
    films = [draw_skull(growth_mm, np.random.default_rng(0)) for growth_mm in (0, 4)]

    def analyse(layout):
        Image.fromarray(layout(*films)).save(path)
        return analyser.analyse("cephalogram", [path], CephalogramForm())[0]

    return analyse


@pytest.mark.parametrize(
    "layout",
    [
        lambda *films: np.hstack(films),
        lambda *films: np.vstack(films),
        lambda one, other: np.hstack([one, other[:, ::-1]]),
        lambda one, other: np.block([[one, other], [other, one]]),
    ],
    ids=["side by side", "stacked", "face to face", "four"],
)
def test_several_skulls_get_a_reason_and_no_ratio(analyse, layout):
    findings = analyse(layout)
    assert (findings.status, findings.reasons[0].code) == ("not_assessable", "several_skulls")
    assert (findings.result["an_ratio"], findings.result["landmarks"]) == (None, {})


@pytest.mark.parametrize("margin", [0, 600])
def test_one_skull_is_measured_whatever_lies_beside_it(analyse, margin):
    assert analyse(lambda one, _: np.pad(one, ((0, 0), (margin, 0)))).status == "done"
