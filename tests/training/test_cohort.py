"""The trainer's reading and checking of a site's films, none of which needs torch."""

import numpy as np
import pytest
from PIL import Image

from pharynx.analyses.cephalogram.film import POSES, apply
from pharynx.analyses.cephalogram.landmarks import LANDMARKS
from pharynx.errors import PharynxError
from pharynx_training.cephalogram.cohort import label_origins, read_cohort
from pharynx_training.cephalogram.train import prepare
from pharynx_training.cephalogram.upright import upright_examples
from pharynx_training.request import Request
from tests.harness import pharynx

POINTS = {"Ba": (10, 30), "Ar": (19, 22), "PNS": (50, 33), "Ad": (36, 23)}


@pytest.fixture
def site(tmp_path):
    films, labels = ["file,patient_id,split"], ["file,landmark,x,y,origin"]
    for n in range(70):
        Image.new("L", (64, 48), n).save(tmp_path / f"{n}.png")
        films.append(f"{n}.png,{n:03},{'test' if n >= 65 else 'train'}")
        labels += [f"{n}.png,{name},{x},{y},clinician" for name, (x, y) in POINTS.items()]
    (tmp_path / "films.csv").write_text("\n".join(films) + "\n")
    (tmp_path / "landmarks.csv").write_text("\n".join(labels) + "\n")
    return tmp_path


def append(path, line):
    path.write_text(f"{path.read_text()}{line}\n")


def test_raters_are_averaged_and_the_weakest_origin_counts(site):
    append(site / "landmarks.csv", "0.png,ba,12,34,Model-labelled")
    cases = read_cohort(site)
    assert list(cases[0].points[LANDMARKS.index("Ba")]) == [11, 32]
    assert np.isnan(cases[0].points[LANDMARKS.index("S")]).all()
    assert label_origins(cases).items() >= {"Ba": "model-labelled", "Ar": "clinician"}.items()


def test_test_patients_are_neither_learnt_from_nor_reserved(site):
    prepared = prepare(Request(site, site / "pack"), "cascade")
    patients = sorted(case.patient for case in prepared.learning + prepared.reserved)
    assert patients == [f"{n:03}" for n in range(65)]
    assert (len(prepared.reserved), set(prepared.recipe.template)) == (10, set(POINTS))


@pytest.mark.parametrize("pose", [pose for pose in POSES if not pose.inverted])
def test_a_film_is_turned_upright_by_its_labels(site, pose):
    case, upright = read_cohort(site)[0], np.array(list(POINTS.values()))
    Image.new("L", (48, 64) if pose.transposed else (64, 48)).save(case.path)
    stored = apply(pose.to_stored(64, 48), upright)
    case.ratings = {name: [point] for name, point in zip(POINTS, stored, strict=True)}
    assert upright_examples([case])[0].points[
        [LANDMARKS.index(name) for name in POINTS]
    ] == pytest.approx(upright)


def test_a_film_without_the_four_points_is_turned_like_the_others(site):
    face = {"S": [(20, 5)], "N": [(55, 4)], "Me": [(50, 45)]}
    guide, mirrored = read_cohort(site)[:2]
    guide.ratings |= face
    mirrored.ratings = {name: [(64 - x, y)] for name, [(x, y)] in face.items()}
    assert list(upright_examples([mirrored, guide])[0].points[0]) == [20, 5]


@pytest.mark.parametrize(
    ("table", "line", "complaint"),
    [
        ("films.csv", "copy.png,001,test", "also in `train`"),
        ("films.csv", "copy.png,999,test", "same film"),
        ("films.csv", "0.png,000,train", "listed twice"),
        ("films.csv", "gone.png,999,train", "no file gone.png"),
        ("films.csv", "copy.png,,train", "`patient_id` is empty"),
        ("landmarks.csv", "gone.png,Ba,1,1,clinician", "not in films.csv"),
        ("landmarks.csv", "0.png,Knee,1,1,clinician", "line 282.*Use one of"),
        ("landmarks.csv", "0.png,S,1,1,", "`origin`"),
        ("landmarks.csv", "0.png,S,900,1,clinician", "S lies outside"),
    ],
)
def test_a_flaw_is_named_before_training(site, table, line, complaint):
    (site / "copy.png").write_bytes((site / "0.png").read_bytes())
    append(site / table, line)
    with pytest.raises(PharynxError, match=complaint):
        prepare(Request(site, site / "pack"), "cascade")


def test_a_dry_run_reports_and_writes_nothing(site):
    run = pharynx("train", "cephalogram", site / "films.csv", "--out", site / "pack", "--dry-run")
    assert (run.returncode, (site / "pack").exists()) == (0, False)
    assert "55 films to learn from and 10 reserved" in run.stderr


def test_a_folder_in_use_is_not_overwritten(site):
    assert "in use" in pharynx("train", "cephalogram", site, "--out", site).stderr
