"""Losses, export and whole training runs."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from pharynx.analyses.cephalogram.landmarks import RATIO_LANDMARKS
from pharynx.analyses.cephalogram.ratio import Nasopharynx
from pharynx_training.cephalogram import designs
from pharynx_training.cephalogram.cohort import read_cohort
from pharynx_training.cephalogram.train import train
from pharynx_training.request import Request
from tests.harness import pharynx

pytestmark = pytest.mark.full
torch = pytest.importorskip("torch", reason="`make test-full` installs it")

from pharynx_training import export  # noqa: E402
from pharynx_training.cephalogram import losses  # noqa: E402

EFFORT = 0.06
TRUTH = torch.tensor([[[10.0, 30], [19, 22], [50, 33], [36, 23]]])


def test_the_ratio_that_is_learnt_is_the_one_that_is_served():
    served = Nasopharynx(*(complex(*point) for point in TRUTH[0].tolist())).ratio()
    assert losses.an_ratio(TRUTH, RATIO_LANDMARKS).item() == pytest.approx(served, abs=1e-4)


@pytest.mark.parametrize(("ba", "ar", "expected"), [(2, 2, [0, 2]), (-2, 2, [2, 0])])
def test_the_line_losses_tell_a_turn_from_a_shift(ba, ar, expected):
    truth, found = torch.tensor([[[0.0, 0], [10, 0]]]), torch.tensor([[[3.0, ba], [9, ar]]])
    rotation_and_translation = losses.line_losses(found, truth, torch.ones(1, 2), ["Ba", "Ar"])
    assert [loss.item() for loss in rotation_and_translation] == pytest.approx(expected, abs=1e-3)


def test_a_missing_landmark_teaches_nothing():
    heatmaps = torch.randn(1, 4, 16, 16, requires_grad=True)
    points = (TRUTH + 1).requires_grad_()
    weights = torch.tensor([[0.0, 1, 1, 1]])
    total = losses.heatmap_loss(heatmaps, TRUTH, weights) + losses.distance_loss(
        points, TRUTH, weights
    )
    total += losses.ratio_loss(points, TRUTH, weights, RATIO_LANDMARKS)
    (total + sum(losses.line_losses(points, TRUTH, weights, RATIO_LANDMARKS))).backward()
    assert (
        heatmaps.grad[0].flatten(1).any(1).tolist()
        == points.grad[0].any(1).tolist()
        == [False, True, True, True]
    )


def test_the_parity_check_notices_another_network(tmp_path):
    import onnx

    from pharynx_training.onnx_file import ParityError, write_checked

    class Filter(torch.nn.Conv2d):
        def forward(self, views):
            return (super().forward(views),)

    samples, path = torch.randn(2, 2, 8, 8), tmp_path / "filter.onnx"
    export.export(Filter(2, 4, 3), samples, {"out": 1e-4}, path)
    others = [Filter(2, 4, 3)(samples)[0].detach().numpy()]
    with pytest.raises(ParityError):
        write_checked(onnx.load(path), samples.numpy(), others, {"out": 1e-4}, path)


@pytest.fixture(scope="module")
def site(data, tmp_path_factory):
    """The public films as if a site's clinicians had placed only the paper's four points."""
    folder = tmp_path_factory.mktemp("site")
    cases = [case for case in read_cohort(data / "cephalogram") if case.split == "train"]
    with (folder / "films.csv").open("w") as films, (folder / "landmarks.csv").open("w") as labels:
        csv.writer(films).writerows(
            [
                ("file", "patient_id", "mm_per_px"),
                *((c.path.absolute(), c.patient, c.mm_per_px) for c in cases),
            ]
        )
        rows = csv.writer(labels)
        rows.writerow(["file", "landmark", "x", "y", "origin"])
        for number, case in enumerate(cases):
            for name in RATIO_LANDMARKS[: 3 if number % 10 == 0 else 4]:
                rows.writerow(
                    [case.path.absolute(), name, *np.mean(case.ratings[name], 0), "clinician"]
                )
    return folder


def analysed_with(pack, data):
    film = data / "cephalogram/images/isbi2015_001.jpg"
    run = pharynx(
        "analyze", "cephalogram", film, "--json", packs=json.dumps({"cephalogram": str(pack)})
    )
    return json.loads(run.stdout)


def test_a_site_with_four_landmarks_trains_a_pack_that_gives_findings(site, data):
    options = "--out", site / "pack", "--effort", EFFORT, "--checkpoints", site / "checkpoints"
    run = pharynx("train", "cephalogram", site / "films.csv", *options)
    assert run.returncode == 0, run.stderr
    assert "and the trained model differ" in run.stderr
    assert "not estimable" in run.stdout
    card = json.loads((site / "pack/card.json").read_text())
    assert card["metrics"]["reserved"]["clinician_landmarks_error_mm"]["value"] < 3.5
    assert not any(str(site).encode() in path.read_bytes() for path in (site / "pack").iterdir())

    record = analysed_with(site / "pack", data)
    assert (record["models"][0]["evidence"], set(record["result"]["landmarks"])) == (
        "clinical",
        set(RATIO_LANDMARKS),
    )
    assert record["result"]["finding"] in ("normal", "borderline")


def test_headnet_trains_exports_and_is_served(site, data, monkeypatch):
    brief = replace(designs.HEADNET, steps=60, batch=2)
    monkeypatch.setitem(designs.DESIGNS, "headnet", ((brief, 1),))
    card = train(
        Request(site, site / "headnet", "headnet", effort=EFFORT, checkpoints=site / "checkpoints")
    )
    assert set(card.files) == {"locator.onnx", "headnet.onnx"}
    assert analysed_with(site / "headnet", data)["models"][0]["version"] == card.version
