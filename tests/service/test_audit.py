"""The audit trail: what it says, and what it shows when somebody changes it."""

import csv
import errno
import hashlib
import json
from datetime import timedelta
from unittest.mock import Mock

import pytest
import sqlalchemy as sa

from pharynx.cli import main
from pharynx.demo.visits import SAMPLES
from pharynx.errors import PharynxError
from pharynx.roles import Role
from pharynx.services.records import access
from pharynx.settings import Settings
from pharynx.store import audit, trail
from pharynx.store.backups.move import move_to_postgresql
from pharynx.store.database import sqlite, vacuum
from pharynx.store.database.engine import is_postgresql
from pharynx.store.database.outages import as_store_error
from pharynx.store.store import Store
from pharynx.store.tables import ReviewRow, now
from tests.harness import pharynx_here, send
from tests.service.test_store import at_once, row, sender
from tests.web.clients import signed_in

ANN = audit.Agent("a1", "Ann Øst", "ann")


def told(store, **filters):
    return [
        (entry["action"], entry["record_id"]) for entry in trail.search(store.engine, **filters)
    ]


def write(store, count, actor=ANN):
    with store.engine.begin() as connection:
        for number in range(count):
            audit.append(connection, actor, "read", f"r{number}")
    return trail.verify(store.engine)


def tamper(store, statement):
    """As the database's owner, who can take the triggers away."""
    names = ["no_update", "no_delete", "no_replace"]
    with store.engine.begin() as connection:
        for name in ["no_change ON audit"] if is_postgresql(store.engine) else names:
            connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS audit_{name}")
        connection.exec_driver_sql(statement)


def test_many_writers_make_one_chain(settings, store, monkeypatch):
    monkeypatch.setattr(trail, "_PAGE", 7)
    stores = [store, Store(settings)]
    odd = audit.Agent("x", "nul\0 and \ud800")
    at_once(lambda n: [stores[n % 2].audit.add(odd, "push", f"{n}-{k}") for k in range(10)])
    assert trail.verify(store.engine).position == len(set(told(store))) == 80
    stores[1].engine.dispose()


def test_the_database_refuses_to_change_an_entry(store):
    head = write(store, 2)
    for statement in [
        "UPDATE audit SET actor = 'Bob'",
        "DELETE FROM audit WHERE position = 2",
        "TRUNCATE audit"
        if is_postgresql(store.engine)
        else "REPLACE INTO audit SELECT * FROM audit",
    ]:
        with (
            pytest.raises(sa.exc.IntegrityError, match="cannot be changed"),
            store.engine.begin() as connection,
        ):
            connection.exec_driver_sql(statement)
    assert trail.verify(store.engine, [head]) == head


def test_a_change_to_any_column_or_a_gap_is_found(store):
    write(store, 12)
    columns = [name for name in trail.COLUMNS if name not in ("position", "at")]
    changes = ["at = '2020-01-01 00:00:00'", *(f"{name} = 'x'" for name in columns)]
    # From the end, as the first fault is the one reported.
    for position, change in zip(range(12, 2, -1), changes, strict=True):
        tamper(store, f"UPDATE audit SET {change} WHERE position = {position}")
        with pytest.raises(PharynxError, match=f"entry {position} is not as it was written"):
            trail.verify(store.engine)
    tamper(store, "DELETE FROM audit WHERE position = 1")
    with pytest.raises(PharynxError, match="after entry 0 comes entry 2"):
        trail.verify(store.engine)


def test_only_a_head_kept_elsewhere_shows_a_cut_tail_or_a_new_chain(store):
    early, late = write(store, 2), write(store, 3)
    tamper(store, "DELETE FROM audit WHERE position > 3")
    assert trail.verify(store.engine, [early]).position == 3
    with pytest.raises(PharynxError, match="ends at entry 3, but once had 5"):
        trail.verify(store.engine, [early, late])
    write(store, 4, audit.Agent("b", "Bob"))
    with pytest.raises(PharynxError, match="up to 5 are not those"):
        trail.verify(store.engine, [early, late])


def test_a_running_process_logs_no_head_of_a_trail_that_was_cut(store, monkeypatch, caplog):
    monkeypatch.setattr(audit, "HEAD_SECONDS", -1)
    caplog.set_level("INFO", audit.__name__)
    head = write(store, 3)
    store.audit.log_head()
    tamper(store, "DELETE FROM audit WHERE position > 1")
    for _ in range(2):  # shorter than it was, and then as long
        write(store, 1)
        store.audit.log_head()
    changed = f"The audit trail was changed: it no longer holds {head}"
    assert caplog.messages == [f"The audit trail ends at {head}", changed, changed]


