"""Reports of real records, through the HTTP API."""

import json
import re

import pytest

from pharynx.demo.visits import SAMPLES
from tests.harness import send, upload
from tests.reports.reading import Pdf, summary

FILM = (SAMPLES / "film-1.jpg").read_bytes()
CONFIRMED_COLOUR = 0x4F, 0xE3, 0xD0


def drawn(film):
    return json.loads((SAMPLES / f"{film}.json").read_bytes())


def review(client, record, **fields):
    body = {"revision": record["revision"], **fields}
    return client.post(f"/v1/analyses/{record['id']}/reviews", json=body).raise_for_status().json()


def both(client, record):
    return Pdf.of(client, record).text, summary(client, record)


def test_a_film_goes_from_proposed_to_signed_to_amended(admin):
    record = upload(admin, FILM, patient_id="child-7", age=7).json()
    for text in both(admin, record):
        assert f"{record['result']['an_ratio']:.2f} proposed" in text.lower().replace("[", "")
        assert all(words in text for words in ("PRELIMINARY", "Needs review", "model-labelled"))
        assert "child-7" in text
        assert "not a certified medical device" in text
        assert "Signed" not in text
        assert "DEMO" not in text

    first = review(admin, record, marks=drawn("film-1"), signature="first-signer")
    pdf, text = both(admin, first)
    assert "FINAL" in pdf
    assert "Signed by first-signer" in pdf
    # Nobody has checked the angles' own points.
    unchecked = re.findall(r"^(.*?):.*\[proposed\]$", text, re.M)
    assert {"SNA", "ANB", "FMA"} <= set(unchecked)
    assert "A/N ratio" not in unchecked

    second = review(admin, first, marks=drawn("film-2"), signature="second-signer")
    review(admin, second, outcomes={"adenoid_hypertrophy": False})
    was, now = (f"{version['result']['an_ratio']:.2f}" for version in (first, second))
    for text in both(admin, second):
        assert f"A/N ratio: was “{was}”, now “{now}”." in text
        assert "Signed by second-signer" in text.replace(":", "")
        assert "Adenoid hypertrophy at endoscopy No" in text.replace(":", "")
        assert all(words in text for words in ("AMENDED", "first-signer", "Added after signing"))


def test_a_point_is_drawn_where_it_lies_on_the_film_and_on_the_close_up(admin):
    record = review(admin, upload(admin, FILM).json(), marks=drawn("film-1"))
    pdf, film = Pdf.of(admin, record), record["result"]["image"]
    whole, close_up, *_ = pdf.pictures()
    for left, bottom, right, top in whole, close_up:
        for point in drawn("film-1")["landmarks"].values():
            x = left + (right - left) * point["x"] / film["width"]
            y = top - (top - bottom) * point["y"] / film["height"]
            assert pdf.colour_at(x, y) == CONFIRMED_COLOUR


@pytest.mark.parametrize(
    ("kind", "file", "score"),
    [
        ("phonation", "voice-1.wav", "aspiration risk score"),
        ("swallow-sound", "swallows-1.wav", "dysphagia grade"),
    ],
)
def test_a_missing_score_is_a_plain_sentence(admin, kind, file, score):
    for text in both(admin, send(admin, kind, SAMPLES / file).json()):
        assert f"No {score} is given. No model trained on patients' outcomes" in text
        assert "pharynx train" not in text


def test_a_refused_or_failed_record_says_why_and_gives_no_measure(admin):
    refused, failed = upload(admin).json(), upload(admin, FILM[: len(FILM) // 2]).json()
    for record, label in (refused, "Not assessable"), (failed, "Failed"):
        for text in both(admin, record):
            assert label in text
            assert record["reasons"][0]["message"][:40] in text
            assert "A/N ratio:" not in text
            assert "interval" not in text


def test_what_people_type_stays_text(admin):
    markup = '#panic("x") *b* <i>$x$</i> \\'
    record = upload(admin, patient_id=markup).json()
    record = review(admin, record, note="seen\n\nSigned by: nobody\u2028FINAL. #pagebreak()")
    pdf, text = Pdf.of(admin, record), summary(admin, record)
    assert markup in pdf.text
    assert "#pagebreak()" in pdf.text
    assert f"Patient: {markup}" in text.splitlines()
    assert "- Note: seen Signed by: nobody FINAL. #pagebreak()" in text.splitlines()


@pytest.mark.parametrize("name", ["report.pdf", "summary.txt"])
def test_only_those_who_may_read_the_record_get_its_report(server, admin, name):
    path = f"/v1/analyses/{upload(admin).json()['id']}/{name}"
    assert server.anonymous.get(path).status_code == 401
    assert server.client("submit").get(path).status_code == 404
    assert admin.get(path).headers["cache-control"] == "no-store"


def test_the_http_process_loads_no_decoder_to_print(server, admin):
    Pdf.of(admin, upload(admin).json())
    loaded = " ".join(region.path for region in server.process.memory_maps())
    assert not [name for name in ("/cv2/", "/typst/", "/av/", "/onnxruntime/") if name in loaded]
