import json
import math
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa

from pharynx.analyses.analyser import Analyser
from pharynx.analyses.pack_checks import admit
from pharynx.analyses.phonation import risk
from pharynx.analyses.phonation.schema import PhonationForm
from pharynx.errors import PharynxError
from pharynx.packs.registry import PackRegistry
from pharynx.settings import DemoSettings, Settings
from pharynx.store.store import Store
from pharynx.store.trail import AuditRow
from tests.harness import pharynx, pharynx_here
from tests.media.sounds import saved, scene, vowel
from tests.scores.packs import OFFSET, UNPROVEN, WEIGHTS, aspiration_pack


@pytest.fixture
def run(tmp_path):
    return lambda *words, **settings: pharynx_here(*words, data_dir=tmp_path / "data", **settings)


@pytest.fixture
def analyse(tmp_path):
    analyser = Analyser(Settings(data_dir=tmp_path / "data"), ["phonation"])

    def analyse(name="i", codec="pcm_s16le", **form):
        path = saved(tmp_path / "voice.mka", scene(vowel(1, vowel=name)), codec=codec)
        form = PhonationForm(**{"age": 70, "sex": "male"} | form)
        findings, models = analyser.analyse("phonation", [path], form)
        # The shipped hoarseness pack has tests of its own.
        findings.unavailable.pop("dysphonia_severity", None)
        return findings, [model for model in models if model.name == "phonation"]

    return analyse


@pytest.mark.parametrize("gain", [UNPROVEN, UNPROVEN | {"interval": (0, 0.1)}, None])
def test_a_score_must_beat_age_and_sex(tmp_path, gain):
    pack = aspiration_pack(tmp_path / "pack", gain=gain)
    with pytest.raises(PharynxError) as refusal:
        admit(pack, Settings())
    assert refusal.value.code == "unproven_pack"
    assert admit(pack, Settings(), override="A trial").ref.unproven


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"outcome": "als"}, "wrong_outcome"),
        ({"outcome": "dysphagia"}, "wrong_outcome"),
        ({"name": "cephalogram"}, "wrong_outcome"),
        ({"name": "knee"}, "bad_pack"),
        ({"evidence": "simulated"}, "weak_evidence"),
        ({"evidence": "model-labelled"}, "weak_evidence"),
        ({"thresholds": {}}, "bad_pack"),
        ({"config": {"feature_set": 0}}, "bad_pack"),
        ({"config": {"features": ["hnr_db", "charm"]}}, "bad_pack"),
        ({"config": {"features": ["hnr_db"]}}, "bad_pack"),
        ({"config": {"ages": None}}, "bad_pack"),
    ],
)
def test_no_override_lets_these_in(tmp_path, changes, code):
    with pytest.raises(PharynxError) as refusal:
        admit(aspiration_pack(tmp_path / "pack", **changes), Settings(), override="Please")
    assert refusal.value.code == code


def test_a_simulated_score_loads_only_in_the_demo_and_must_still_beat_age_and_sex(tmp_path):
    assert admit(aspiration_pack(tmp_path / "good", evidence="simulated"), DemoSettings())
    with pytest.raises(PharynxError, match="does not beat"):
        admit(aspiration_pack(tmp_path / "bad", evidence="simulated", gain=None), DemoSettings())


def test_a_changed_file_is_refused_and_nothing_is_installed(run, tmp_path):
    pack = aspiration_pack(tmp_path / "pack")
    shutil.copy(aspiration_pack(tmp_path / "other", offset=9) / "model.onnx", pack)
    assert "does not match its card" in run("packs", "install", pack).stderr
    assert "install " not in run("packs", "list").stdout


def test_an_installed_pack_scores_at_once_and_outlives_its_source(run, analyse, tmp_path):
    before, models = analyse()
    assert (before.result["aspiration_risk"], models) == (None, [])
    assert "pharynx train phonation" in before.unavailable["aspiration_risk"]

    assert run("packs", "install", aspiration_pack(tmp_path / "first")).returncode == 0
    shutil.rmtree(tmp_path / "first")
    after, (model,) = analyse()
    terms = {name: weight * after.result["features"][name] for name, weight in WEIGHTS.items()}
    given = after.result["aspiration_risk"]
    assert given["contributions"] == pytest.approx(terms, abs=1e-3)
    assert given["score"] == pytest.approx(
        1 / (1 + math.exp(-OFFSET - sum(terms.values()))), abs=1e-3
    )
    assert (after.unavailable, model.version, given["unproven"]) == ({}, "first", False)


def test_a_score_is_withheld_outside_what_its_pack_learnt(run, analyse, tmp_path):
    run("packs", "install", aspiration_pack(tmp_path / "pack"))
    for case, why in [
        ({"age": None}, "needs `age`"),
        ({"sex": "unknown"}, "needs `age`, and `sex`"),
        ({"age": 9}, "ages 40 to 90"),
        ({"name": "a"}, "vowel is “other”"),
        ({"codec": "aac"}, "coding is “lossy”"),
    ]:
        findings, _ = analyse(**case)
        assert (findings.status, findings.result["aspiration_risk"]) == ("done", None)
        assert why in findings.unavailable["aspiration_risk"]


