"""These tests cover signing in, odd names, the form's options and the API's reference."""

from dataclasses import fields

import numpy as np
import pytest
from playwright.sync_api import expect

from imgmean.core.options import Options, choices
from tests.support.databases import write_lmdb
from tests.support.datasets import write_pictures
from tests.support.records import raw
from tests.web.steps import card, expect_status, fact, follow, press, rows

MARKUP = """<img src=x onerror=alert(1)>&amp; "'#?%20é"""


def test_the_links_token_leaves_the_address_and_lasts_until_signing_out(visit, service):
    page = visit(service)
    expect(page.get_by_text(f"Under {service.root}")).to_be_visible()
    assert page.url == service.base_url.join("/")
    page.reload()
    expect(page.get_by_text(f"Under {service.root}")).to_be_visible()
    press(page, "Sign out")
    expect(page.get_by_text("~/.local/state/imgmean")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0


def test_a_wrong_token_is_asked_for_again_and_the_view_is_kept(visit, service):
    page = visit(service, "#/jobs?status=queued", signed_in=False)
    page.get_by_label("Token").fill("wrong \N{SNOWMAN}")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("The token was not accepted.")
    page.get_by_label("Token").fill((service.state / "token").read_text().strip())
    press(page, "Sign in")
    expect(page.get_by_text("No queued jobs.")).to_be_visible()


def test_paths_keys_and_errors_stay_text(visit, service, folder, images):
    key = MARKUP.encode()
    source = write_lmdb(folder / MARKUP, {key: raw(images[0]), key + b"2": b"?"})
    page = visit(service)
    page.get_by_label("Path", exact=True).fill(f"{folder}/x")
    press(page, "Browse…")
    press(page, f"{MARKUP} database")
    expect(page.locator("figcaption")).to_have_text(MARKUP)
    press(page, "Compute mean")
    expect_status(page, "Failed")
    expect(page.get_by_role("alert")).to_contain_text(f'{source}: record "{MARKUP}2"')
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    follow(page, "Jobs")
    expect(page.locator("tbody a").first).to_have_text(str(source))
    expect(page.locator("main img")).to_have_count(0)


def test_labels_and_skipped_records_stay_text(visit, service, folder, images):
    write_pictures(folder / MARKUP, images[:2])
    (folder / MARKUP / "bad.png").write_text("no picture")
    page = visit(service, f"#/jobs/{service.submit(folder, on_error='skip')['id']}")
    assert rows(card(page, "Labels")) == [[MARKUP, "2"]]
    assert rows(card(page, "Skipped records"))[0][0] == f"{MARKUP}/bad.png"
    expect(fact(page, "Skipped")).to_have_text("1")


def test_the_form_has_every_option(visit, service):
    page = visit(service)
    names = page.locator("form [name]").evaluate_all("all => all.map(each => each.name)")
    assert {option.name for option in fields(Options)} <= set(names)
    for option in fields(Options):
        values = page.locator(f"[name={option.name}] option").evaluate_all(
            "all => all.map(each => each.value)"
        )
        assert set(values) - {""} == set(choices(option.type)) - {option.default}, option.name


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ('Pass `jpeg_decoder="cpu"`.', "Set “JPEG decoder” to “CPU (exact)”."),
        ('So pass `resize="2x3"`.', "So set “Resize” to “2x3”."),
        ("Pass `overwrite=True`.", "Tick “Overwrite any file at the output's path”."),
        ("Pass fewer `workers`.", "Give the service fewer reader processes."),
        ("body.timezone: it is unknown.", "Time zone: it is unknown."),
        ("`keys` and `constructor` stay.", "`keys` and `constructor` stay."),
    ],
)
def test_a_message_names_options_as_the_form_does(message, shown, visit, service):
    script = "async text => (await import('./static/core/options.js')).withLabels(text)"
    assert visit(service).evaluate(script, message) == shown


def test_a_preview_asks_for_a_hidden_option_and_then_uses_it(visit, service, folder, images):
    np.savez(folder / "a.npz", x=images[:1], y=images)
    page = visit(service)
    page.get_by_label("Path", exact=True).fill(f"{folder}/a.npz")
    expect(page.get_by_role("alert")).to_contain_text("Set “Array” to one of: x ")
    page.get_by_label("Array", exact=True).fill("y")
    expect(fact(page, "Records")).to_have_text("20")


def test_an_unknown_job_is_said_to_be_so(visit, service):
    detail = service.get("/v1/jobs/nothing").json()["detail"]
    expect(visit(service, "#/jobs/nothing").get_by_role("alert")).to_contain_text(detail)


def test_the_reference_has_every_call(visit, service):
    paths = service.get("/openapi.json").json()["paths"]
    calls = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    page = visit(service)
    follow(page, "API")
    page.get_by_text("Submit job", exact=True).click()
    page.get_by_role("button", name="JobRequest").first.click()
    expect(page.locator("#type-JobRequest").get_by_text("root_folder")).to_be_visible()
    summaries = page.locator("summary:has(.method)").all_text_contents()
    assert {" ".join(summary.split()[:2]) for summary in summaries} == calls


def test_a_copied_job_keeps_its_options(visit, service, folder, images):
    write_pictures(folder, images)
    options = {
        "framework": "timm",
        "nodata": 0,
        "pages": "first",
        "axes": "hwcn",
        "include": ["*.png", "a, b/"],
        "exclude": [MARKUP],
    }
    page = visit(service, f"#/jobs/{service.submit(folder, **options)['id']}")
    expect(fact(page, "Options")).to_contain_text(f"“*.png” “a, b/”, Exclude: “{MARKUP}”")
    with page.expect_request("**/v1/preview?*include=*.png&include=a*"):
        follow(page, "Edit and run again")
    expect(page.get_by_label("Include")).to_have_value("*.png\na, b/")
    expect(fact(page, "Records")).to_have_text("20")
    press(page, "Compute mean")
    expect_status(page, "Succeeded")
    request = service.job({"id": page.url.rpartition("/")[2]})["request"]
    assert {name: request[name] for name in options} == options
