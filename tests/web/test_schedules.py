"""These tests follow a schedule on the page, from its creation to its deletion."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.support.databases import write_lmdb
from tests.support.programs import aged
from tests.support.records import raw
from tests.support.reference import mean_file
from tests.web.steps import card, download, expect_status, fact, follow, press

DARK = np.full((3, 2, 2), 10, np.uint8)
REDDER = DARK + np.uint8([20, 0, 0]).reshape(3, 1, 1)


def test_a_schedule_follows_its_dataset_fails_is_paused_and_deleted(visit, service, folder):
    source = write_lmdb(folder / "train", [raw(DARK)])
    aged(source)
    page = visit(service, "#/schedules")
    expect(page.get_by_text("No schedules yet.")).to_be_visible()
    follow(page, "New schedule")
    page.get_by_label("Path", exact=True).fill(str(source))
    page.get_by_label("Channel order").select_option("rgb")
    page.get_by_label("When the dataset changes").uncheck()
    page.get_by_label("At fixed times").select_option("custom")
    page.get_by_label("Cron expression").fill("never")
    press(page, "Create schedule")
    expect(card(page, "Run").get_by_role("alert")).to_contain_text("Cron expression: ")
    page.get_by_label("Cron expression").fill("0 0 29 2 *")
    press(page, "Create schedule")
    expect_status(page, "Fresh")
    expect(fact(page, "Next run").locator("time")).to_have_attribute("title", re.compile("Feb 29"))
    assert download(page, "mean.binaryproto") == mean_file([DARK])

    write_lmdb(source, [raw(DARK), raw(REDDER)])
    press(page, "Run now")
    legend = card(page, "Channel means").get_by_role("listitem")
    expect(legend).to_have_text(["Red: 20 (+10)", "Green: 10 (0)", "Blue: 10 (0)"])
    expect(page.get_by_text("+1 image, mean +10")).to_be_visible()
    expect(fact(page, "Images")).to_have_text("2")

    write_lmdb(source, {b"bad": b"?"})
    press(page, "Run now")
    expect_status(page, "Failing")
    expect(page.get_by_role("alert")).to_contain_text('record "bad"')
    assert download(page, "mean.binaryproto") == mean_file([DARK, REDDER])

    follow(page, "Schedules")
    press(page, f"Pause {source}")
    expect(page.get_by_role("button", name=f"Resume {source}")).to_be_focused()
    assert [each["paused"] for each in service.get("/v1/schedules").json()["items"]] == [True]
    follow(page, str(source))
    expect_status(page, "Paused")
    press(page, "Delete")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No schedules yet.")).to_be_visible()


def test_a_copy_of_a_schedule_keeps_all_but_what_was_edited(visit, service, folder):
    source = write_lmdb(folder / "train", [raw(DARK)])
    timing = {"cron": "5 4 29 2 *", "timezone": "Asia/Tokyo", "settle_seconds": 7}
    options = {"resize": [3, 4], "value_max": 99, "overwrite": True, "cache": False}
    first = service.post("/v1/schedules", json={"source": str(source), **timing, **options}).json()
    page = visit(service, f"#/schedules/{first['id']}")
    follow(page, "Edit a copy")
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_label("When the dataset changes").check()
    press(page, "Create schedule")
    expect(fact(page, "Runs")).to_have_text("Cron 5 4 29 2 * (Asia/Tokyo), and when it changes")
    copy = service.get("/v1/schedules").json()["items"][0]
    for each in (first, copy):
        service.delete(f"/v1/schedules/{each['id']}")
    assert copy["request"] == {**first["request"], "on_change": True}
