"""A film goes from a real PACS to Pharynx, and its report goes back."""

import io

import pytest
import sqlalchemy as sa
from pydicom import dcmread

from pharynx.store.database.engine import open_database
from pharynx.store.trail import AuditRow
from tests.backends import free_port
from tests.dicom.objects import DRAWN, FILM, as_bytes, exported, film, records_of, review
from tests.dicom.servers import ListenerProcess, Orthanc
from tests.harness import Server, eventually, finished, upload

pytestmark = pytest.mark.full


def trail(server):
    engine = open_database(server.store_settings)
    with engine.connect() as connection:
        entries = connection.execute(sa.select(AuditRow.actor_id, AuditRow.action)).all()
    engine.dispose()
    return entries


def test_a_film_from_orthanc_comes_back_as_a_report_in_its_study(tmp_path):
    source = film(FILM)
    with (
        Orthanc(tmp_path) as orthanc,
        Server(tmp_path, pacs=f"dicom://127.0.0.1:{orthanc.port}/ORTHANC", analysers=1) as server,
        ListenerProcess(server, dicom_callers="ORTHANC@127.0.0.1") as listener,
    ):
        archive, admin = orthanc.http, server.client("admin")
        pharynx = {"AET": "PHARYNX", "Host": "127.0.0.1", "Port": listener.port}
        archive.put("/modalities/pharynx", json=pharynx).raise_for_status()
        stored = archive.post("/instances", content=as_bytes(source)).raise_for_status().json()
        study = stored["ParentStudy"]
        archive.post("/modalities/pharynx/store", json=[study]).raise_for_status()

        def instances():
            return [found["ID"] for found in archive.get(f"/studies/{study}/instances").json()]

        (record,) = records_of(admin, source)
        record = finished(admin, record["id"])
        assert record["result"]["finding"] == "needs_review"
        review(admin, record, marks=DRAWN, signature="first-signer")
        eventually(lambda: len(instances()) >= 3)

        files = (archive.get(f"/instances/{found}/file").content for found in instances())
        objects = [dcmread(io.BytesIO(file)) for file in files]
        # The machine's own version never went.
        capture, report = sorted((o for o in objects if o != source), key=lambda o: o.Modality)
        assert (capture.Modality, report.VerificationFlag) == ("OT", "VERIFIED")
        assert report.PatientName == capture.PatientName == source.PatientName
        assert archive.get("/patients").json() == [stored["ParentPatient"]]
        assert archive.get("/studies").json() == [study]

        # A PACS that forwards the whole study again causes no second analysis.
        everything = {"Resources": [study], "Permissive": True}
        archive.post("/modalities/pharynx/store", json=everything).raise_for_status()
        assert len(admin.get("/v1/analyses").json()["items"]) == 1
        assert "own_report" in listener.log

        exported(admin, record)
        assert eventually(lambda: ("service", "push") in trail(server))
        assert ("dicom-ORTHANC", "create") in trail(server)
        assert "export" in [action for _, action in trail(server)]
        assert source.PatientID not in server.log + listener.log


def test_a_corrected_patient_and_a_withdrawal_reach_the_pacs(tmp_path):
    with (
        Orthanc(tmp_path) as orthanc,
        Server(tmp_path, pacs=f"dicom://127.0.0.1:{orthanc.port}/ORTHANC", analysers=1) as server,
    ):
        archive, admin = orthanc.http, server.client("admin")
        pharynx = {"AET": "PHARYNX", "Host": "127.0.0.1", "Port": free_port()}
        archive.put("/modalities/pharynx", json=pharynx).raise_for_status()

        def reports(count):
            """By patient, oldest first."""
            eventually(lambda: len(archive.get("/instances").json()) >= 2 * count)
            found = {}
            files = (
                archive.get(f"/instances/{n}/file").content
                for n in archive.get("/instances").json()
            )
            for report in sorted(
                map(dcmread, map(io.BytesIO, files)), key=lambda o: o.SeriesNumber
            ):
                if report.Modality == "SR":
                    found.setdefault(report.PatientID, []).append(
                        report.SeriesDescription.split()[-1]
                    )
            return found

        record = upload(admin, patient_id="wrong").json()
        record = review(admin, record, marks=DRAWN, signature="A")
        assert reports(1) == {"wrong": ["final"]}
        record = review(admin, record, details={"patient_id": "right"}, signature="A")
        assert reports(3) == {"wrong": ["final", "withdrawn"], "right": ["amended"]}
        review(admin, record, withdraw=True, note="A phantom")
        assert reports(4) == {"wrong": ["final", "withdrawn"], "right": ["amended", "withdrawn"]}
        assert len(archive.get("/studies").json()) == 2
