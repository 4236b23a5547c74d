"""Headless Chromium for page tests. Import both fixtures: `from browser import chromium, page`."""

import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import serving

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_PATIENCE = 120_000  # milliseconds. A busy machine can take far longer than Playwright's own 5 seconds.

expect.set_options(timeout=_PATIENCE)


@pytest.fixture(scope="module")
def chromium(missing_tool):
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    if path is None:
        missing_tool("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """`page.visit(signature)` opens the prediction page, and gives its address.

    Its server stops only once the page has closed, since a request may still be on its way when a test ends.
    """
    with ExitStack() as servers, watched_page(chromium) as page:

        def visit(signature):
            url = servers.enter_context(serving(signature))
            page.goto(url)
            return url

        page.visit = visit
        yield page


@contextmanager
def watched_page(chromium):
    """A page whose test fails on a console error, a dialog or a request that would leave the machine.

    A test that provokes a console error on purpose adds a word of it to `page.provoked`.
    """
    context = chromium.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(_PATIENCE)
    page = context.new_page()
    page.problems, page.provoked = [], []

    def keep_local(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            page.problems.append(f"outside request: {route.request.url}")
            route.abort()

    def refuse_dialog(dialog):
        page.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    context.route("**/*", keep_local)
    page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
    page.on("pageerror", lambda error: page.problems.append(str(error)))
    page.on("dialog", refuse_dialog)
    yield page
    context.close()
    problems = [text for text in page.problems if not any(word in text for word in page.provoked)]
    assert not problems, problems
