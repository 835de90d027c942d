"""Each kind of analysis, from its file or the microphone, through correction, to a signed PDF."""

import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from pharynx.demo.visits import SAMPLES
from tests.browser.steps import (
    address,
    analyse,
    begin,
    check_access,
    drag,
    fact,
    pdf_text,
    press,
    sign,
    uploaded,
    viewed,
)
from tests.harness import BLANK
from tests.media.sounds import gulp, saved, scene, vowel
from tests.media.videos import number_of, numbered, write_video

pytestmark = pytest.mark.full


def refused_and_opened(page, kind, file):
    begin(page, kind)
    page.locator("#files").set_input_files(file)
    press(page, "Analyse")
    page.get_by_role("link", name="open the record").click()
    return viewed(page)


def record(page, seconds):
    press(page, "Record")
    page.wait_for_function(
        "least => parseFloat(document.querySelector('.level').textContent) >= least", arg=seconds
    )
    press(page, "Stop")
    expect(page.locator("#tray audio")).to_be_visible()


def test_a_cephalogram(page):
    proposed = uploaded(page, "cephalogram", SAMPLES / "film-3.jpg", age="9")["result"]
    check_access(page)
    press(page, "Sign")
    expect(page.locator("#review")).to_contain_text("Confirm or correct the proposed marks")

    px_per_screen_px = page.locator(".stage").evaluate("svg => 1 / svg.getScreenCTM().a")
    drag(page, page.locator("[data-key=Ad] .dot"), 20, 15)
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".mark-list .chip")).to_have_text(
        ["Proposed", "Proposed", "Confirmed", "Placed"]
    )
    expect(fact(page, "A/N ratio").locator(".unconfirmed")).to_be_visible()
    press(page, "Confirm the four points")
    press(page, "Set the scale")
    page.get_by_label("known length").fill("20")
    expect(fact(page, "Adenoid depth (A)")).to_have_text(re.compile(r"^[\d.]+ mm$"))
    previewed = fact(page, "A/N ratio").inner_text()
    page.get_by_label("Adenoid hypertrophy at endoscopy").select_option("No")

    signed = sign(page)
    result, before, after = (
        signed["result"],
        *(r["landmarks"] for r in (proposed, signed["result"])),
    )
    moved = [(after["Ad"][axis] - before["Ad"][axis]) / px_per_screen_px for axis in "xy"]
    assert moved == pytest.approx([20, 25], abs=1)
    assert (after["Ba"], after["S"]) == (before["Ba"] | {"state": "confirmed"}, before["S"])
    assert result["scale"]["mm_per_px"] == pytest.approx(20 / 160 / px_per_screen_px, 0.01)
    assert result["an_ratio"] == pytest.approx(float(previewed), abs=0.005)
    assert result["an_ratio"] != proposed["an_ratio"]
    assert signed["outcomes"] == {"adenoid_hypertrophy": False}
    assert re.search(rf"A/N ratio.*{previewed}.*Signed.*speech-pathologist", pdf_text(page))


def test_landmarks_can_be_placed_on_a_refused_film_with_the_keyboard_alone(page):
    film = {"name": "film.png", "mimeType": "image/png", "buffer": BLANK}
    assert refused_and_opened(page, "cephalogram", film)["result"]["landmarks"] == {}
    walks = {"Ba": "", "Ar": "Right Up", "PNS": "Right Right Right Down", "Ad": "Left Left"}
    for name, walk in walks.items():
        page.get_by_role("button", name=f"{name}:").first.press("Enter")
        for key in [*(f"Arrow{way}" for way in walk.split()), "Enter"]:
            page.keyboard.press(key)
    # Ad is 2 steps from Ba along the line's floor, and PNS is 4.
    ratio = math.sqrt(2) / math.hypot(3, 1)
    expect(fact(page, "A/N ratio")).to_have_text(f"{ratio:.2f}")
    page.keyboard.press("Delete")
    expect(page.locator("#results")).to_contain_text("The ratio needs Ad")
    press(page, "Undo")
    assert sign(page)["result"]["an_ratio"] == pytest.approx(ratio, abs=0.001)


def test_a_swallow_study(page):
    first, second = uploaded(page, "vfss", SAMPLES / "study-1.mp4")["result"]["swallows"]
    check_access(page)
    for key in "ArrowLeft", "ArrowLeft", "ArrowLeft", "r":
        page.keyboard.press(key)
    one, two = (page.get_by_role("listitem", name=f"Swallow {n}") for n in (1, 2))
    expect(one).to_contain_text(f"Frame {first['ramus_frame'] - 3}")
    one.get_by_label("Consistency").select_option("thin")
    one.get_by_label("Volume in ml").press_sequentially("2.5")
    press(one, "Confirm both")
    expect(page.locator("#results")).to_contain_text("Needs review: 1 of 2 swallows")
    press(two, "Delete")

    (row,) = sign(page)["result"]["swallows"]
    assert row["id"] != second["id"]
    assert row["response_time_s"] == pytest.approx(first["response_time_s"] + 0.1, abs=0.001)
    assert (row["ramus_state"], row["hyoid_state"]) == ("placed", "confirmed")
    assert (row["consistency"], row["volume_ml"]) == ("thin", 2.5)
    assert f"frame {row['ramus_frame']}" in pdf_text(page)


def test_a_mark_lands_on_the_very_frame_that_is_shown(page, tmp_path):
    def on_screen():
        rows = page.locator("canvas").evaluate(
            "c => [c.height, [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]]"
        )
        return number_of(np.array(rows[1], np.uint8).reshape(rows[0], -1, 4)[..., 0])

    refused_and_opened(page, "vfss", write_video(tmp_path / "bars.mp4", numbered(60)))
    page.get_by_label("Frame", exact=True).fill("17")
    press(page, "Add a swallow here")
    expect(page.locator(".flags")).to_contain_text("Bolus at the ramus")
    assert on_screen() == 17
    for key in "Shift+ArrowRight", "ArrowRight", "ArrowRight", "h":
        page.keyboard.press(key)
    expect(page.locator(".flags")).to_contain_text("Hyoid")
    assert on_screen() == 29
    (row,) = sign(page)["result"]["swallows"]
    assert (row["ramus_frame"], row["hyoid_frame"], row["response_time_s"]) == (17, 29, 0.4)


def test_a_voice_from_the_microphone(open_page, tmp_path):
    spoken = scene(vowel(2, 48_000, f0_hz=140), rate=48_000)
    page = open_page(microphone=f"{saved(tmp_path / 'voice.wav', spoken, 48_000)}%noloop")
    begin(page, "phonation")
    record(page, 4)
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

    drag(page, page.get_by_role("slider", name="Clip 1, start"), -25)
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
    expect(page.locator("#cursor-time")).to_have_text(f"{proposed[1]['end_s'] + 0.2:.2f} s")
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
    sound = saved(tmp_path / "neck.wav", scene(gulp(), rate=8000), 8000)
    page = open_page(microphone=f"{sound}%noloop")
    begin(page, "swallow-sound")
    record(page, 2.8)
    assert analyse(page)["result"]["count"] == 1
    press(page, "Confirm all")
    assert sign(page)["review_status"] == "final"
    assert "gain control off" in pdf_text(page)
