"""A PostgreSQL or a bucket that has no room left."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pharynx.settings import Settings
from pharynx.store import audit
from pharynx.store.database.outages import as_store_error
from pharynx.store.files.bucket import Bucket
from tests.harness import ASYNC, upload
from tests.service.access.site import Site

NO_ROOM = """
CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
CREATE TRIGGER no_room BEFORE INSERT ON audit EXECUTE FUNCTION no_room()
"""


class Refusing(BaseHTTPRequestHandler):
    """The bucket's name says how: STATUS-CODE."""

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, code = self.path.split("/")[1].split("-")
        self.send_response(int(status))
        self.end_headers()
        self.wfile.write(f"<?xml version='1.0'?>\n<Error><Code>{code}</Code></Error>".encode())


@pytest.fixture(scope="module")
def refusing():
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        unused = dict.fromkeys(("s3_key_id", "s3_secret", "database_url"), "unused")
        yield lambda answer: Bucket(Settings(s3_url=f"{url}/{answer}", **unused))
        server.shutdown()


def test_a_full_postgresql_is_a_507_that_leaves_nothing_half_done(tmp_path, postgres):
    with Site(tmp_path, database_url=postgres.new_database()) as site:
        admin = site.key("admin")
        kept = upload(admin, headers=ASYNC)
        with site.store.engine.begin() as connection:
            connection.exec_driver_sql(NO_ROOM)
        place = kept.headers["Location"]
        for answer in upload(admin), admin.get(place), admin.delete(place):
            assert (answer.status_code, answer.json()["code"]) == (507, "disk_full")
        stored = {row.id for row in site.store.analyses.newest({}, None, 9)}
        assert stored == site.store.blobs.record_ids() == {kept.json()["id"]}


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ("507-XMinioStorageFull", "disk_full"),
        ("400-XMinioAdminBucketQuotaExceeded", "disk_full"),
        ("403-QuotaExceeded", "disk_full"),
        ("403-AccessDenied", "store_unavailable"),
    ],
)
def test_a_full_bucket_is_told_from_one_that_is_down(refusing, answer, code):
    with pytest.raises(ConnectionError) as failure:
        refusing(answer).write("file", b"x")
    assert as_store_error(failure.value).code == code


def test_a_full_bucket_takes_no_upload_and_lets_records_be_erased(
    tmp_path, postgres, seaweed, refusing, monkeypatch
):
    with Site(tmp_path, database_url=postgres.new_database(), **seaweed.new_place()) as site:
        admin, store = site.key("admin"), site.store
        first, second = (upload(admin, headers=ASYNC).json()["id"] for _ in range(2))
        monkeypatch.setattr(Bucket, "write", refusing("403-QuotaExceeded").write)
        refused = upload(admin)
        assert (refused.status_code, "bucket is full" in refused.text) == (507, True)
        assert admin.delete(f"/v1/analyses/{first}").status_code == 204
        assert store.blobs.record_ids() == {second}
        with monkeypatch.context() as killed:
            killed.setattr(store.blobs, "_reconcile", lambda _: None)
            store.erasure.erase([second], audit.SERVICE, "request")
        store.run_maintenance()
        assert store.blobs.record_ids() == set()
        assert list((tmp_path / "unsettled").iterdir()) == []
