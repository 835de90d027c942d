import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from tests.harness import BLANK, UPLOAD, encoded, finished, upload


def test_an_upload_is_stored_with_its_fields_and_file(admin):
    fields = {"patient_id": "007", "accession": "A'; --", "sex": "female", "device": "Röntgen <b>"}
    response = upload(admin, age="7.5", fps="", **fields)
    record = response.json()
    assert response.status_code == 201
    assert record.items() >= {**fields, "age": 7.5, "review_status": "preliminary"}.items()
    assert (record["status"], record["result"]["an_ratio"]) == ("not_assessable", None)
    sha256 = hashlib.sha256(BLANK).hexdigest()
    assert record["files"] == [{"sha256": sha256, "size": len(BLANK), "field": "file"}]
    assert admin.get(response.headers["Location"]).json() == record
    assert admin.get(f"{response.headers['Location']}/files/0").content == BLANK


def test_a_real_film_is_measured_and_confirmed(admin, data):
    film = (data / "cephalogram/images/isbi2015_001.jpg").read_bytes()
    record = upload(admin, film, age="9", mm_per_px="0.2").json()
    result, reviews = record["result"], f"/v1/analyses/{record['id']}/reviews"
    assert (record["status"], result["finding"], len(result["landmarks"])) == (
        "done",
        "needs_review",
        31 + 4,  # with the airway's points
    )
    assert result["adenoid_depth_mm"] == pytest.approx(result["adenoid_depth"] * 0.2, abs=0.01)
    assert admin.post(reviews, json={"signature": "Dr A"}).json()["code"] == "marks_not_confirmed"

    same = {n: {a: result["landmarks"][n][a] for a in "xy"} for n in ("Ba", "Ar", "PNS", "Ad")}
    signed = admin.post(reviews, json={"marks": {"landmarks": same}, "signature": "Dr A"}).json()
    assert (signed["review_status"], signed["result"]["finding"]) == ("final", "normal")
    assert signed["result"]["an_ratio"] == result["an_ratio"]


def test_respond_async_answers_202_and_finishes_later(admin):
    response = upload(admin, headers={"Prefer": "wait=1, Respond-Async"})
    assert response.status_code == 202
    assert finished(admin, response.json()["id"])["status"] == "not_assessable"


def test_retries_with_one_idempotency_key_make_one_record(admin):
    with ThreadPoolExecutor(6) as pool:
        tries = list(
            pool.map(
                lambda _: upload(admin, headers={"Idempotency-Key": "k"}, patient_id="retry"),
                range(6),
            )
        )
    assert {response.status_code for response in tries} == {201}
    found = admin.post("/v1/analyses/search", json={"patient_id": "retry"}).json()["items"]
    assert {response.json()["id"] for response in tries} == {record["id"] for record in found}
    assert len(found) == 1


def test_an_idempotency_key_is_bound_to_its_caller_files_and_fields(server, admin):
    key = {"Idempotency-Key": "k"}
    first = upload(admin, headers=key, age="8").json()
    other_file = encoded(Image.new("L", (9, 9)))
    for response in upload(admin, headers=key, age="9"), upload(admin, other_file, key, age="8"):
        assert (response.status_code, response.json()["code"]) == (422, "idempotency_mismatch")
    assert upload(server.client(), headers=key, age="8").json()["id"] != first["id"]


@pytest.mark.parametrize(
    ("content", "fields", "status", "code"),
    [
        (b"", {}, 422, "empty_file"),
        (b"a letter", {}, 415, "unsupported_format"),
        (encoded(Image.new("1", (12_000, 11_000))), {}, 422, "too_many_pixels"),
        (BLANK, {"age": "nan"}, 422, "invalid_request"),
        (BLANK, {"sex": "f"}, 422, "invalid_request"),
        (BLANK, {"patientId": "7"}, 422, "invalid_request"),
        (BLANK, {"patient_id": ["7", "8"]}, 422, "invalid_request"),
        (BLANK, {"patient_id": "7\n8"}, 422, "invalid_request"),
    ],
    ids=["empty", "text", "huge", "age", "sex", "misspelt", "repeated", "two lines"],
)
def test_bad_input_is_a_problem_and_leaves_nothing(server, content, fields, status, code):
    client, before = server.client("submit"), set((server.data_dir / "media").iterdir())
    response = upload(client, content, **fields)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.headers["Content-Type"] == "application/problem+json"
    assert client.get("/v1/analyses").json()["items"] == []
    assert set((server.data_dir / "media").iterdir()) == before


def test_a_day_is_not_read_as_seconds(admin):
    answers = [upload(admin, taken_on=day).status_code for day in ("0", "2020-02-29", "")]
    assert answers == [422, 201, 201]


def test_damage_behind_a_good_header_is_a_failed_record(admin):
    record = upload(admin, encoded(Image.effect_noise((300, 300), 50))[:9000]).json()
    assert (record["status"], record["reasons"][0]["code"], record["result"]) == (
        "failed",
        "undecodable",
        None,
    )
    review = admin.post(f"/v1/analyses/{record['id']}/reviews", json={"note": "x"})
    assert (review.status_code, review.json()["code"]) == (409, "not_reviewable")


def test_a_cephalogram_is_exactly_one_file(admin):
    assert admin.post(UPLOAD, files=[("file", BLANK)] * 2).json()["code"] == "too_many_files"
    assert admin.post(UPLOAD, data={"age": "8"}).json()["code"] == "invalid_request"


def test_an_unknown_kind_lists_the_known_ones(admin):
    response = admin.post("/v1/analyses/knee", files={"file": BLANK})
    assert (response.status_code, "cephalogram" in response.json()["detail"]) == (404, True)


def test_a_body_with_no_closing_boundary_is_refused(admin):
    whole = admin.build_request(
        "POST", UPLOAD, files=[("file", BLANK), ("patient_id", (None, "7"))]
    )
    kind = {"Content-Type": whole.headers["Content-Type"]}
    response = admin.post(UPLOAD, content=whole.read().rsplit(b"\r\n--", 1)[0], headers=kind)
    assert (response.status_code, response.json()["code"]) == (400, "malformed_request")
