"""A browser, and for each test a page that fails it on any error or foreign request."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import require

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE = 60_000


@pytest.fixture(scope="module")
def browser():
    """Playwright runs an event loop on this thread, which must be gone before other tests."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    require("The console", [] if path else ["chromium"])
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def tolerated():
    """A test adds what it expects the browser to log, such as a status that it provokes."""
    return []


@pytest.fixture
def page(browser, tolerated, serve):
    """It takes `serve` so that it is closed before the servers are."""
    context = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE)
    page = context.new_page()
    errors, hosts = [], set()
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    yield page
    context.close()
    assert [error for error in errors if not any(text in error for text in tolerated)] == []
    assert len(hosts) == 1
