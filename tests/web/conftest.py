import os
import shutil

import pytest

from support.workbench import serving

# Found before the tests' own PATH takes over, and given the usual one for its launcher script.
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture
def served(repo):
    with serving() as running:
        yield running


@pytest.fixture
def page(served):
    """Signed in. `requests_made` lists what it fetched. A script or policy error fails the test."""
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=OFFLINE, env=os.environ | {"PATH": os.defpath}
        )
        context = browser.new_context(
            base_url=f"{served.origin}{served.prefix}/",
            permissions=["clipboard-read", "clipboard-write"],
        )
        opened, errors = context.new_page(), []
        opened.requests_made = []
        opened.on("request", lambda request: opened.requests_made.append(request.url))
        opened.on("pageerror", errors.append)
        opened.on("console", lambda line: "Content Security" in line.text and errors.append(line))
        opened.goto(served.address)
        yield opened
        browser.close()
    assert errors == []
