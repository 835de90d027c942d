"""The table of words has to keep up with the schemas."""

from typing import get_args

import pytest

from pharynx.analyses.cephalogram import schema as cephalogram
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.findings import Status
from pharynx.analyses.phonation.schema import FEATURES
from pharynx.analyses.registry import ANALYSES
from pharynx.analyses.swallow_sound.grading import FOUR_CLASSES, TWO_CLASSES
from pharynx.analyses.vfss import schema as vfss
from pharynx.exports import wording
from pharynx.exports.contents import SECTIONS


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (ANALYSES, wording.KINDS),
        (ANALYSES, SECTIONS),
        (get_args(Status), wording.STATUSES),
        (get_args(cephalogram.Finding), wording.FINDINGS["cephalogram"]),
        (get_args(vfss.Finding), wording.FINDINGS["vfss"]),
        (get_args(vfss.Consistency), wording.CONSISTENCIES),
        (TWO_CLASSES | FOUR_CLASSES, wording.FINDINGS["swallow-sound"]),
        (LANDMARKS, wording.LANDMARKS),
        (FEATURES, wording.MEASURES),
        ([name for a in ANALYSES.values() for name in a.outcomes.model_fields], wording.OUTCOMES),
        ([a.score.outcome for a in ANALYSES.values() if a.score], wording.SCORES),
    ],
)
def test_every_name_has_words(names, words):
    assert not set(names) - set(words)


def test_a_measure_is_shown_in_the_unit_that_clinicians_use():
    assert wording.MEASURES["jitter_local"].text(0.0123) == "1.23%"
    assert wording.MEASURES["response_time_s"].text(-0.001) == "0.00 s"
    assert wording.MEASURES["hnr_db"].text(None) == "not measurable"


def test_rounding_never_hides_which_side_of_a_limit_a_value_is_on():
    ratio = wording.MEASURES["an_ratio"]
    assert ratio.beside(0.6004, 0.6) == ("0.6004", "0.6000")
    assert ratio.beside(0.6, 0.6) == ("0.60", "0.60")
    assert ratio.beside(0.712, 0.6) == ("0.71", "0.60")
