"""These tests check how the page shows a finished job."""

import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

from tests.support.databases import write_lmdb
from tests.support.records import noise, png, raw
from tests.web.steps import card, expect_status, fact, follow, press, rows, shown_pixels


@pytest.fixture
def result_of(visit, service, folder):
    def show(*records, **options):
        job = service.submit(write_lmdb(folder / "train", records), **options)
        return visit(service, f"#/jobs/{job['id']}")

    return show


def flat(*values, size=(1, 1)):
    return np.broadcast_to(np.uint8(values).reshape(-1, 1, 1), (len(values), *size))


def test_an_unknown_order_can_be_switched_and_then_declared(result_of):
    page = result_of(raw(flat(10, 100, 200)), raw(flat(30, 100, 208)))
    assert rows(card(page, "Channels")) == [
        ["Channel 0", "20.0000", "10.0000"],
        ["Channel 1", "100.000", "0.00000"],
        ["Channel 2", "204.000", "4.00000"],
    ]
    assert shown_pixels(page) == [[204, 100, 20]]
    page.get_by_text("RGB", exact=True).click()
    assert shown_pixels(page) == [[20, 100, 204]]

    follow(page, "Run again as RGB")
    expect(page.get_by_label("Channel order")).to_have_value("rgb")
    press(page, "Compute mean")
    expect_status(page, "Succeeded")
    assert shown_pixels(page) == [[20, 100, 204]]
    press(page, "Copy MMEngine")
    expect(page.get_by_role("status")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == "mean=[20, 100, 204], std=[10, 0, 4], bgr_to_rgb=True"


def test_the_contrast_of_a_grey_mean_can_be_stretched(result_of):
    page = result_of(raw(np.uint8([[[100, 101, 105]]])))
    assert shown_pixels(page) == [[100] * 3, [101] * 3, [105] * 3]
    page.get_by_label("Stretch contrast").check()
    assert shown_pixels(page) == [[0] * 3, [51] * 3, [255] * 3]


def test_many_float_channels_are_shown_together_or_one_by_one(result_of):
    image = np.zeros((6, 1, 3), np.float32)
    image[0], image[5] = [-1, 0, 9], [1, 2, -4]
    page = result_of(raw(image))
    assert [red for red, *_ in shown_pixels(page)] == [0, 102, 255]
    page.get_by_role("combobox", name="Channel").select_option("Channel 0")
    expect(page.get_by_text("Black is -1, white is 9.")).to_be_visible()


def test_a_very_large_mean_is_shown_from_its_picture(result_of):
    page = result_of(png(flat(10, 100, 200, size=(1700, 1700))))
    assert shown_pixels(page) == [[200, 100, 10]] * 9
    expect(page.get_by_text("from mean.png")).to_be_visible()


def test_mixed_sizes_have_only_their_report_to_download(result_of):
    page = result_of(png(noise(3, 4, 4)), png(noise(3, 4, 4)), png(noise(3, 5, 4)))
    expect(card(page, "Mean image")).to_contain_text("differ in size")
    expect(card(page, "Download").locator("button code")).to_have_text(["report.json"])
    assert [images for _, images in rows(card(page, "Shapes"))] == ["2", "1"]
    follow(page, "Run again with a resize")
    expect(card(page, "Preview")).to_contain_text("differ in size")
    page.get_by_label("Resize").fill("8")
    page.get_by_label("Crop").fill("2x7")
    press(page, "Compute mean")
    expect(fact(page, "Options")).to_have_text("Resize: 8, Crop: 2x7")
    expect(page.get_by_role("img", name="Mean image")).to_have_attribute("width", "7")


def test_a_narrow_window_needs_no_scrolling_sideways(visit, service, folder, images):
    source = write_lmdb(folder / ("long" * 40), {b"k" * 300: raw(images[0]), b"x" * 300: b"?"})
    job = service.submit(source, on_error="skip")["id"]
    page = visit(service)
    page.set_viewport_size({"width": 380, "height": 700})
    views = {f"#/jobs/{job}": "canvas", "#/jobs": "table.jobs", f"#/?job={job}": "figure"}
    for address, last_to_load in views.items():
        page.goto(f"{service.base_url.join('/')}{address}")
        expect(page.locator(last_to_load).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380, address


def test_a_preset_that_is_left_out_gives_its_reason_in_the_forms_words(result_of):
    page = result_of(png(flat(51, 102, 255, 255, size=(4, 4))), resize="2x2")
    presets = card(page, "For your framework")
    expect(presets.locator(".note").first).to_contain_text("Set “Framework” to “torchvision”.")
    follow(page, "Edit and run again")
    expect(page.get_by_label("Resize")).to_have_value("2x2")
    page.get_by_label("Framework").select_option("torchvision")
    press(page, "Compute mean")
    expect(presets.locator("code")).to_have_text(["Normalize(mean=[1, 0.4, 0.2], std=[0, 0, 0])"])
    expect(presets.locator(".note")).to_have_count(0)


@pytest.mark.parametrize("count", [4, 13])
def test_bands_are_shown_with_their_nodata_and_need_no_order(visit, service, folder, count):
    bands = np.tile(np.uint16([100, 300]), (count, 5, 3))
    bands[-1, 0, :2] = 0
    tifffile.imwrite(folder / "a.tif", bands, photometric="minisblack", planarconfig="separate")
    job = service.submit(folder, nodata=0)
    page = visit(service, f"#/jobs/{job['id']}")
    assert rows(card(page, "Channels"))[-1] == [f"Channel {count - 1}", "200.000", "100.000", "2"]
    expect(page.get_by_text("Left out as nodata: 2 values.")).to_be_visible()
    expect(page.get_by_text("filled with the channel's mean: 2 pixels.")).to_be_visible()
    assert shown_pixels(page)[2:4] == [[0] * 3, [255] * 3]
    expect(page.get_by_text("their channel order")).to_have_count(0)
    follow(page, "Edit and run again")
    expect(fact(page, "Records")).to_have_text("1")
    expect(page.get_by_text("their channel order")).to_have_count(0)


def test_a_cut_list_says_by_how_much(result_of):
    page = result_of(*(raw(noise(1, 1, width)) for width in range(1, 108)))
    expect(card(page, "Shapes over 100")).to_contain_text("leaves out 7 of the images")