def test_an_export_is_replaced_only_from_a_trail_that_continues_it(tmp_path):
    def export(store):
        options = "--out", out, "--until", "9999-12-31"
        return pharynx_here("audit", "export", *options, data_dir=store.data_dir).stderr

    site, empty = (Store(Settings(data_dir=tmp_path / name)) for name in ("site", "empty"))
    (out := tmp_path / "trail.jsonl").write_text("Something else")
    export(site), write(site, 2), export(site)
    assert len((good := out.read_text()).splitlines()) == 4
    tamper(site, "DELETE FROM audit WHERE position > 2")
    write(site, 5)
    for store in empty, site:
        assert "was not replaced, as it ends at 4:" in export(store)
    assert out.read_text() == good
    # Or a restore into it would be refused.
    assert told(empty) == []


def test_the_seal_is_computed_as_documented(store):
    write(store, 2)
    seal = "0" * 64
    for entry in trail.search(store.engine):
        assert " ".join(entry) == (
            "position at actor_id actor login action record_id detail request_id address seal"
        )
        *values, stated = entry.values()
        text = json.dumps([seal, *values], separators=(",", ":"))
        seal = hashlib.sha256(text.encode()).hexdigest()
        assert seal == stated
    assert len(entry["at"]) == len("2027-01-31T09:00:00.000000+00:00")


def test_a_change_whose_entry_fails_is_not_made(store, monkeypatch):
    store.analyses.add(row("kept", key_id := sender(store)), lambda _: None)
    monkeypatch.setattr(audit, "seal_of", lambda *_: 1 / 0)
    review = ReviewRow(
        analysis_id="kept", revision=1, key_id=key_id, reviewer="A", findings={"status": "done"}
    )
    with pytest.raises(ZeroDivisionError):
        store.analyses.add_review(review, "final")
    with pytest.raises(ZeroDivisionError):
        store.erasure.erase(["kept"], ANN, "request")
    assert store.analyses.find(id="kept").reviews == []


def test_repeats_are_one_entry_for_a_while(store, monkeypatch):
    for _ in range(500):
        store.audit.add(ANN, "read", "a")
        store.audit.add_list(ANN, "list", ["a", "b"])
    store.audit.add_list(ANN, "list", ["c", "a", "b"])
    store.audit.add(audit.Agent("b", "Bob"), "read", "a")
    monkeypatch.setattr(audit, "DEDUPE_SECONDS", 0)
    store.audit.add(ANN, "read", "a")
    assert [(e["actor_id"], json.loads(e["detail"])) for e in trail.search(store.engine)] == [
        ("a1", {}),
        ("a1", {"records": ["a", "b"]}),
        ("a1", {"records": ["c"]}),
        ("b", {}),
        ("a1", {}),
    ]
    assert told(store, record_ids={"b"}) == [("list", None)]
    assert len(told(store, actor="ann")) == len(told(store, actor="Ann Øst")) == 4
    hour = timedelta(hours=1)
    assert len(told(store, since=now() - hour, until=now() + hour)) == 5
    assert told(store, since=now() + hour) == told(store, until=now() - hour) == []


