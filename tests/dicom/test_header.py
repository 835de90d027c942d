"""What is read from a DICOM header, and what the rules make of it."""

from datetime import date

import pytest
from pydantic import ValidationError
from pydicom import dcmread, uid

from pharynx.analyses import identity
from pharynx.analyses.declaration import Form
from pharynx.errors import PharynxError
from pharynx.media.dicom_header import read_header
from pharynx.services.ingest.dicom import kind_for
from pharynx.settings import Settings
from tests.dicom.objects import cine, film
from tests.media.files import RAMP, saved

pytestmark = pytest.mark.filterwarnings("ignore:.*[Ii]nvalid value")


@pytest.fixture
def header(tmp_path):
    return lambda dataset: read_header(saved(dataset, tmp_path))


@pytest.mark.parametrize(
    ("character_set", "patient"),
    [
        ("ISO_IR 100", "Größe-7"),
        ("ISO_IR 144", "ИБ-0042"),
        ("ISO_IR 192", "患者 ٤٢"),
        ("GB18030", "王-01"),
        (["", "ISO 2022 IR 87"], "山田01"),
        (["", "ISO 2022 IR 149"], "홍-01"),
    ],
)
def test_an_id_is_read_in_the_objects_character_set(header, character_set, patient):
    dataset = film(SpecificCharacterSet=character_set, PatientID=patient, PatientName="A^B")
    assert header(dataset).origin.patient_id == patient


@pytest.mark.parametrize(
    ("elements", "age"),
    [
        ({}, 7.5),
        ({"PatientBirthDate": "20110902"}, 12.99),
        ({"PatientBirthDate": "20110901"}, 13),
        ({"PatientBirthDate": "2017.03.01", "StudyDate": "2024.09.01"}, 7.5),
        ({"PatientBirthDate": "", "PatientAge": "018M"}, 1.5),
        ({"PatientBirthDate": "19000101", "PatientAge": "009Y"}, 9),
        ({"PatientBirthDate": "20240901", "PatientAge": "000Y"}, None),
        ({"PatientBirthDate": "20171345"}, None),
        ({"PatientIdentityRemoved": "YES", "PatientAge": "008Y"}, 8),
    ],
)
def test_age_is_that_on_the_day_of_the_examination(header, elements, age):
    assert header(film(**elements)).origin.age == age


@pytest.mark.parametrize("placeholder", ["", " ", "ANON", "Anonymous", "unknown", "000000", "-"])
def test_a_placeholder_is_no_patient_id(header, placeholder):
    found = header(film(PatientID=placeholder))
    assert found.origin.patient_id is None
    identity.check(Form(patient_id="trial-7"), [found])


def test_a_pseudonym_is_used_unless_the_caller_gives_an_id(header):
    found = header(film(PatientID="S-12", PatientIdentityRemoved="YES"))
    identity.check(given := Form(patient_id="trial-7", accession="1"), [found])
    assert identity.completed(given, found.origin).patient_id == "trial-7"
    fields = identity.completed(Form(), found.origin)
    assert (fields.patient_id, fields.taken_on) == ("S-12", None)


def test_an_impossible_value_is_left_out_and_the_rest_is_kept(header):
    origin = header(film(StudyDate="29990101", PatientID="p-1")).origin
    assert origin.taken_on == date(2999, 1, 1)
    fields = identity.completed(Form(), origin)
    assert (fields.taken_on, fields.age, fields.patient_id) == (None, None, "p-1")


@pytest.mark.parametrize("other", [{"PatientID": "8"}, {"IssuerOfPatientID": "ELSEWHERE"}])
def test_a_set_must_be_of_one_patient(header, other):
    first = {"PatientID": "7", "IssuerOfPatientID": "HERE"}
    with pytest.raises(PharynxError, match="different patients"):
        identity.check(Form(), [header(film(**first)), header(film(**first | other))])


def test_a_command_takes_the_same_fields_from_a_file(tmp_path):
    given = Form(patient_id="study-3", sex="other")
    form = identity.completed_from_files(given, [saved(film(), tmp_path)])
    assert (form.patient_id, form.sex, form.age) == ("study-3", "other", 7.5)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
def test_the_pixels_are_found_in_either_encoding(tmp_path, syntax):
    dataset = film()
    dataset.file_meta.TransferSyntaxUID = syntax
    path = saved(dataset, tmp_path)
    assert path.read_bytes()[read_header(path).pixels_at :] == RAMP.tobytes()


def test_every_real_file_has_a_header(data):
    for path in (data / "formats" / "dicom").glob("*.dcm"):
        origin = read_header(path).origin
        assert origin.instance_uid == dcmread(path, force=True).get("SOPInstanceUID")
        assert identity.completed(Form(), origin).patient_id == origin.patient_id


@pytest.mark.parametrize(
    ("dataset", "kind"),
    [
        (film(), "cephalogram"),
        (film(SeriesDescription="", StudyDescription="XR Adenoids", Modality="DX"), "cephalogram"),
        (film(StudyDescription="Pano + Ceph", Modality="PX"), "cephalogram"),
        (film(StudyDescription="Pano + Ceph", SeriesDescription="Panoramic"), None),
        (film(SeriesDescription="Ceph", ViewPosition="PA"), None),
        (film(SeriesDescription="Skull, hydrocephalus shunt"), None),
        (film(SeriesDescription="Chest"), None),
        (film(SeriesDescription="Clavicle 20 deg cephalad"), None),
        (film(Modality="CT"), None),
        (cine(), "vfss"),
        (cine(SeriesDescription="Modified Barium Swallow"), "vfss"),
        (cine(SeriesDescription="Barium swallow"), None),
        (cine(SeriesDescription="VFSS AP"), None),
        (cine(frames=RAMP), None),
    ],
)
def test_the_default_rules_take_only_what_says_what_it_is(header, dataset, kind):
    if kind:
        assert kind_for(Settings().dicom_rules, "PACS", header(dataset)) == kind
    else:
        with pytest.raises(PharynxError, match="No rule"):
            kind_for(Settings().dicom_rules, "PACS", header(dataset))


def test_a_site_writes_its_own_rules_and_callers(header, monkeypatch):
    rules = '[{"kind": "pharyngeal-images", "caller": "CAM"}, {"kind": "cephalogram"}]'
    monkeypatch.setenv("PHARYNX_DICOM_RULES", rules)
    monkeypatch.setenv("PHARYNX_DICOM_CALLERS", "CAM, MAIN PACS@10.1.0.0/16")
    settings, found = Settings(), header(film())
    assert kind_for(settings.dicom_rules, "CAM", found) == "pharyngeal-images"
    assert kind_for(settings.dicom_rules, "MAIN PACS", found) == "cephalogram"
    archive = settings.dicom_callers[1]
    assert archive.admits("MAIN PACS", "10.1.2.3")
    assert not archive.admits("MAIN PACS", "10.2.2.3")
    assert not archive.admits("CAM", "10.1.2.3")


@pytest.mark.parametrize(
    "setting",
    [
        {"pacs": "dicom://localhost:104"},
        {"pacs": "http://localhost/PACS"},
        {"dicom_callers": "A-TITLE-THAT-IS-TOO-LONG"},
        {"dicom_callers": "PACS@"},
        {"dicom_rules": [{"kind": "phonation"}]},
        {"dicom_rules": [{"kind": "vfss", "modality": "RF"}]},
        {"dicom_rules": [{"kind": "vfss", "description": "("}]},
    ],
)
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(ValidationError):
        Settings(**setting)