def test_a_score_is_withheld_for_a_new_device_and_for_a_feature_far_out(run, analyse, tmp_path):
    config = {"devices": ["Zoom H5"], "ranges": {"jitter_local": [0, 0.02]}}
    run("packs", "install", aspiration_pack(tmp_path / "pack", config=config))
    recorder = "Default - Microphone (2- ZOOM H5) (1686:0156); echo cancellation off, noise"
    assert analyse(device=recorder)[0].unavailable == {}
    assert "“Zoom H6” is new" in analyse(device="Zoom H6")[0].unavailable["aspiration_risk"]
    assert "Send `device`" in analyse()[0].unavailable["aspiration_risk"]

    config = {"ranges": {"hnr_db": [0, 2]}}
    run("packs", "install", aspiration_pack(tmp_path / "rough", config=config))
    findings, _ = analyse(device="any")
    assert (findings.status, findings.result["aspiration_risk"]) == ("done", None)
    assert "far outside the 0 to 2" in findings.unavailable["aspiration_risk"]


def test_a_pack_that_pooled_the_oldest_scores_them_as_it_learnt_them(
    analyse, tmp_path, monkeypatch
):
    ages, network_input = [], risk.network_input
    monkeypatch.setattr(
        risk, "network_input", lambda *row: ages.append(row[1]) or network_input(*row)
    )
    for and_over in False, True:
        pack = aspiration_pack(tmp_path / str(and_over), config={"and_over": and_over})
        PackRegistry(tmp_path / "data").install(pack, lambda _: None)
        assert [not analyse(age=age)[0].unavailable for age in (93, 101)] == [True, and_over]
    assert ages == [93, 90, 90]


def test_rollbacks_go_back_one_installation_at_a_time(run, analyse, tmp_path):
    first, second = (
        aspiration_pack(tmp_path / "first"),
        aspiration_pack(tmp_path / "second", offset=9),
    )
    for pack in first, second, second:
        run("packs", "install", pack)
    for versions in ["second"], ["first"], []:
        assert [model.version for model in analyse()[1]] == versions
        assert run("packs", "rollback", "phonation").returncode == (0 if versions else 1)


def test_an_override_is_recorded_and_marks_every_score(run, analyse, tmp_path):
    pack = aspiration_pack(tmp_path / "pack", gain=UNPROVEN)
    assert "does not beat age and sex" in run("packs", "install", pack).stderr
    assert run("packs", "install", pack, "--override", " ").returncode == 1
    run("packs", "install", pack, "--override", "For trial 7").check_returncode()
    findings, (model,) = analyse()
    assert (findings.result["aspiration_risk"]["unproven"], model.unproven) == (True, True)
    assert [reason.code for reason in findings.reasons] == ["unproven"]
    run("packs", "rollback", "phonation")
    assert "overriding the evidence rule: For trial 7" in run("packs", "list").stdout
    with Store(Settings(data_dir=tmp_path / "data")).engine.connect() as connection:
        trail = connection.execute(sa.select(AuditRow.action, AuditRow.detail)).all()
    assert [action for action, _ in trail] == ["pack_install", "pack_rollback"]
    assert (
        json.loads(trail[0].detail).items()
        >= {"override": "For trial 7", "sha256": model.sha256}.items()
    )


def test_installing_copies_neither_the_report_nor_the_list_of_recordings(run, tmp_path):
    pack = aspiration_pack(tmp_path / "pack")
    for name in "report.html", "seen.json":
        (pack / name).touch()
    run("packs", "install", pack).check_returncode()
    assert {path.name for path in tmp_path.glob("data/packs/*/*")} == {"card.json", "model.onnx"}


def test_a_pack_of_marks_can_be_installed_too(run, tmp_path):
    shipped = Path(__file__).parents[2] / "models" / "cephalogram"
    pinned = json.dumps({"cephalogram": str(shipped)})
    assert "Unset it" in run("packs", "install", shipped, packs=pinned).stderr
    run("packs", "install", shipped).check_returncode()
    assert "(model-labelled, installed)" in run("packs", "list").stdout


def test_no_setting_gets_round_the_rule(run, tmp_path):
    pack = aspiration_pack(tmp_path / "pack", evidence="simulated")
    voice = saved(tmp_path / "voice.wav", vowel())
    pinned = run("analyze", "phonation", voice, packs=json.dumps({"phonation": str(pack)}))
    assert "must go through `pharynx packs install`" in pinned.stderr
    assert "only in the demo" in run("packs", "install", pack, demo="true").stderr

    run("demo", "packs", "install", pack).check_returncode()
    for command in ["serve", "--port", 0], ["worker"], ["analyze", "phonation", voice]:
        assert "demo's folder" in pharynx(*command, data_dir=tmp_path / "data/demo").stderr
    shutil.copytree(tmp_path / "data/demo/packs", tmp_path / "data/packs")
    assert "only in the demo" in run("analyze", "phonation", voice).stderr


def test_the_demo_leaves_alone_a_folder_that_only_has_its_name(run, tmp_path):
    pharynx_here("keys", "create", "real", "--role", "admin", data_dir=tmp_path / "data/demo")
    assert "something other than the demo" in run("demo", "keys", "list").stderr
