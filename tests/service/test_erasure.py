"""Erasure by patient and by age."""

import base64
import errno
import io
import os
import shutil
import threading
import time
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import sqlalchemy as sa
from dbos import DBOS
from sqlalchemy.orm import Session

from pharynx.demo.visits import SAMPLES
from pharynx.errors import PharynxError
from pharynx.jobs.heartbeat import Heartbeat
from pharynx.jobs.queue import Queue
from pharynx.roles import Role
from pharynx.services.records.erasure import erase_patient
from pharynx.settings import Settings
from pharynx.store import audit, trail
from pharynx.store.database import sqlite, vacuum
from pharynx.store.records import instances
from pharynx.store.store import Store
from pharynx.store.tables import AnalysisRow, now
from tests.backends import free_port
from tests.harness import ASYNC, Server, WorkerProcess, eventually, finished, pharynx_here, send
from tests.service.test_store import row, sender

ERASE = "/v1/patients/erase"


def files_with(folder, content):
    return [path for path in folder.rglob("*") if path.is_file() and content in path.read_bytes()]


def tables_with(store, text):
    with store.engine.connect() as connection:
        return {
            name
            for name in sa.inspect(connection).get_table_names()
            if text in str(connection.exec_driver_sql(f"SELECT * FROM {name}").all())
        }


@pytest.mark.full
def test_an_erased_patient_leaves_no_byte_behind(tmp_path):
    secret = "whsec_" + base64.b64encode(bytes(32)).decode()
    hooks = f'{{"ward": {{"url": "http://127.0.0.1:{free_port()}/", "secret": "{secret}"}}}}'
    theirs = {"patient_id": "MRN-ERASED", "accession": "ACC-ERASED", "headers": ASYNC}
    with Server(tmp_path, analysers=0, webhooks=hooks) as server:
        admin, store = server.client(), Store(server.store_settings)
        film = send(admin, "cephalogram", SAMPLES / "film-1.jpg", **theirs).json()["id"]
        with WorkerProcess(server, analysers=1) as worker:
            finished(admin, film)
            worker.stop()
        note = {"note": "NOTE-ERASED"}
        admin.post(f"/v1/analyses/{film}/reviews", json=note).raise_for_status()
        for path in "frames/0", "report.pdf":
            admin.get(f"/v1/analyses/{film}/{path}").raise_for_status()
        waiting = send(admin, "phonation", SAMPLES / "voice-1.wav", **theirs).json()["id"]
        other = send(admin, "phonation", SAMPLES / "voice-2.wav", headers=ASYNC, patient_id="MRN-2")
        media = [
            (SAMPLES / name).read_bytes()[40000:40064] for name in ("film-1.jpg", "voice-1.wav")
        ]
        traces = [b"MRN-ERASED", b"ACC-ERASED", b"NOTE-ERASED", *media]
        assert all(files_with(server.data_dir, trace) for trace in traces)
        assert "workflow_status" in tables_with(store, waiting)
        assert store.deliveries.unsent(record_id=film)

        patient = {"patient_id": "MRN-ERASED"}
        assert server.client("review").post(ERASE, json=patient).status_code == 403
        for mistake in {}, {"patient_id": None}, {"patient_id": " "}:
            assert admin.post(ERASE, json=mistake).status_code == 422
        assert admin.post(ERASE, json={"patient_id": "MRN-%"}).json() == {"erased": []}
        assert set(admin.post(ERASE, json=patient).json()["erased"]) == {film, waiting}

        assert tables_with(store, film) == tables_with(store, waiting) == {"audit", "deliveries"}
        assert {delivery.event for delivery in store.deliveries.unsent()} == {"erased"}
        trail.verify(store.engine)
        store.engine.dispose()
        # The logs lie in this folder too.
        assert [files_with(tmp_path, trace) for trace in traces] == [[]] * len(traces)
        assert admin.get(f"{other.headers['location']}/files/0").status_code == 200


def erase(store, patient_id, similar=None):
    service = SimpleNamespace(store=store, worker=Mock())
    admin = store.keys.caller(store.keys.create("officer", Role.ADMIN))
    return set(erase_patient(service, admin, patient_id, similar))


def test_ids_that_differ_in_case_or_spaces_are_neither_missed_nor_erased_unasked(store):
    key_id = sender(store)
    for name, patient_id in {
        "a": "ÅB12",
        "b": "åb12",
        "c": "ÅB 12",
        "d": "AB12",
        "e": None,
    }.items():
        store.analyses.add(row(name, key_id, patient_id=patient_id), lambda _: None)
    with pytest.raises(PharynxError, match="a record of each: c, b") as refusal:
        erase(store, "ÅB12")
    assert refusal.value.status == 409
    assert erase(store, "ÅB12", "keep") == {"a"}
    assert erase(store, "ÅB12", "erase") == {"b", "c"}
    assert erase(store, "AB12") == {"d"}


def test_erasure_reaches_reanalyses_their_originals_and_dicom_fingerprints(store):
    key_id = sender(store)

    def add(name, **fields):
        record = row(name, key_id, **fields)
        store.analyses.add(record, lambda session: instances.claim(session, f"of-{name}", record))

    add("unnamed"), add("stranger")
    add("again", patient_id="P", reanalysis_of="unnamed")
    assert erase(store, "P") == {"unnamed", "again"}
    assert tables_with(store, "of-again") == set()
    with pytest.raises(PharynxError, match="has been erased"):
        add("under-way", patient_id="P", reanalysis_of="again")
    assert store.analyses.existing(["stranger", "under-way"]) == {"stranger"}


