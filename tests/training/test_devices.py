"""Sources that label by different rules, and a device that is left out."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from pharynx.analyses.cephalogram.config import InferenceConfig
from pharynx.analyses.cephalogram.film import Film
from pharynx.analyses.cephalogram.finder import Detection
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.analyses.cephalogram.schema import CephalogramMarks
from pharynx.packs.pack import read_card, shipped_folder
from pharynx_training.cephalogram import rules
from pharynx_training.cephalogram.cohort import read_cohort
from pharynx_training.cephalogram.designs import template_rows
from pharynx_training.cephalogram.evaluation import Comparison
from pharynx_training.cephalogram.pseudo_labels import completed
from pharynx_training.cephalogram.samples import Example
from pharynx_training.cephalogram.split import FROM_A_PACK, split_train

CONFIG = InferenceConfig.of(read_card(shipped_folder("cephalogram"))[0])
# From the template to a film that faces left, at 5 px a unit.
MIRRORED = np.array([[-5, 0], [0, 5]])


def film(case, source, names, lip=(0, 0)):
    """Proposed exactly at the template, and labelled there but for the lower lip."""
    at = {name: np.array(point) @ MIRRORED + 900 for name, point in CONFIG.template.items()}
    point = {"state": "proposed", "uncertainty_px": 1, "training_labels": "clinician"}
    marks = CephalogramMarks(
        image={"width": 2000, "height": 2000, "pixel_aspect": 1},
        scale=None,
        landmarks={name: {"x": x, "y": y} | point for name, (x, y) in at.items()},
        interval_factor=1,
    )
    ratings = {name: [tuple(at[name] + (name == "LL") * (lip @ MIRRORED))] for name in names}
    row = replace(case.row, cells=case.row.cells | {"source": source})
    return Comparison(replace(case, entry=replace(case.entry, rows=[row]), ratings=ratings), marks)


def test_the_fullest_sources_rule_is_served_and_the_others_are_moved_to_it(data):
    case = read_cohort(data / "cephalogram")[0]
    full, brief = film(case, "full", LANDMARKS), film(case, "brief", LANDMARKS[:19], (1, 3))
    offsets = rules.measure_offsets([full] * 20 + [brief] * 40, CONFIG.template)
    assert offsets == {"brief": {"LL": pytest.approx((1, 3), abs=0.1)}}
    moved = rules.by_served_rule(brief.case, CONFIG.model_copy(update={"source_offsets": offsets}))
    assert moved.points[:19] == pytest.approx(full.case.points[:19], abs=0.05)
    assert rules.measure_offsets([full] * 20 + [brief] * 19, CONFIG.template) == {}


def test_a_proposal_that_strays_gives_way_to_the_shape_of_the_complete_films():
    random, template = np.random.default_rng(0), template_rows(CONFIG.template)
    blank = Film(np.zeros((8, 8), np.uint8))
    shapes = [Example(blank, 5 * template + random.normal(0, 2, template.shape)) for _ in range(40)]
    partial = Example(blank, np.vstack([3 * template[:-2], np.full((2, 2), np.nan)]))
    proposed = 3 * template + np.vstack([np.zeros((29, 2)), [3, 0], [90, 0]])
    detector = SimpleNamespace(find=lambda film: Detection(film, proposed, np.ones(31), 3))
    filled = completed([*shapes, partial], CONFIG.template, detector)[-1]
    assert filled.points[-2:] - 3 * template[-2:] == pytest.approx(
        np.array([[3, 0], [0, 0]]), abs=1
    )
    assert filled.weights[-3:].tolist() == [1, 0.3, 0.3]


def test_a_whole_device_is_reserved_unless_a_pack_is_only_tuned(data):
    cohort = read_cohort(data / "cephalogram") + read_cohort(data / "cephalogram_aariz")
    split = split_train(cohort, seed=0)
    assert split.unseen_device == "Hyperion X5"
    assert {case.device for case in split.reserved} == {"", "Hyperion X5"}
    assert "Hyperion X5" not in {case.device for case in split.training}
    assert {case.split for case in split.cases} == {"train"}
    assert split_train(cohort, 0, FROM_A_PACK).unseen_device == ""
