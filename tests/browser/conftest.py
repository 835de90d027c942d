"""Real Chromium on a demo server, whose score packs show every part of a page."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.clients import PASSWORD, new_user

PATIENCE_MS = 90_000
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def launch():
    chromium = shutil.which("chromium")
    assert chromium, "The browser tests need `chromium` on the PATH."
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="module")
def browser(launch):
    with launch() as running:
        yield running


@pytest.fixture
def open_page(demo, browser, launch):
    """A page that is signed in. A script error or a blocked resource fails the test."""
    faults = []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(role="review", microphone=None, camera=None, **options):
        fakes = {"audio": microphone, "video": camera}
        flags = [f"--use-file-for-fake-{kind}-capture={at}" for kind, at in fakes.items() if at]
        flags += ["--use-fake-device-for-media-stream"] * bool(flags)
        chosen = stack.enter_context(launch(*flags)) if flags else browser
        context = chosen.new_context(
            base_url=demo.url,
            permissions=["microphone", "camera", "clipboard-read", "clipboard-write"],
            **{"viewport": {"width": 1366, "height": 1000}} | options,
        )
        stack.enter_context(context).set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", note)
        if role:
            page.login = new_user(demo, role)
            credentials = {"login": page.login, "password": PASSWORD}
            context.request.post("/app/sign-in", data=credentials, headers={"Origin": demo.url})
        return page

    with ExitStack() as stack:
        yield open_page
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()