def test_a_full_disk_lets_no_read_go_unrecorded_and_frees_the_reserve(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    caller = store.keys.caller(store.keys.create("x" * 5000, Role.ADMIN))
    store.analyses.add(row("film", caller.key_id), lambda _: None)
    store.run_maintenance()
    assert (tmp_path / sqlite.RESERVE).stat().st_size == sqlite.RESERVE_BYTES

    def fill(connection, _):
        connection.execute("PRAGMA max_page_count = 1")

    sqlite.rebuild(store.engine)
    store.engine.dispose()
    sa.event.listen(store.engine, "connect", fill)
    for _ in range(2):
        with pytest.raises(sa.exc.OperationalError) as failure:
            access.row_for(store, caller, "film")
        assert as_store_error(failure.value).code == "disk_full"
    assert not (tmp_path / sqlite.RESERVE).exists()
    assert (tmp_path / sqlite.LAST_RESERVE).exists()
    sa.event.remove(store.engine, "connect", fill)
    store.engine.dispose()
    access.row_for(store, caller, "film")
    assert told(store, record_ids={"film"}) == [("read", "film")]


def test_the_chain_goes_on_after_a_move_and_sqlites_vacuum_does_not(
    tmp_path, postgres, monkeypatch
):
    store = Store(Settings(data_dir=tmp_path))
    head = write(store, 3)
    store.run_maintenance(), store.erasure.vacuum.request()
    store.engine.dispose()
    move_to_postgresql(moved := Settings(data_dir=tmp_path, database_url=postgres.new_database()))
    store = Store(moved)
    store.audit.add(ANN, "read", "later")
    assert trail.verify(store.engine, [head]).position == 5
    assert told(store)[3:] == [("move", None), ("read", "later")]
    monkeypatch.setattr(vacuum, "SMALL_AFTER", timedelta())
    store.run_maintenance()
    assert list(tmp_path.glob("*reserve")) == []
    store.engine.dispose()


def test_a_privacy_officer_learns_who_saw_a_patient(server, tmp_path):
    owner, stranger = (
        server.client("submit", "=cmd|' /C calc'!A0"),
        server.client("submit", "other"),
    )
    admin, person = server.client("admin", "officer"), signed_in(server, name="Dr Lee")
    film = send(owner, "cephalogram", SAMPLES / "film-1.jpg", patient_id="MRN-4711").json()["id"]
    url = f"/v1/analyses/{film}"
    assert stranger.get(url).status_code == 404
    assert stranger.get("/v1/analyses/MRN-4711").status_code == 404
    for path in "/app/", f"/app/records/{film}", f"{url}/frames/0", f"{url}/frames/0":
        person.get(path).raise_for_status()
    person.post(f"{url}/reviews", json={"note": "About MRN-4711"}).raise_for_status()
    admin.post("/v1/analyses/search", json={"patient_id": "MRN-4711"}).raise_for_status()
    for path in "files/0", "summary.txt", "report.pdf":
        admin.get(f"{url}/{path}").raise_for_status()

    out = tmp_path / "trail.csv"
    server.run(
        "audit", "export", "--patient", "MRN-4711", "--out", out, here=True
    ).check_returncode()
    with out.open(encoding="utf-8-sig", newline="") as file:
        entries = list(csv.DictReader(file))
    assert [(e["actor"], e["action"], json.loads(e["detail"]).get("format")) for e in entries] == [
        ("'=cmd|' /C calc'!A0", "create", None),
        ("other", "refuse", None),
        ("Dr Lee", "list", None),
        ("Dr Lee", "read", None),
        ("Dr Lee", "review", None),
        ("officer", "search", None),
        ("officer", "read", None),
        *(("officer", "export", format) for format in ("upload", "text", "pdf")),
    ]
    assert entries[4]["login"] == person.login
    assert all(entry["request_id"] and entry["address"] == "127.0.0.1" for entry in entries)

    admin.delete(url).raise_for_status()
    server.run(
        "audit", "export", "--out", out := tmp_path / "trail.jsonl", here=True
    ).check_returncode()
    everything = out.read_text()
    *_, erased, exported = map(json.loads, everything.splitlines())
    assert (erased["action"], erased["record_id"]) == ("erase", film)
    assert "MRN-4711" not in everything
    head = f"{exported['position']}:{exported['seal']}"
    assert head in server.run("audit", "verify", "--head", head, here=True).stdout


def test_the_trail_is_exported_when_the_uploads_are_lost(tmp_path, postgres):
    url = postgres.new_database()
    write(store := Store(Settings(data_dir=tmp_path / "lost", database_url=url)), 1)
    store.engine.dispose()
    run = pharynx_here("audit", "export", data_dir=tmp_path / "new", database_url=url)
    assert [json.loads(line)["action"] for line in run.stdout.splitlines()] == [
        "read",
        "audit_export",
    ]


def test_a_command_on_a_full_disk_says_so(monkeypatch):
    monkeypatch.setattr(main.logs, "configure", Mock())
    monkeypatch.setattr(main, "app", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    with pytest.raises(SystemExit, match="disk is full"):
        main.main()


def test_a_wrong_folder_is_not_called_a_sound_trail(tmp_path):
    run = pharynx_here("audit", "verify", data_dir=tmp_path / "typo")
    assert (run.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "There is no store" in run.stderr
