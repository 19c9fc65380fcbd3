"""These helpers act on the page and read it, as a person would."""

from playwright.sync_api import expect


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def fact(within, name):
    return within.locator(f"dt:text-is('{name}') + dd")


def expect_status(page, status):
    expect(page.locator(".heading .badge")).to_have_text(status)


def rows(within):
    """Returns the texts of a table's cells, without the empty ones."""
    expect(within.locator("tbody tr").first).to_be_visible()
    lines = within.locator("tbody tr").all()
    return [list(filter(None, line.locator("td").all_text_contents())) for line in lines]


def download(page, name):
    with page.expect_download() as started:
        press(page, f"Download {name}")
    assert started.value.suggested_filename == name
    return started.value.path().read_bytes()


def shown_pixels(page):
    """Returns the red, green and blue of the first pixels in the mean image's top row."""
    values = page.get_by_role("img", name="Mean image").evaluate(
        "it => [...it.getContext('2d').getImageData(0, 0, Math.min(it.width, 9), 1).data]"
    )
    return [values[at : at + 3] for at in range(0, len(values), 4)]
