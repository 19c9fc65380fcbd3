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
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def service(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    with Service(root, root / "state", "--workers", "1") as running:
        yield running


@pytest.fixture
def folder(service, tmp_path):
    """A new folder inside the service's root."""
    (path := service.root / tmp_path.name).mkdir()
    return path


@pytest.fixture
def visit(browser):
    """Opens a service's page. The test fails if that logs an error or calls another site."""
    context = browser.new_context(
        locale="en-US", timezone_id="UTC", permissions=["clipboard-read", "clipboard-write"]
    )
    origins, requested, errors = [], [], []
    context.on("request", lambda request: requested.append(request.url))
    context.on("weberror", lambda error: errors.append(str(error.error)))

    def on_console(message):
        # Chromium logs every refusal by the API, though the page expects and shows it.
        is_refusal = message.text.startswith("Failed to load resource") and any(
            part in message.location["url"] for part in ("/v1/", "/openapi.json")
        )
        if message.type == "error" and not is_refusal:
            errors.append(message.text)

    context.on("console", on_console)

    def open_page(service, address="", signed_in=True):
        origins.append(origin := str(service.base_url.join("/")))
        page = context.new_page()
        if signed_in:
            page.goto(f"{origin}#token={(service.state / 'token').read_text().strip()}")
        if address or not signed_in:
            page.goto(origin + address)
        return page

    yield open_page
    cookies = context.cookies()
    context.close()
    assert (errors, cookies) == ([], [])
    assert [
        url for url in requested if not url.removeprefix("blob:").startswith(tuple(origins))
    ] == []
