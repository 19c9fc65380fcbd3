import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import Service

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="package")
def tab():
    """All tests share one tab, because each new tab would start a process."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        clipboard = ["clipboard-read", "clipboard-write"]
        page = browser.new_page(locale="en-US", timezone_id="UTC", permissions=clipboard)
        page.set_default_timeout(60_000)
        yield page


@pytest.fixture(scope="package")
def service(tab, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    with Service(root, root / "state", "--workers", "1") as running:
        yield running


@pytest.fixture
def folder(service, tmp_path):
    """Returns a new folder inside the service's root."""
    (path := service.root / tmp_path.name).mkdir()
    return path


@pytest.fixture
def visit(tab):
    """Opens a service's page. The test fails if that logs an error or calls another site."""
    origins, requested, errors = [], [], []

    def on_console(message):
        # Chromium logs every refusal by the API, though the page expects and shows it.
        is_refusal = message.text.startswith("Failed to load resource") and any(
            part in message.location["url"] for part in ("/v1/", "/openapi.json")
        )
        if message.type == "error" and not is_refusal:
            errors.append(message.text)

    def open_page(service, address="", signed_in=True):
        origins.append(origin := str(service.base_url.join("/")))
        if signed_in:
            tab.goto(f"{origin}#token={(service.state / 'token').read_text().strip()}")
        if address or not signed_in:
            tab.goto(origin + address)
        return tab

    listeners = {
        "console": on_console,
        "pageerror": lambda error: errors.append(str(error)),
        "request": lambda request: requested.append(request.url.removeprefix("blob:")),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 1200, "height": 800})
    yield open_page
    tab.evaluate("localStorage.clear()")
    tab.goto("about:blank")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    foreign = [url for url in requested if not url.startswith(tuple(origins))]
    assert (errors, foreign, tab.context.cookies()) == ([], [], [])
