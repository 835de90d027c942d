"""An orthodontist's way through a film whose every point, and its ruler, is proposed."""

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect

from pharynx.store.database.engine import open_database
from pharynx.store.tables import AnalysisRow
from tests.browser.steps import check_access, drag, press, sign, viewed
from tests.cephalogram.skulls import RULER, proposed, skull
from tests.cephalogram.test_tracing import findings
from tests.harness import upload

pytestmark = pytest.mark.full


@pytest.fixture
def film(demo, page):
    """The marks are stored as if a pack had proposed them, so that their values are known."""
    record_id = upload(demo.client(), age=10).json()["id"]
    stored = findings(proposed(skull(), scale=None, ruler=RULER), 10).model_dump(mode="json")
    engine = open_database(demo.store_settings)
    with engine.begin() as connection:
        change = sa.update(AnalysisRow).where(AnalysisRow.id == record_id)
        connection.execute(change.values(findings=stored, status="done"))
    engine.dispose()
    page.goto(f"/app/records/{record_id}")
    viewed(page)
    return page


def choice(page, key):
    return page.locator(f"[data-key=choose-{key}]")


def by_key(record):
    return {one["key"]: one for one in record["measurements"]}


def test_a_chosen_measure_is_drawn_and_its_points_are_confirmed_together(film):
    press(film, "Confirm the four points")
    choice(film, "fma_deg").click()
    expect(film.locator(".point text")).to_have_text(["Or", "Po", "Me", "Go"])
    expect(film.locator(".trace.base")).to_have_count(2)
    expect(choice(film, "fma_deg")).to_have_text("FMA 25.0° (proposed)")
    press(film, "Confirm the four points")
    expect(choice(film, "fma_deg")).to_have_text("FMA 25.0°")
    choice(film, "tracing").click()
    expect(film.locator(".point")).to_have_count(17)
    check_access(film)

    press(film, "Sign")
    expect(film.locator("#signing tr", has_text="SNA")).to_contain_text("84.0° (proposed)")
    expect(film.locator("#signing .verdict").first).to_be_in_viewport()
    check_access(film)
    press(film.locator("#signing"), "Cancel")
    signed = sign(film)
    confirmed = {key for key, one in by_key(signed).items() if one["confirmed"] and one["value"]}
    assert confirmed == {"an_ratio", "adenoid_depth", "nasopharynx_depth", "fma_deg"}
    assert (signed["result"]["ruler"]["state"], signed["result"]["scale"]) == ("proposed", None)


def test_the_ruler_gives_millimetres_and_ad1_is_kept_on_its_line(film):
    length = choice(film, "pns_ad1_mm")
    length.click()
    expect(film.locator("#checking")).to_contain_text("The ruler is not confirmed")
    choice(film, "scale").click()
    expect(film.locator("[data-key=to]")).to_be_in_viewport()
    check_access(film)
    press(film, "Confirm the ruler")
    expect(length).to_have_text("PNS-Ad1 20.0 mm (proposed)")
    film.get_by_label("known length").fill("44")
    expect(length).to_contain_text("22.0 mm")
    press(film, "Delete the ruler")
    expect(choice(film, "scale")).to_have_text("Scale none")
    for _ in range(2):
        press(film, "Undo")
    expect(length).to_contain_text("20.0 mm")

    length.click()
    drag(film, film.locator("[data-key=Ba] .dot"), 0, 50)
    expect(film.locator("#checking")).to_contain_text("Ad1 is off the line")
    expect(length).not_to_contain_text("mm")
    drag(film, film.locator("[data-key=Ad1] .dot"), -15, -30)
    expect(length).to_contain_text("mm")
    press(film, "Confirm the three points")
    choice(film, "an_ratio").click()
    press(film, "Confirm the four points")

    signed = sign(film)
    at = {name: complex(p["x"], p["y"]) for name, p in signed["result"]["landmarks"].items()}
    assert ((at["Ad1"] - at["PNS"]) / (at["Ba"] - at["PNS"])).imag == pytest.approx(0, abs=1e-6)
    taken = by_key(signed)["pns_ad1_mm"]
    assert taken["value"] == pytest.approx(0.2 * abs(at["Ad1"] - at["PNS"]), abs=0.001)
    assert (taken["confirmed"], signed["result"]["ruler"]["state"]) == (True, "confirmed")
