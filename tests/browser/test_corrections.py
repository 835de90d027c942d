"""Putting a record right from its page, and pages that stay readable and private."""

import pytest
from playwright.sync_api import expect

from pharynx.analyses.registry import ANALYSES
from pharynx.demo.visits import SAMPLES
from tests.browser.steps import begin, check_access, press, sign, stored, uploaded, viewed

pytestmark = pytest.mark.full

SWALLOWS = SAMPLES / "swallows-1.wav"
PHONE = {"viewport": {"width": 390, "height": 844}}


def lose_the_answer(page):
    def lose(route):
        route.fetch(headers=route.request.headers | {"Sec-Fetch-Site": "same-origin"})
        route.abort()

    page.route("**/reviews", lose, times=1)


def test_signing_again_after_a_lost_answer_signs_once(page):
    uploaded(page, "swallow-sound", SWALLOWS)
    press(page, "Confirm all")
    lose_the_answer(page)
    press(page, "Sign")
    press(page, "Sign now")
    expect(page.locator("#review")).to_contain_text("cannot be reached")
    signed = sign(page)
    assert (signed["review_status"], signed["revision"]) == ("final", 1)

    page.get_by_label("Note").fill("First")
    lose_the_answer(page)
    press(page, "Save")
    expect(page.locator("#review")).to_contain_text("cannot be reached")
    page.get_by_label("Note").fill("First, and more")
    press(page, "Save")
    expect(page.locator("#review")).to_contain_text("That save is stored")


def test_details_are_corrected_and_signed_and_then_the_record_is_withdrawn(open_page):
    page = open_page(**PHONE)
    uploaded(page, "swallow-sound", SWALLOWS, patient="mistyped")
    press(page, "Confirm all")
    sign(page)
    press(page, "Correct the details")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Patient ID").fill("meant")
    dialog.get_by_label("Taken on").fill("2999-01-01")
    press(page, "Show the result")
    expect(dialog.locator("label", has_text="Taken on")).to_contain_text("between 1900 and today")
    dialog.get_by_label("Taken on").fill("2020-02-29")
    press(page, "Show the result")
    expect(dialog).to_contain_text("Dysphagia grade")
    check_access(page)
    with page.expect_navigation():
        press(dialog, "Sign the amendment")
    amended = viewed(page)
    assert [amended[name] for name in ("patient_id", "taken_on", "age", "review_status")] == [
        "meant",
        "2020-02-29",
        61,
        "amended",
    ]

    page.get_by_role("link", name="See this version").first.click()
    expect(page.locator("h1")).to_contain_text("mistyped")
    expect(page.locator("#review")).to_have_count(0)
    page.wait_for_selector("#viewer[data-ready]")
    check_access(page)
    page.get_by_role("link", name="as it stands").click()
    press(page, "Withdraw")
    page.get_by_label("Why").fill("A test of the microphone")
    with page.expect_navigation():
        press(page, "Withdraw the record")
    expect(page.locator("#history")).to_contain_text("A test of the microphone")
    check_access(page)
    assert stored(page)["review_status"] == "entered_in_error"


def test_a_mistake_and_a_similar_id_are_pointed_out_beside_their_fields(page):
    begin(page, "swallow-sound", patient="DEMO-2")
    expect(page.locator("#similar")).to_contain_text("demo-002")
    page.locator("#files").set_input_files(SWALLOWS)
    page.get_by_text("More details").click()
    page.get_by_label("Taken on").fill("2999-01-01")
    page.get_by_text("More details").click()
    press(page, "Analyse")
    expect(page.locator("label", has_text="Taken on").locator(".mistake")).to_be_visible()
    expect(page.locator("#intake")).not_to_contain_text("taken_on")
    check_access(page)
    page.get_by_role("searchbox").fill("Demo-02")
    press(page, "Find")
    expect(page.locator("#search")).to_contain_text("demo-002")


def test_erasing_offers_to_take_the_copies(open_page):
    page = open_page("admin")
    first = uploaded(page, "swallow-sound", SWALLOWS)
    press(page, "Analyse again")
    with page.expect_navigation():
        press(page, "Make a new record")
    copy = viewed(page)
    page.get_by_role("link", name="Earlier analysis").click()
    expect(page.get_by_role("link", name="Later analysis")).to_be_visible()
    press(page, "Erase")
    page.get_by_label("Also erase the 1 other record").check()
    with page.expect_navigation():
        press(page, "Erase for good")
    assert {page.request.get(f"/v1/analyses/{r['id']}").status for r in (first, copy)} == {404}


def test_nothing_is_cut_off_on_a_phone(open_page):
    page = open_page("admin", **PHONE)
    signed = page.request.get("/v1/analyses?review_status=final").json()["items"]
    records = {record["kind"]: record["id"] for record in signed}
    assert records.keys() == ANALYSES.keys()
    paths = [
        "",
        "users",
        "models",
        "new/swallow-sound",
        f"records/{records['cephalogram']}/patient",
    ]
    for path in paths:
        page.goto(f"/app/{path}")
        check_access(page)
    for record_id in records.values():
        page.goto(f"/app/records/{record_id}")
        viewed(page)
        press(page, "Amend the marks")
        check_access(page)


def test_the_page_locks_while_the_server_hangs(page):
    page.clock.install()
    page.goto("/app/")
    page.route("**/time-left", lambda _: None)
    with page.expect_request("**/time-left"):
        page.clock.fast_forward("16:00")
    page.clock.run_for(2000)
    expect(page.get_by_text("You have been signed out")).to_be_visible()
    expect(page.get_by_text("demo-002").first).to_be_hidden()
