"""A slip of the hand, or a key meant for something else, is never the clinician's verdict."""

import pytest
from playwright.sync_api import expect

from pharynx.demo.visits import SAMPLES
from tests.browser.steps import check_access, drag, fact, pdf_text, press, sign, uploaded
from tests.media.sounds import gulp, saved, scene, vowel

pytestmark = pytest.mark.full


def swallow(page, number):
    return page.get_by_role("listitem", name=f"Swallow {number}")


@pytest.mark.parametrize(("label", "choice"), [("Consistency", "thin"), ("Penetration-Asp", "3")])
def test_the_keys_still_move_the_frame_after_a_choice_from_a_list(page, label, choice):
    first, _ = uploaded(page, "vfss", SAMPLES / "study-1.mp4")["result"]["swallows"]
    field = page.get_by_label(label).first
    field.focus()
    field.select_option(choice)
    for key in "ArrowRight", "ArrowRight", "r":
        page.keyboard.press(key)
    expect(swallow(page, 1)).to_contain_text(f"Frame {first['ramus_frame'] + 2}")
    page.keyboard.press("p")
    expect(field).to_have_value(choice)


def test_an_added_swallow_is_completed_before_it_is_signed(page):
    first, second = uploaded(page, "vfss", SAMPLES / "study-1.mp4")["result"]["swallows"]
    for number in 1, 2:
        press(swallow(page, number), "Confirm both")
    start, near_second = first["hyoid_frame"] + 5, second["ramus_frame"] - 2
    page.get_by_label("Frame", exact=True).fill(str(start))
    press(page, "Add a swallow here")
    expect(swallow(page, 2)).to_contain_text("Missing")
    press(swallow(page, 2), "Confirm both")
    press(page, "Sign")
    expect(page.locator("#review")).to_contain_text("set any that is missing")

    page.get_by_label("Frame", exact=True).fill(str(near_second))
    page.keyboard.press("h")
    expect(swallow(page, 2)).not_to_contain_text("Missing")
    jumps = [row["hyoid_frame"] for row in sign(page)["result"]["swallows"]]
    assert jumps == [first["hyoid_frame"], near_second, second["hyoid_frame"]]


def test_a_double_click_deletes_one_swallow_and_an_edge_goes_nowhere_else(page, tmp_path):
    sound = saved(tmp_path / "neck.wav", scene(gulp(), gulp(), gulp(), rate=8000), 8000)
    uploaded(page, "swallow-sound", sound)
    page.get_by_role("button", name="Delete: Swallow 1").dblclick()
    expect(fact(page, "Swallows")).to_contain_text("2")

    press(page, "Swallow 2")
    plot = page.locator(".plot")
    plot.click(position={"x": plot.bounding_box()["width"] - 5, "y": 50})
    press(page, "Set the start")
    expect(page.locator(".track [role=alert]")).to_contain_text("Swallow 2 cannot start here")
    expect(page.locator(".mark-list .chip")).to_have_text(["Proposed"] * 2)


def test_a_clip_that_cannot_move_stays_proposed(page, tmp_path):
    voice = saved(tmp_path / "voice.wav", scene(vowel(4)))
    clips = uploaded(page, "phonation", voice)["result"]["clips"]
    assert clips[0]["end_s"] == clips[1]["start_s"]
    drag(page, page.get_by_role("slider", name="Clip 1", exact=True), 60)
    page.keyboard.press("ArrowRight")
    expect(page.locator(".mark-list .chip")).to_have_text(["Proposed"] * len(clips))
    expect(page.locator("#unsaved")).to_be_hidden()


def test_a_slip_on_a_photo_is_no_verdict_and_all_can_be_confirmed(page):
    uploaded(page, "pharyngeal-images", [SAMPLES / "throat-1a.jpg", SAMPLES / "throat-dark.jpg"])
    drag(page, page.locator(".corner").first, -6)
    expect(page.locator(".photo-card .chip")).to_have_text(["Proposed"] * 2)
    press(page, "Confirm all")
    accept = page.get_by_role("button", name="Accept").first
    accept.hover()
    expect(accept).to_have_attribute("aria-pressed", "true")
    # Among other things, the contrast of the button under the pointer.
    check_access(page)
    photos = sign(page)["result"]["images"]
    assert [(p["accepted"], p["state"]) for p in photos] == [
        (True, "confirmed"),
        (False, "confirmed"),
    ]


def test_the_scale_outlives_its_button_and_an_amendment_can_be_cancelled(page):
    uploaded(page, "cephalogram", SAMPLES / "film-3.jpg")
    press(page, "Confirm the four points")
    press(page, "Set the scale")
    page.get_by_label("known length").fill("20")
    press(page, "Set the scale")
    expect(page.get_by_label("known length")).to_have_value("20")
    ratio = f"{sign(page)['result']['an_ratio']:.2f}"
    expect(fact(page, "Scale")).to_contain_text("mm per pixel")
    assert "which a reviewer checked. Magnification is uncorrected" in pdf_text(page)

    press(page, "Amend the marks")
    drag(page, page.locator("[data-key=Ad] .dot"), 20, 20)
    expect(fact(page, "A/N ratio")).not_to_have_text(ratio)
    press(page, "Cancel")
    expect(fact(page, "A/N ratio")).to_have_text(ratio)
    expect(page.get_by_role("button", name="Amend the marks")).to_be_visible()
    expect(page.locator("#unsaved")).to_be_hidden()
