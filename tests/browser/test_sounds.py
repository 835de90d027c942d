"""Each kind of sound, from a file or the microphone, through correction, to a signed PDF."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.steps import (
    address,
    analyse,
    begin,
    check_access,
    drag,
    fact,
    pdf_text,
    press,
    record,
    sign,
    uploaded,
)
from tests.media.sounds import gulp, hiss, saved, scene, vowel

pytestmark = pytest.mark.full


def after_a_pause(sound, rate):
    """The microphone plays from when it is opened, and a slow page listens only later."""
    return np.concatenate([hiss(2, rate=rate), sound])


def test_a_voice_from_the_microphone(open_page, tmp_path):
    spoken = after_a_pause(scene(vowel(2, 48_000, f0_hz=140), rate=48_000), 48_000)
    page = open_page(microphone=f"{saved(tmp_path / 'voice.wav', spoken, 48_000)}%noloop")
    begin(page, "phonation")
    record(page, 6, "Record the vowel")
    check_access(page)
    heard = analyse(page)
    assert heard["device"].endswith(
        "; echo cancellation off, noise suppression off, gain control off"
    )
    assert heard["result"]["recording"]["codec"] == "pcm_f32le"
    assert heard["result"]["features"]["f0_mean_hz"] == pytest.approx(140, abs=2)
    sent = np.frombuffer(page.request.get(f"{address(page)}/files/0").body()[44:], np.float32)
    assert sent.max() == pytest.approx(spoken.max(), 0.05)
    expect(page.locator("#tables")).to_contain_text("What moved the score")
    check_access(page)

    # How long the recording is depends on how soon Stop was pressed.
    seconds = heard["result"]["recording"]["duration_s"]
    px_per_s = page.locator(".plot").bounding_box()["width"] / seconds
    drag(page, page.get_by_role("slider", name="Clip 1, start"), -0.15 * px_per_s)
    page.get_by_label("Penetration-Aspiration Scale").select_option("3")
    signed = sign(page)
    before, after = (record["result"]["clips"][0] for record in (heard, signed))
    assert (after["state"], after["end_s"]) == ("placed", before["end_s"])
    assert 0.05 < before["start_s"] - after["start_s"] < 0.3
    assert re.search(r"Pitch \(F0\) 1[34]\d Hz.*Scale \(1 to 8\) 3", pdf_text(page))


def test_swallows_from_a_file(page, tmp_path):
    sound = saved(tmp_path / "neck.wav", scene(gulp(), gulp(), gulp(), rate=8000), 8000)
    proposed = uploaded(page, "swallow-sound", sound)["result"]["swallows"]
    check_access(page)
    press(page, "Listen: Swallow 2")
    expect(page.locator(".readout")).to_have_text(f"{proposed[1]['end_s'] + 0.2:.2f} s")
    press(page, "Delete: Swallow 2")
    press(page, "Swallow 1")
    for key in "Tab", "Shift+ArrowLeft", "ArrowRight":
        page.keyboard.press(key)
    # Moving one swallow must not confirm another that nobody has heard.
    expect(fact(page, "Swallows")).to_contain_text("2")
    expect(page.locator("#results")).to_contain_text("needs review")
    press(page, "Confirm: Swallow 2")
    plot = page.locator(".plot")
    plot.click(position={"x": plot.bounding_box()["width"] / 2, "y": 50})
    press(page, "Add a swallow")
    page.get_by_label("Hyodo score").select_option("0")

    signed = sign(page)
    moved, added, kept = signed["result"]["swallows"]
    assert moved["start_s"] == pytest.approx(proposed[0]["start_s"] - 0.09)
    assert added["peak_s"] == pytest.approx(proposed[1]["peak_s"], abs=0.02)
    assert (kept["state"], kept["features"]) == ("confirmed", proposed[2]["features"])
    assert signed["outcomes"] == {"hyodo": 0}
    assert "Dysphagia grade" in pdf_text(page)


def test_a_swallow_from_the_microphone(open_page, tmp_path):
    sound = saved(tmp_path / "neck.wav", after_a_pause(scene(gulp(), rate=8000), 8000), 8000)
    page = open_page(microphone=f"{sound}%noloop")
    begin(page, "swallow-sound")
    record(page, 4.8)
    assert analyse(page)["result"]["count"] == 1
    press(page, "Confirm all")
    assert sign(page)["review_status"] == "final"
    assert "gain control off" in pdf_text(page)


def test_a_reviewer_chooses_the_channel(page, tmp_path):
    quiet = np.zeros(8000)
    channels = [scene(*[gulp()] * 3, rate=8000), scene(gulp(), gulp(), quiet, rate=8000) / 4]
    uploaded(page, "swallow-sound", saved(tmp_path / "neck.wav", channels, 8000))
    check_access(page)
    expect(page.locator("#results")).to_contain_text("Channel 1 of 2 was analysed.")
    page.get_by_label("The microphone is on").select_option("1")
    press(page, "Measure this channel afresh")
    expect(page.locator("#results")).to_contain_text("Channel 2 of 2 was analysed.")
    expect(fact(page, "Swallows")).to_contain_text("2")
