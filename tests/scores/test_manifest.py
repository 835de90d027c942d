"""What a dry run checks. It needs neither torch nor scikit-learn."""

import shutil
from functools import partial

import numpy as np
import pytest

from pharynx.analyses.swallow_sound.analysis import SwallowSound
from pharynx.errors import PharynxError
from pharynx_training.phonation.train import PAS
from pharynx_training.request import Request
from pharynx_training.scores.cohort import measure_cohort
from pharynx_training.scores.manifest import read_manifest
from pharynx_training.scores.sounds import measure_sound
from pharynx_training.swallow_sound.train import DESIGNS, _read
from tests.harness import pharynx
from tests.media.sounds import gulp, saved, scene

HEADER = "file,patient_id,age,sex,hyodo,start_s,end_s,evidence\n"
HYODO, MEASURE = DESIGNS["two-class"], partial(measure_sound, "swallow-sound", _read)


@pytest.fixture
def read(tmp_path):
    (tmp_path / "more").mkdir()
    for seed, name in enumerate(["a.wav", "b.wav", "more/c.wav"]):
        saved(tmp_path / name, scene(gulp(seed=seed), gulp(), rate=8000), 8000)

    def read(text):
        (tmp_path / "list.csv").write_text(text, encoding="utf-8")
        request = Request(tmp_path / "list.csv", tmp_path / "out", evidence="clinical")
        return read_manifest(request, SwallowSound(), HYODO)

    return read


def test_the_classes_are_the_papers():
    assert [PAS.class_of(pas) for pas in range(1, 9)] == [0, 0, None, None, None, 1, 1, 1]
    grades = [DESIGNS["four-class"].class_of(score) for score in range(13)]
    assert grades == [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3]
    assert [HYODO.class_of(score) for score in (0, 1, 12)] == [0, 1, 1]


def test_a_sheet_as_excel_saves_it_reads_like_a_clean_one(read):
    clean = read(f"{HEADER}a.wav,007,71.5,male,3\nmore/c.wav,8,60,female,0\n")
    sheet = "\ufeffClinic\r\n\r\nFile;Patient ID;Age;Sex;Hyodo\r\na.wav;007;71,5;M;3,0\r\n;;;;\r\n"
    assert read(f"{sheet}more\\c.wav;8;60; Female ;0\r\n") == clean
    assert clean[0].patient == "007"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("gone.wav,2,70,f,1", "no file gone.wav"),
        ("b.wav,,70,f,1", "`patient_id` is empty"),
        ("b.wav,2,,f,1", "`age` is empty"),
        ("b.wav,2,1954,f,1", "130"),
        ("b.wav,2,70,1,1", "`sex` is '1'"),
        ("b.wav,2,70,f,13", "from 0 to 12"),
        ("b.wav,2,70,f,2.5", "whole number"),
        ("b.wav,2,70,f,1,,,simulated", "not clinical"),
        ("./a.wav,1,70,f,1", "also on list.csv, line 2"),
    ],
)
def test_a_doubtful_row_is_an_error_that_names_its_line(read, line, complaint):
    with pytest.raises(PharynxError, match=f"line 3: .*{complaint}"):
        read(f"{HEADER}a.wav,1,70,f,1\n{line}\n")


def test_listed_spans_replace_the_proposed_ones_and_a_copy_joins_its_patients(read, tmp_path):
    shutil.copy(tmp_path / "a.wav", tmp_path / "copy.wav")
    saved(tmp_path / "silent.wav", np.zeros(8000))
    lines = ["a.wav,1,70,f,1", "copy.wav,2,70,f,1", "b.wav,2,70,f,1,1,2", "silent.wav,3,70,f,0"]
    entries = read(HEADER + "\n".join([*lines, "more/c.wav,4,70,f,"]))
    cohort = measure_cohort(entries, HYODO, MEASURE)
    assert [(e.patient, e.rows.shape) for e in cohort.examples] == [("1", (2, 83)), ("1", (1, 83))]
    assert cohort.left_out.total() == 3
    with pytest.raises(PharynxError, match="same recording in another class"):
        measure_cohort(read(f"{HEADER}{lines[0]}\ncopy.wav,2,70,f,0"), HYODO, MEASURE)


def test_a_dry_run_needs_an_outcome_its_own_column_and_enough_patients(tmp_path):
    def dry_run(patients, *options):
        folder = tmp_path / str(patients)
        pharynx(
            "demo",
            "cohort",
            "swallow-sound",
            "--out",
            folder,
            "--patients",
            patients,
            data_dir=tmp_path,
        )
        out = "--out", tmp_path / "pack", "--dry-run"
        run = pharynx("train", "swallow-sound", folder / "manifest.csv", *out, *options)
        return run.stdout + run.stderr

    simulated = "--evidence", "simulated"
    assert "--outcome dysphagia" in dry_run(8, *simulated)
    assert "--evidence clinical" in dry_run(8, "--outcome", "dysphagia")
    assert "needs the columns file, patient_id, age, sex, label" in dry_run(
        8, "--outcome", "als", *simulated
    )
    assert "2 normal, 6 dysphagic" in dry_run(8, "--outcome", "dysphagia", *simulated)
    assert "fit for training" in dry_run(40, "--outcome", "dysphagia", *simulated)
    assert not (tmp_path / "pack").exists()
