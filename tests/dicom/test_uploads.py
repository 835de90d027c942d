"""DICOM objects that come by HTTP."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import sqlalchemy as sa
from pydicom import uid

from pharynx.analyses.registry import ANALYSES
from pharynx.jobs.heartbeat import GIVEN_UP
from pharynx.roles import Role
from pharynx.store.database.engine import open_database
from pharynx.store.tables import AnalysisRow
from tests.dicom.fake_service import FakeService
from tests.dicom.objects import as_bytes, exported, film, records_of
from tests.harness import upload
from tests.media.files import RAMP


def test_the_record_takes_from_the_object_what_the_caller_left_out(admin):
    source = film()
    record = upload(admin, as_bytes(source), sex="other").json()
    assert record["patient_id"] == source.PatientID
    fields = [record[name] for name in ("accession", "age", "sex", "taken_on", "device")]
    assert fields == ["A-4711", 7.5, "other", "2024-09-01", "Acme Ceph 3"]
    assert record["dicom"] == {
        "study_uid": source.StudyInstanceUID,
        "series_uid": source.SeriesInstanceUID,
        "instance_uid": source.SOPInstanceUID,
    }


@pytest.mark.parametrize(
    ("field", "code"), [("patient_id", "patient_mismatch"), ("accession", "accession_mismatch")]
)
def test_a_field_that_contradicts_the_object_is_refused(server, admin, field, code):
    source, before = film(), set((server.data_dir / "media").iterdir())
    response = upload(admin, as_bytes(source), **{field: "someone-else"})
    assert (response.status_code, response.json()["code"]) == (422, code)
    assert source.PatientID not in response.text
    assert set((server.data_dir / "media").iterdir()) <= before
    agreeing = {"patient_id": source.PatientID, "accession": "A-4711"}
    assert upload(admin, as_bytes(source), **agreeing).status_code == 201


def test_an_instance_is_one_record_however_it_is_encoded_until_it_is_erased(admin):
    source = film(ImagerPixelSpacing=[0.1, 0.1])
    first = upload(admin, as_bytes(source)).json()
    source.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    source.RetrieveAETitle = "ARCHIVE"
    assert upload(admin, as_bytes(source), patient_id=source.PatientID).json()["id"] == first["id"]
    admin.delete(f"/v1/analyses/{first['id']}").raise_for_status()
    again = upload(admin, as_bytes(source)).json()
    assert [record["id"] for record in records_of(admin, source)] == [again["id"]] != [first["id"]]


def test_the_same_uid_with_other_content_or_fields_is_another_record(admin):
    source = film()
    upload(admin, as_bytes(source))
    upload(admin, as_bytes(source), mm_per_px=0.1)
    source.PixelSpacing = [0.2, 0.2]
    upload(admin, as_bytes(source))
    source.PixelData = RAMP[::-1].tobytes()
    upload(admin, as_bytes(source))
    assert len(records_of(admin, source)) == 4


def test_a_submit_key_never_gets_anothers_record(server, admin):
    content, one, other = as_bytes(film()), server.client("submit"), server.client("submit")
    ids = [upload(client, content).json()["id"] for client in (one, other, one, other, admin)]
    assert ids[0] == ids[2] == ids[4] != ids[1] == ids[3]
    admin.delete(f"/v1/analyses/{ids[0]}").raise_for_status()
    assert upload(other, content).json()["id"] == ids[1]


def test_a_retry_matches_though_the_object_filled_the_form(admin):
    content, key = as_bytes(film()), {"Idempotency-Key": "retry"}
    assert upload(admin, content, key).json()["id"] == upload(admin, content, key).json()["id"]
    assert upload(admin, content, key, age=3).json()["code"] == "idempotency_mismatch"


def test_a_record_of_0_3_0_matches_its_retry_and_is_exported_to_its_source(server, admin):
    source = film()
    record = upload(admin, as_bytes(source)).json()
    # As that release stored it: it took nothing from the object, and checked nothing.
    as_released = sa.update(AnalysisRow).filter_by(id=record["id"])
    as_released = as_released.values(
        dicom=None,
        patient_id="typed",
        form=ANALYSES["cephalogram"].form(patient_id="typed").model_dump(mode="json"),
        idempotency_key=hashlib.sha256(b"old").hexdigest(),
    )
    engine = open_database(server.store_settings)
    with engine.begin() as connection:
        connection.execute(as_released)
    engine.dispose()
    retry = upload(admin, as_bytes(source), {"Idempotency-Key": "old"}, patient_id="typed").json()
    assert (retry["id"], retry["dicom"]) == (record["id"], None)
    for name in "dicom-sr", "dicom-capture":
        made = exported(admin, record, name)
        assert made.PatientID == source.PatientID
        assert made.StudyInstanceUID == source.StudyInstanceUID


@pytest.fixture
def submit(settings, store):
    return FakeService(settings, store).submit


@pytest.mark.parametrize(("role", "records"), [(Role.REVIEW, 1), (Role.SUBMIT, 2)])
def test_two_copies_at_once(submit, store, settings, monkeypatch, role, records):
    content, both_have_looked, waits = as_bytes(film()), Barrier(2), iter(range(2))

    def publish(_):
        if next(waits, None) is not None:
            both_have_looked.wait(60)

    monkeypatch.setattr(store.blobs, "publish", publish)
    with ThreadPoolExecutor() as threads:
        rows = list(threads.map(lambda name: submit(name, role, content), ["one", "other"]))
    ids = {row.id for row in rows}
    assert len(ids) == records
    assert store.analyses.existing(list(ids)) == ids
    assert {folder.name for folder in (settings.data_dir / "media").iterdir()} == ids


def test_an_instance_whose_analysis_failed_can_be_sent_again(submit, store):
    content = as_bytes(film())
    first, other = submit("one", Role.REVIEW, content), submit("one", Role.REVIEW, as_bytes(film()))
    store.analyses.finish(other.id, store.analyses.claim(other.id).attempt, GIVEN_UP)
    assert submit("one", Role.REVIEW, content).id == first.id
    store.analyses.finish(first.id, store.analyses.claim(first.id).attempt, GIVEN_UP)
    second, third = (submit("one", Role.REVIEW, content) for _ in range(2))
    assert first.id != second.id == third.id


def test_a_reanalysis_is_a_new_record_in_the_same_study(submit):
    content = as_bytes(film())
    first = submit("one", Role.REVIEW, content)
    second = submit("one", Role.REVIEW, content, original=first)
    assert second.id != first.id
    assert second.dicom == first.dicom
    assert submit("one", Role.REVIEW, content).id == first.id