def test_files_that_come_and_go_during_an_erasure_do_not_save_the_rest(tmp_path, monkeypatch):
    aged(store := Store(Settings(data_dir=tmp_path)), video=1)
    mishaps, remove = [errno.ENOTEMPTY, errno.ENOENT], shutil.rmtree

    def disturbed(folder):
        if mishaps:
            raise OSError(mishaps.pop(), "An analysis is writing here")
        remove(folder)

    monkeypatch.setattr(shutil, "rmtree", disturbed)
    store.erasure.erase(["video"], audit.SERVICE, "request")
    assert store.blobs.record_ids() == set()


def test_retention_goes_on_when_a_full_disk_has_taken_the_first_reserve(tmp_path):
    store = Store(Settings(data_dir=tmp_path, retention_days=365))
    store.run_maintenance()
    aged(store, old=366)
    (tmp_path / sqlite.RESERVE).unlink()
    full = OSError(errno.ENOSPC, "No space")

    @sa.event.listens_for(store.engine, "before_cursor_execute")
    def fail(connection, cursor, statement, *_):
        if statement.startswith("DELETE") and (tmp_path / sqlite.LAST_RESERVE).exists():
            raise full

    heartbeat = Heartbeat(store, Mock(delete_finished=Mock(side_effect=full)), "worker", 10)
    with pytest.raises(OSError, match="No space"):
        heartbeat.run_maintenance()
    assert store.analyses.existing(["old"]) == store.blobs.record_ids() == set()


@pytest.fixture
def stray(tmp_path):
    """Says whether an erased row's stray copy outlives a tidying that many hours later."""
    store = Store(Settings(data_dir=tmp_path, min_free_megabytes=0))
    store.analyses.add(row("stray", sender(store), patient_id="MRN-STRAY"), lambda _: None)
    # SQLite leaves such a copy of about one row in a thousand.
    with store.engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA secure_delete = OFF")
        connection.execute(sa.delete(AnalysisRow))
    store.erasure.erase(["stray"], audit.SERVICE, "request")

    def remains_after(hours):
        for marker in tmp_path.glob("*scrubb*"):
            os.utime(marker, (time.time() - 3600 * hours,) * 2)
        store.run_maintenance()
        return bool(files_with(tmp_path, b"MRN-STRAY"))

    return remains_after


def test_a_stray_copy_is_vacuumed_after_an_hour_even_if_a_try_is_cut_short(stray, monkeypatch):
    assert stray(0.9)
    with monkeypatch.context() as killed:
        killed.setattr(sqlite, "rebuild", Mock(side_effect=SystemExit))
        with pytest.raises(SystemExit):
            stray(1.1)
    assert not stray(1.1)


@pytest.mark.parametrize(("hours", "idle_time"), [(25, timedelta()), (169, vacuum.IDLE_TIME)])
def test_a_large_file_is_vacuumed_when_idle_or_after_a_week(stray, monkeypatch, hours, idle_time):
    monkeypatch.setattr(vacuum, "SMALL_BYTES", 0)
    assert stray(167)
    monkeypatch.setattr(vacuum, "IDLE_TIME", idle_time)
    assert stray(23)
    assert not stray(hours)


def aged(store, **days):
    key_id = sender(store)
    for name, age in days.items():
        store.blobs.write(name, [io.BytesIO(b"x")])
        status = "queued" if name == "waiting" else "done"
        then = now() - timedelta(days=age)
        store.analyses.add(row(name, key_id, created_at=then, status=status), lambda _: None)


def tidied(settings, days):
    store = Store(settings.model_copy(update={"retention_days": days}))
    store.run_maintenance()
    store.engine.dispose()
    return store.blobs.record_ids()


def test_retention_erases_what_has_just_fallen_due_and_only_when_set(settings, store):
    aged(store, old=365.1, young=364.9, waiting=400)
    assert tidied(settings, None) == {"old", "young", "waiting"}
    assert tidied(settings, 365) == {"young", "waiting"}
    assert store.analyses.existing(["old", "young"]) == {"young"}
    (entry,) = trail.search(store.engine, actor=audit.SERVICE.key_id)
    assert (entry["record_id"], entry["detail"]) == ("old", '{"reason": "retention"}')


def test_a_mistyped_period_erases_nothing_until_it_is_confirmed(tmp_path, caplog):
    aged(Store(settings := Settings(data_dir=tmp_path)), a=2000, b=366, c=5)
    assert tidied(settings, 365) == tidied(settings, 3) == {"a", "b", "c"}
    assert "pharynx retention" in caplog.text
    site = {"data_dir": tmp_path, "retention_days": 365}
    too_few = pharynx_here("retention", "--erase", 1, **site)
    assert (too_few.returncode, tidied(settings, None)) == (1, {"a", "b", "c"})
    assert "2 of 3" in too_few.stdout
    pharynx_here("retention", "--erase", 2, **site).check_returncode()
    assert tidied(settings, None) == {"c"}


@pytest.mark.parametrize("days", ["0", "-30", "10y", "3.65"])
def test_a_period_that_makes_no_sense_stops_the_start(days):
    with pytest.raises(ValueError, match="retention_days"):
        Settings(retention_days=days)


def test_a_job_that_is_erased_while_it_runs_ends_quietly_and_frees_its_place(store):
    queue, started, release = Queue(store.engine, "worker", 1), [], threading.Event()
    queue.start(lambda record_id: (started.append(record_id), release.wait(60)))
    try:
        for record_id in "erased", "next":
            with Session(store.engine) as session, session.begin():
                queue.enqueue(session, record_id, "vfss")
            eventually(lambda: started)
        queue.cancel(["erased"])
        release.set()
        eventually(lambda: len(DBOS.list_workflows(status="SUCCESS")) == 2)
        assert started == ["erased", "next"]
        queue.delete_finished(given_up=pytest.fail)
        assert tables_with(store, "erased") == set()
    finally:
        queue.stop(5)
