"""A swallow study over HTTP: upload, frames, review and erasure."""

import io

import numpy as np
import pytest
from PIL import Image

from tests.harness import BLANK, send, upload
from tests.media.files import dicom, saved
from tests.media.videos import number_of, numbered, write_video
from tests.vfss.studies import saved_study, simulated


def test_a_response_time_becomes_a_finding_once_its_marks_are_confirmed(admin, tmp_path):
    frames, labels = simulated(6, 12)
    record = send(admin, "vfss", saved_study(tmp_path, frames), age="40").json()
    url, swallows = f"/v1/analyses/{record['id']}/reviews", record["result"]["swallows"]
    assert (record["models"][0]["evidence"], record["progress"]) == ("simulated", None)
    assert [s["hyoid_frame"] for s in swallows] == pytest.approx([h for _, h in labels], abs=2)
    assert admin.post(url, json={"signature": "A"}).json()["code"] == "marks_not_confirmed"

    first, *others = (swallow["id"] for swallow in swallows)
    change = {"ramus_frame": 10, "hyoid_frame": 55, "consistency": "thin", "volume_ml": 5}
    marks = {"swallows": {first: change, **dict.fromkeys(others)}}
    signed = admin.post(url, json={"marks": marks, "outcomes": {"pas": 2}, "signature": "A"}).json()
    (row,) = signed["result"]["swallows"]
    assert row.items() >= (change | {"response_time_s": 1.5, "finding": "delayed"}).items()
    assert (signed["review_status"], signed["machine"]["result"]) == ("final", record["result"])


def test_a_viewer_gets_each_frame_by_its_number_until_the_record_is_erased(server, admin, tmp_path):
    record = send(admin, "vfss", write_video(tmp_path / "bars.mp4", numbered(60))).json()
    url = f"/v1/analyses/{record['id']}"
    assert record["status"] == "not_assessable"
    for number in 41, 0, 59:
        picture = Image.open(io.BytesIO(admin.get(f"{url}/frames/{number}").content))
        assert number_of(np.asarray(picture)) == number
    assert [admin.get(f"{url}/frames/{n}").json()["code"] for n in (-1, 60)] == [
        "no_such_frame"
    ] * 2
    assert server.client("submit").get(f"{url}/frames/0").json()["code"] == "not_found"
    admin.delete(url).raise_for_status()
    assert not (server.data_dir / "media" / record["id"]).exists()


def test_a_cine_with_no_timing_asks_for_it(admin, tmp_path):
    cine = saved(dicom(numbered(12)), tmp_path)
    record = send(admin, "vfss", cine).json()
    assert (record["status"], record["reasons"][0]["code"]) == ("failed", "no_frame_rate")
    assert admin.get(f"/v1/analyses/{record['id']}/frames/0").status_code == 404
    assert send(admin, "vfss", cine, fps="15").json()["result"]["frames"] == 12


def test_a_picture_is_no_video_and_has_one_frame(admin, tmp_path):
    (tmp_path / "film.mp4").write_bytes(BLANK)
    assert send(admin, "vfss", tmp_path / "film.mp4").status_code == 415
    assert admin.get(f"/v1/analyses/{upload(admin).json()['id']}/frames/1").status_code == 404
