"""The JSON log and the metrics."""

import json
import subprocess
import sys
from datetime import timedelta

import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families

from pharynx.store.store import Store
from pharynx.store.tables import AnalysisRow, now
from pharynx.store.trail import AuditRow
from tests.harness import ASYNC, eventually, upload
from tests.web.clients import browser_client, sign_in, signed_in

NOISY = """
import logging, sys, threading, warnings
from pharynx import logs
logs.configure(as_json=True)
secret = sys.argv[1]
logging.getLogger("pynetdicom.dimse").error(f"Bad name {secret}")
warnings.warn(secret)
try:
    raise ValueError(secret)
except ValueError:
    logging.getLogger("pharynx").exception("Two\\nlines")
for failing in int, sys.exit:
    threading.Thread(target=failing, args=[secret]).start()
"""


def lines_of(server):
    return [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_one_id_ties_an_answer_to_its_log_line_its_record_and_the_audit_trail(server, admin):
    response = upload(admin)
    request_id, record_id = response.headers["X-Request-ID"], response.json()["id"]

    def about_it():
        lines = {n["logger"]: n for n in lines_of(server) if n.get("record_id") == record_id}
        return len(lines) == 2 and lines

    lines = eventually(about_it)
    request, job = lines["pharynx.api.access_log"], lines["pharynx.jobs.worker"]
    assert (request["request_id"], request["status"]) == (request_id, 201)
    assert (request["route"], job["level"]) == ("/v1/analyses/cephalogram", "info")
    engine = Store(server.store_settings).engine
    with engine.connect() as connection:
        told = sa.select(AuditRow.action, AuditRow.record_id).filter_by(request_id=request_id)
        assert connection.execute(told).all() == [("create", record_id)]
    engine.dispose()
    for refused in server.anonymous.get("/v1/models"), admin.get("/v1/analyses/0"):
        assert refused.json()["request_id"] == refused.headers["X-Request-ID"] != request_id


def test_nothing_that_a_caller_sends_reaches_the_log_or_the_metrics(server):
    secret, like_an_id = "Zebulon", "7ab1e000-0000-4000-8000-000000000007"
    person = signed_in(server, "admin", name=secret)
    person.headers.update({"X-Request-ID": like_an_id, "User-Agent": secret})
    fields = dict.fromkeys(["name", "patient_id", "accession", "device"], secret)
    place = upload(person, headers={"Idempotency-Key": secret}, **fields).headers["Location"]
    person.post(f"{place}/reviews", json={"note": secret}).raise_for_status()
    person.post("/v1/analyses/search", json={"patient_id": secret}).raise_for_status()
    upload(person, secret.encode(), age=secret)
    sign_in(browser_client(server), secret, secret)
    for path in "/", "/app/", "/app/static/", "/app/records/", "/v1/analyses/", "/v1/analyses?q=":
        for client in person, server.anonymous:
            client.get(path + secret)
            client.get(path + like_an_id)
    last = person.request("PURGE", place).headers["X-Request-ID"]
    eventually(lambda: last in server.log)
    written = server.log + person.get("/metrics").text
    assert [word for word in (secret, like_an_id, "PURGE") if word in written] == []
    routes = {(line.get("route"), line.get("status")) for line in lines_of(server)}
    assert routes >= {("/app/records/{id}", 404), ("/app/static", 404), ("/v1/analyses/{id}", 401)}


def test_the_words_of_errors_warnings_and_other_libraries_are_left_out():
    log = subprocess.run([sys.executable, "-c", NOISY, "Zebulon"], capture_output=True, text=True)
    library, warning, error, thread = map(json.loads, log.stderr.splitlines())
    assert "Zebulon" not in log.stderr
    assert (library["logger"], warning["message"][:11]) == ("pynetdicom.dimse", "UserWarning")
    assert error["error"][:11] == thread["error"][:11] == "ValueError\n"


def test_each_server_counts_its_own_requests_and_the_whole_sites_work(start, database):
    first, second = start(**database), start(**database)
    client = first.key()
    ids = [upload(client, headers=ASYNC).json()["id"] for _ in range(3)]
    first.store.analyses.claim(ids[0])
    first.store.workers.beat("worker", [])
    with first.store.engine.begin() as connection:
        for record_id, hours in zip(ids, (9, 1, 0), strict=True):
            earlier = sa.update(AnalysisRow).values(created_at=now() - timedelta(hours=hours))
            connection.execute(earlier.filter_by(id=record_id))
    here, there = scrape(client), scrape(second.key())
    for metrics in here, there:
        statuses = "queued", "running", "done"
        assert [metrics["pharynx_analyses", "cephalogram", s] for s in statuses] == [2, 1, 0]
        assert metrics["pharynx_queue_depth", "cephalogram"] == 2
        assert metrics[("pharynx_workers",)] == 1
        assert 3600 <= metrics["pharynx_queue_age_seconds", "cephalogram"] < 7200
        assert metrics["pharynx_queue_age_seconds", "vfss"] == 0
    uploads = "POST", "/v1/analyses/cephalogram"
    assert here["pharynx_http_requests_total", *uploads, "202"] == 3
    assert here["pharynx_http_request_duration_seconds_count", *uploads] == 3
    assert ("pharynx_http_requests_total", *uploads, "202") not in there
