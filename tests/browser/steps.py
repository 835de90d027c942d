"""What a clinician does, in the words of the page."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.reports.reading import Pdf

CUT_OFF = """[...document.querySelectorAll(".card, dialog[open]")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 80))"""


def press(scope, name):
    # After a link, a button shows before the script that works it has run.
    getattr(scope, "page", scope).wait_for_load_state()
    scope.get_by_role("button", name=name, exact=True).click()


def begin(page, kind, patient="patient-1", age="61"):
    page.goto(f"/app/new/{kind}")
    page.get_by_role("textbox", name="Patient ID").fill(patient)
    page.get_by_label("Age in years").fill(age)
    page.get_by_label("Sex").select_option("Male")


def record(page, seconds, button="Record"):
    takes = page.locator(".tray audio").count()
    press(page, button)
    page.wait_for_function(
        "least => parseFloat(document.querySelector('.live .level').textContent) >= least",
        arg=seconds,
    )
    press(page, "Stop")
    expect(page.locator(".tray audio")).to_have_count(takes + 1)


def analyse(page):
    press(page, "Analyse")
    return viewed(page)


def uploaded(page, kind, files, **patient):
    begin(page, kind, **patient)
    page.locator("#files").set_input_files(files)
    return analyse(page)


def viewed(page):
    page.wait_for_selector("#viewer[data-ready]")
    return stored(page)


def address(page):
    return f"/v1/analyses/{page.url.rsplit('/', 1)[1]}"


def stored(page):
    return page.request.get(address(page)).json()


def drag(page, handle, right, down=0):
    handle.hover()
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=4)
    page.mouse.up()


def fact(page, label):
    """Once the server has measured the newest marks."""
    return page.locator(f"#results:not([aria-busy]) dt:text-is('{label}') + dd")


def sign(page, button="Sign"):
    press(page, button)
    with page.expect_navigation():
        press(page, "Sign now")
    expect(page.locator(".signature")).to_contain_text("speech-pathologist")
    return viewed(page)


def pdf_text(page):
    link = page.get_by_role("link", name="PDF report").get_attribute("href")
    return Pdf(page.request.get(link).body()).text


def check_access(page):
    """No finding of axe-core at all, and nothing wider than the screen or its own box."""
    page.wait_for_load_state()
    # Results are faded while the server measures.
    expect(page.locator("#results[aria-busy]")).to_have_count(0)
    page.evaluate("Promise.allSettled(document.getAnimations().map((a) => a.finished))")
    found = Axe().run(page, options={"rules": {"target-size": {"enabled": True}}}).response
    violations = [(v["id"], [node["html"] for node in v["nodes"]]) for v in found["violations"]]
    assert not violations, f"{page.url}: {violations}"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    assert page.evaluate(CUT_OFF) == [], page.url
