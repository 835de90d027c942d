"""What a dry run checks of photos. It needs no torch."""

from types import SimpleNamespace

import numpy as np
import pytest

from pharynx.analyses.pharyngeal_images.views import resized
from pharynx.errors import PharynxError
from pharynx_training.pharyngeal_images.cohort import read_cohort
from pharynx_training.pharyngeal_images.gate.cohort import read_stills
from pharynx_training.pharyngeal_images.simulation import draw_throat
from pharynx_training.pharyngeal_images.survey import read_survey
from pharynx_training.pharyngeal_images.train import HISTORY
from pharynx_training.request import TrainingRequest
from pharynx_training.scores.folds import check_clinics, folds_of, outer_folds
from pharynx_training.scores.simulation import Patient
from pharynx_training.statistics import sensitivity_at
from pharynx_training.training_index import TrainingIndex
from pharynx_training.validation_report import Fault
from tests.media.files import dicom, saved
from tests.photos.files import flat, jpeg, written

BOX = "throat_x,throat_y,throat_width,throat_height"
HEADER = f"file,patient_id,age,sex,hypertension,clinic,accepted,accession,{BOX}"


@pytest.fixture
def sheet(tmp_path):
    for number in range(30):
        written(tmp_path / f"{number}.jpg", jpeg(flat(100 + 5 * number, 80, (96, 96))))
    return lambda *lines: written(tmp_path / "list.csv", "\n".join(lines).encode())


def cohort_of(manifest):
    request = TrainingRequest(manifest, manifest.parent / "out", evidence="clinical")
    return read_cohort(request, HISTORY)


def test_photos_are_gathered_by_visit_and_a_patient_stays_with_one_clinic(sheet):
    box = "0,0,64,64"
    lines = [
        f"{n}.jpg,p{n},60,F,{['No', 'yes'][n % 2]},{'AB'[n // 12]},yes,,{box}" for n in range(24)
    ]
    lines += [
        f"24.jpg,P0,60,F,0,a,yes,,{box}",
        f"25.jpg,p0,61,F,0,B,yes,later,{box}",
        "26.jpg,p26,60,F,0,B",
    ]
    cohort = cohort_of(sheet(HEADER, *lines))
    visits = [(len(np.load(e.photos)), e.clinic) for e in cohort.examples if e.patient == "p0"]
    assert visits == [(2, "a"), (1, "a")]
    assert cohort.validation.left_out_counts() == {
        "the service refuses it as `no_accepted_photo`": 1
    }
    assert [example.label for example in cohort.examples[:4]] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("1.jpg,p0,60,F,no,A", "`hypertension` differs from list.csv, line 2"),
        ("1.jpg,p1,60,F,maybe,A", "`hypertension` is 'maybe'"),
        ("1.jpg,p1,60,F,no,", "the clinic is empty"),
        ("1.jpg,p1,60,F,no,A,yes,,40,0,64,64", "within the photo's 96 x 96"),
        ("0.jpg,p1,60,F,no,A", "also on list.csv, line 2"),
    ],
)
def test_a_doubtful_row_is_an_error_that_names_its_line(sheet, line, complaint):
    with pytest.raises(PharynxError, match=f"line 3: .*{complaint}"):
        cohort_of(sheet(HEADER, "0.jpg,p0,60,F,yes,A", line)).validation.raise_if_invalid()


def test_a_photo_under_two_ids_joins_them_though_its_boxes_differ(sheet, tmp_path):
    written(tmp_path / "copy.jpg", (tmp_path / "0.jpg").read_bytes())
    lines = ["0.jpg,a,60,F,1,,yes,,0,0,64,64", "copy.jpg,b,60,F,1,,yes,,9,9,70,70"]
    cohort = cohort_of(sheet(HEADER, *lines, "1.jpg,b,60,F,1,,yes,,0,0,64,64"))
    assert [example.patient for example in cohort.examples] == ["a", "a"]
    assert "line 3: this visit shares a photo with list.csv, line 2" in str(cohort.validation)


def test_a_photo_is_known_again_when_it_was_shrunk_and_compressed(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("PHARYNX_DATA_DIR", str(tmp_path))
    one, other = (draw_throat(Patient(60, "male", 0), np.random.default_rng(n)) for n in (0, 1))
    for name, pixels in {"a": one, "b": resized(one, 280, 240), "c": other}.items():
        written(tmp_path / f"{name}.jpg", jpeg(pixels, quality=70))
    cohort = cohort_of(sheet(HEADER, *(f"{n}.jpg,{n},60,F,1,,yes,,0,0,200,200" for n in "abc")))
    assert [example.patient for example in cohort.examples] == ["a", "c"]
    TrainingIndex.of(cohort.case_hashes[:1]).check_no_overlap(
        cohort.case_hashes[1:], cohort.validation
    )
    assert cohort.validation.faults == {
        Fault.OVERLAP: ["list.csv, line 3: the pack learnt from this recording."]
    }


def test_a_dicom_photo_gives_its_device_as_in_an_upload(sheet, tmp_path):
    maker = {"Manufacturer": "Acme", "ManufacturerModelName": "Scope 2", "PatientID": "other"}
    saved(dicom(flat(150, 80, (96, 96)), "RGB", PatientAge="071Y", **maker), tmp_path)
    (visit,) = cohort_of(sheet(HEADER, "IM0001,a,,F,1,,yes,,0,0,64,64")).examples
    assert (visit.patient, visit.age, visit.entry.form.device) == ("a", 71, "Acme Scope 2")


def patients(clinic_of):
    return [SimpleNamespace(patient=str(n), label=n % 2, clinic=clinic_of(n)) for n in range(120)]


@pytest.mark.parametrize("clinics", [2, 3, 8])
def test_no_clinic_is_on_both_sides_of_the_split(clinics):
    examples = patients(lambda n: str(n // 2 % clinics))
    folds = outer_folds(examples, seed=0)
    assert len({(e.clinic, fold) for e, fold in zip(examples, folds, strict=True)}) == clinics
    assert set(folds) == set(range(min(clinics, 5)))
    assert set(folds_of(examples, 5, seed=0)) == set(range(5))


def test_cases_from_one_clinic_and_controls_from_another_are_refused():
    with pytest.raises(PharynxError, match="Enrol both classes at more clinics"):
        check_clinics(patients(lambda n: str(n % 2)), seed=0)


def test_sensitivity_is_read_where_specificity_is_at_least_90():
    scores, positive = np.r_[0:20, 17, 17.5, 30, 3], np.arange(24) >= 20
    assert sensitivity_at(scores, positive, 0.9) == 0.5


def test_the_gates_folds_keep_a_group_together_and_a_copy_is_an_error(sheet):
    lines = ["file,patient_id,pharynx_visible", *(f"{n}.jpg,p{n % 24},{n % 2}" for n in range(30))]
    stills = read_stills(sheet(*lines), seed=0)
    assert len({(still.patient, still.fold) for still in stills}) == 24
    with pytest.raises(PharynxError, match=r"line 32: the same photo is on list\.csv, line 2"):
        read_stills(sheet(*lines, "0.jpg,other,0"), seed=0)


def test_the_survey_needs_a_cycle_to_fit_one_to_choose_and_one_to_test(sheet):
    lines = ["cycle,age,sex,hypertension,weight_interview", "a,50,F,1,9", "b,50,M,0,9", "c,50,M,,9"]
    with pytest.raises(PharynxError, match="three cycles"):
        read_survey(sheet(*lines))
    assert read_survey(sheet(*lines, "c,20,male,no,5")).sexes.tolist() == [0, 1, 1]
