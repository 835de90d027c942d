from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import upload


def placed(depth):
    points = {"Ba": (100, 100), "Ar": (160, 100), "PNS": (220, 250), "Ad": (220, 100 + depth)}
    return {"landmarks": {name: {"x": x, "y": y} for name, (x, y) in points.items()}}


@pytest.fixture
def record(admin):
    return upload(admin, age="8").json()


@pytest.fixture
def review(server, record):
    client = server.client("review", name="orthodontics")
    return lambda **body: client.post(f"/v1/analyses/{record['id']}/reviews", json=body)


def test_points_can_be_placed_on_a_refused_film(review, record):
    after = review(marks=placed(105) | {"mm_per_px": 0.2}, note="By hand").json()
    assert (after["status"], after["review_status"]) == ("done", "preliminary")
    assert (
        after["result"].items()
        >= {"an_ratio": 0.7, "finding": "hypertrophy", "adenoid_depth_mm": 21}.items()
    )
    assert after["machine"] == {name: record[name] for name in ("status", "reasons", "result")}
    assert after["reviews"][0].items() >= {"reviewer": "orthodontics", "note": "By hand"}.items()


def test_a_signed_record_changes_only_by_a_signed_amendment(review):
    assert review(marks=placed(105), signature="Dr A").json()["review_status"] == "final"
    assert review(revision=1, marks=placed(60)).json()["code"] == "signature_required"
    amended = review(revision=1, marks=placed(60), signature="Dr B").json()
    assert (amended["review_status"], amended["result"]["finding"]) == ("amended", "normal")
    assert [entry["result"]["an_ratio"] for entry in amended["reviews"]] == [0.7, 0.4]


def test_an_outcome_can_be_added_after_signing(review):
    review(marks=placed(105), signature="Dr A")
    after = review(revision=1, outcomes={"adenoid_hypertrophy": False}).json()
    assert (after["review_status"], after["outcomes"]) == ("final", {"adenoid_hypertrophy": False})
    assert review(revision=2, note="Seen again").json()["outcomes"] == after["outcomes"]


def test_of_reviews_at_once_one_wins(review):
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda depth: review(marks=placed(depth)), range(60, 65)))
    assert sorted(answer.status_code for answer in answers) == [201, 409, 409, 409, 409]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ({}, "empty_review"),
        ({"marks": {"landmarks": {"Knee": {"x": 1, "y": 1}}}}, "invalid_request"),
        ({"marks": {"landmarks": {"Ba": {"x": 1}}}}, "invalid_request"),
        ({"marks": {"landmarks": {"Ba": {"x": -1, "y": 1}}}}, "point_outside_picture"),
        ({"outcomes": {"pas": 3}}, "invalid_request"),
        ({"signature": "  "}, "invalid_request"),
    ],
)
def test_a_bad_review_changes_nothing(review, admin, record, body, code):
    assert review(**body).json()["code"] == code
    assert admin.get(f"/v1/analyses/{record['id']}").json() == record
