"""Whose record a DICOM object becomes, and whether its result may go to a chart or a PACS."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.delivery import fhir, patient_matching
from pharynx.settings import Settings
from pharynx.store.store import Store
from tests.dicom.fake_service import FakeService
from tests.dicom.objects import as_bytes, by_oid, film
from tests.harness import BLANK

ANONYMISED = {"PatientIdentityRemoved": "YES"}
HERE, ELSEWHERE = ({"IssuerOfPatientID": issuer} for issuer in ("HERE", "ELSEWHERE"))


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    own = {"dicom_issuers": "HERE, 2.999.1", "fhir_patient_system": "urn:oid:2.999.1"}
    listed = Settings(data_dir=tmp_path_factory.mktemp("site"), **own)
    yield FakeService(listed, opened := Store(listed))
    opened.engine.dispose()


def upload(service, content, **fields):
    return service.submit("ris", Role.REVIEW, content, **fields)


def destinations(service, row):
    checks = {"chart": patient_matching.for_chart, "pacs": patient_matching.for_pacs}
    return " ".join(name for name, wants in checks.items() if wants(service, row))


def assert_held(service, row, why):
    for wants in patient_matching.for_chart, patient_matching.for_pacs:
        with pytest.raises(PharynxError, match=why):
            wants(service, row)


@pytest.mark.parametrize(
    ("elements", "given", "patient_id", "sent_to"),
    [
        ({}, None, "7", "chart pacs"),
        (HERE, "7", "7", "chart pacs"),
        ({"IssuerOfPatientIDQualifiersSequence": [by_oid("2.999.1")]}, None, "7", "chart pacs"),
        ({"IssuerOfPatientIDQualifiersSequence": [by_oid("2.999.2")]}, None, "7^^^2.999.2", ""),
        (ELSEWHERE, None, "7^^^ELSEWHERE", ""),
        (ELSEWHERE, "7", "7^^^ELSEWHERE", ""),
        (ELSEWHERE, "7^^^ELSEWHERE", "7^^^ELSEWHERE", ""),
        (ANONYMISED, None, "7", ""),
        (ANONYMISED, "8", "8", "chart"),
        ({"PatientID": "ANON"}, "8", "8", "chart"),
        ({"PatientID": ""}, None, None, ""),
    ],
)
def test_an_upload_goes_only_where_its_id_is_the_sites(
    service, elements, given, patient_id, sent_to
):
    row = upload(service, as_bytes(film(**{"PatientID": "7"} | elements)), patient_id=given)
    assert (row.patient_id, destinations(service, row)) == (patient_id, sent_to)
    report = fhir.bundle(service, service.caller("ris", Role.REVIEW), row.id)["entry"][0][
        "resource"
    ]
    assert ("system" in report.get("subject", {}).get("identifier", {})) == ("chart" in sent_to)


def test_a_made_up_accession_stays_with_its_pseudonym(service):
    rows = [
        upload(service, as_bytes(film(**ANONYMISED)), patient_id=given) for given in (None, "8")
    ]
    assert [row.form["accession"] for row in rows] == ["A-4711", None]


@pytest.mark.parametrize(("patient_id", "sent_to"), [("7", "chart pacs"), (None, "")])
def test_a_file_that_is_not_dicom_goes_by_the_callers_id(service, patient_id, sent_to):
    assert destinations(service, upload(service, BLANK, patient_id=patient_id)) == sent_to


@pytest.mark.parametrize("elements", [ELSEWHERE, ANONYMISED, {"PatientID": ""}])
def test_what_came_from_the_pacs_goes_back_to_it_whatever_its_id(service, elements):
    first = service.receive(content := as_bytes(film(**elements)))
    again = upload(service, content, original=first, patient_id=first.patient_id)
    assert again.patient_id == first.patient_id
    assert destinations(service, first) == destinations(service, again) == "pacs"


def test_until_the_issuers_are_listed_two_stay_apart_and_no_chart_is_sent(settings, store):
    service = FakeService(settings, store)
    rows = [
        service.receive(as_bytes(film(PatientID="7", **by))) for by in (HERE, ELSEWHERE, HERE, {})
    ]
    assert [row.patient_id for row in rows] == ["7", "7^^^ELSEWHERE", "7", "7"]
    with pytest.raises(PharynxError, match="PHARYNX_DICOM_ISSUERS"):
        patient_matching.for_chart(service, rows[0])
    service.settings = settings.model_copy(update={"dicom_issuers": ["ELSEWHERE"]})
    with pytest.raises(PharynxError, match="Send the file again"):
        patient_matching.for_chart(service, rows.pop(1))
    assert [patient_matching.for_chart(service, row) for row in rows] == [False, False, True]


def test_the_id_that_comes_back_does_not_tell_which_patients_exist(settings, store):
    service = FakeService(settings, store)
    service.receive(as_bytes(film(PatientID="7", **HERE)))
    for by, suffix in (HERE, ""), (ELSEWHERE, "^^^ELSEWHERE"):
        for patient_id in "7", "8":
            row = service.submit(
                "outsider", Role.SUBMIT, as_bytes(film(PatientID=patient_id, **by))
            )
            assert row.patient_id == patient_id + suffix


def test_of_two_first_issuers_at_once_only_one_is_the_sites(settings, store):
    service = FakeService(settings, store)
    with ThreadPoolExecutor(2) as pool:
        films = [as_bytes(film(PatientID="7", **by)) for by in (HERE, ELSEWHERE)]
        assert [row.patient_id for row in pool.map(service.receive, films)].count("7") == 1


def test_an_image_that_the_pacs_moved_to_another_patient_waits_for_an_erasure(settings, store):
    service, source = FakeService(settings, store), film()
    wrong = service.receive(as_bytes(source))
    source.PatientID = "corrected"
    right = service.receive(as_bytes(source))
    source.PatientID, source.PatientIdentityRemoved = "a teaching copy", "YES"
    upload(service, as_bytes(source))
    assert_held(service, wrong, right.id)
    assert_held(service, right, wrong.id)
    store.analyses.erase(wrong.id)
    assert destinations(service, right) == "chart pacs"


def test_a_record_of_0_3_0_that_its_file_contradicts_is_held(service):
    row = upload(service, content := as_bytes(film()))
    row.dicom = None
    assert destinations(service, row) == "chart pacs"
    row.patient_id = "typed"
    again = upload(service, content, original=row, patient_id="typed")
    for record in row, again:
        assert_held(service, record, "not the one in its DICOM file")
