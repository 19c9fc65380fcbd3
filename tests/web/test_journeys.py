"""These tests go from an empty service to a mean file, by mouse and by keyboard."""

import re
import shutil
from contextlib import suppress

import psutil
import pytest
from playwright.sync_api import expect

from tests.support.clusters import Cluster
from tests.support.databases import write_lmdb
from tests.support.datasets import write_many_pictures
from tests.support.programs import Service, eventually
from tests.support.records import noise, raw
from tests.support.reference import mean_file
from tests.web.steps import card, download, expect_status, fact, follow, press, rows


def test_from_an_empty_service_to_the_mean_file(visit, dataset, images, tmp_path):
    with Service(tmp_path, tmp_path / "state", "--no-auth", "--workers", "1") as service:
        page = visit(service, "#/jobs", signed_in=False)
        expect(page.get_by_text("No jobs yet.")).to_be_visible()
        expect(page.get_by_role("button", name="Sign out")).to_be_hidden()
        follow(page, "Compute a mean")
        press(page, "Browse…")
        press(page, "train database")
        preview = card(page, "Preview")
        expect(preview.locator("dd")).to_have_text(
            [
                "LMDB (Datum)",
                "20",
                "3 \N{MULTIPLICATION SIGN} 6 \N{MULTIPLICATION SIGN} 5",
                "uint8",
                "Unknown",
            ]
        )
        expect(preview.get_by_role("img").last).to_have_js_property("naturalHeight", 6)
        press(page, "Compute mean")
        expect_status(page, "Succeeded")
        assert download(page, "mean.binaryproto") == mean_file(images)
        assert rows(card(page, "Labels")) == [["0", "10"], ["1", "10"]]

        press(page, "Delete")
        page.get_by_role("dialog").get_by_role("button", name="Delete").click()
        expect(page.get_by_text("No jobs yet.")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer.")


def test_a_failed_job_gives_its_remedy_and_can_be_mended(visit, service, folder, images):
    records = [*map(raw, images), raw(images[0])[:-20]]
    page = visit(service)
    page.get_by_label("Path", exact=True).fill(str(write_lmdb(folder / "train", records)))
    press(page, "Compute mean")
    expect_status(page, "Failed")
    expect(page.get_by_role("alert")).to_contain_text('record "00000020"')
    expect(page.get_by_role("alert")).to_contain_text("set “Bad records” to “Skip and list them”")
    expect(page.get_by_text("Set options with")).to_be_visible()

    follow(page, "Edit and run again")
    expect(page.get_by_label("Path", exact=True)).to_have_value(str(folder / "train"))
    page.get_by_label("Bad records").select_option("skip")
    page.get_by_label("Output file").fill(f"{folder}/mean.binaryproto")
    press(page, "Compute mean")
    expect_status(page, "Succeeded")
    assert [row[0] for row in rows(card(page, "Skipped records"))] == ["00000020"]
    assert (folder / "mean.binaryproto").read_bytes() == mean_file(images)


def test_a_refused_request_stays_in_the_form(visit, service):
    page = visit(service)
    page.get_by_label("Path", exact=True).fill("nothing")
    press(page, "Compute mean")
    expect(card(page, "Run").get_by_role("alert")).to_contain_text("no such file or folder")
    follow(page, "Jobs"), follow(page, "Submit")
    expect(page.get_by_label("Path", exact=True)).to_have_value("nothing")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(60):
        if target.evaluate("it => it === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def test_the_keyboard_alone_will_do(visit, service, folder, images):
    write_lmdb(folder / "a", [raw(noise(1, 2, 2))]), write_lmdb(folder / "b", map(raw, images))
    page = visit(service, signed_in=False)
    keys = page.keyboard
    expect(page.get_by_label("Token")).to_be_focused()
    keys.type((service.state / "token").read_text().strip() + "\n")
    tab_to(page, page.get_by_label("Path", exact=True))
    keys.type(f"{folder.name}/x")
    keys.press("Tab"), keys.press("Enter")
    expect(page.get_by_role("button", name="a database")).to_be_focused()
    keys.press("ArrowDown"), keys.press("Enter")
    expect(page.get_by_role("button", name="Browse…")).to_be_focused()
    expect(fact(page, "Records")).to_have_text("20")
    tab_to(page, page.get_by_role("button", name="Compute mean"))
    keys.press("Enter")
    expect(page.get_by_role("heading", name="b", exact=True)).to_be_focused()
    tab_to(page, page.get_by_role("button", name="Download mean.binaryproto"))
    with page.expect_download() as started:
        keys.press("Enter")
    assert started.value.path().read_bytes() == mean_file(images)


@pytest.fixture
def stalled_job(service, folder, slow_dataset):
    """This job has made progress, but cannot end while its reader processes are suspended."""
    job = service.submit(shutil.copytree(slow_dataset, folder / "slow"), wait=0, cache=False)
    eventually(lambda: service.job(job)["progress"]["done"], seconds=120)
    readers = service.children()
    for reader in readers:
        with suppress(psutil.NoSuchProcess):
            reader.suspend()
    yield job
    for reader in readers:
        with suppress(psutil.NoSuchProcess):
            reader.resume()


def test_a_running_job_is_followed_and_cancelled(visit, service, folder, stalled_job, images):
    source = stalled_job["request"]["source"]
    page = visit(service, "#/jobs")
    link = page.get_by_role("link", name=source)
    row = page.locator("tr", has=link)
    row.get_by_role("button", name="Cancel").focus()
    link.evaluate("it => getSelection().selectAllChildren(it)")
    service.submit(write_lmdb(folder / "newer", map(raw, images)), wait=0)
    expect(page.locator("tbody a").first).to_have_text(f"{folder}/newer")
    expect(row).to_contain_text(re.compile(r"of 3,000 records · [\d.,]+/s · about .+ left"))
    assert page.evaluate("getSelection().toString()") == source

    page.keyboard.press("Enter")  # The button has kept the focus.
    expect(row).to_contain_text("Cancelled")
    assert service.job(stalled_job)["status"] == "cancelled"


@pytest.fixture
def listing_service(tmp_path, images):
    """This service is held up near the end of listing the folder `many`."""
    write_many_pictures(tmp_path, images[0]), (tmp_path / "hold").touch()
    with Cluster(tmp_path) as cluster:
        yield cluster.api_with_worker("listing")


def test_a_job_shows_how_many_files_it_has_listed(listing_service, visit):
    page = visit(listing_service, f"#/jobs/{listing_service.submit('many', wait=0)['id']}")
    expect(page.get_by_text("Listing files: 1,024 so far")).to_be_visible()
