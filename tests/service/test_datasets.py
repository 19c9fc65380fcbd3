"""These tests list folders and preview datasets through the API."""

import base64
import io
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest
from PIL import Image

from imgmean.core.errors import ImgmeanError
from imgmean.core.options import Options
from imgmean.storage.roots import Roots
from imgmean_app.api.datasets import Previewer, PreviewQuery
from tests.support.databases import write_leveldb, write_lmdb
from tests.support.datasets import SOURCES, layer, write_list, write_net, write_pictures
from tests.support.programs import Service, all_gone, assert_problem, eventually
from tests.support.records import noise, png, raw


def listing(service, path, **query):
    return service.get("/v1/folders", params={"path": str(path), **query})


def names(answer):
    return [entry["name"] for entry in answer.json()["entries"]]


def preview(service, source, **options):
    return service.get("/v1/preview", params={"source": str(source), **options})


def picture(sample):
    """Returns the thumbnail as height x width, or height x width x RGB."""
    file = base64.b64decode(sample["thumbnail"].removeprefix("data:image/png;base64,"))
    return np.asarray(Image.open(io.BytesIO(file)))


def test_without_a_path_the_roots_are_listed(service):
    root = str(service.root)
    assert service.get("/v1/folders").json() == {
        "path": None,
        "parent": None,
        "entries": [{"name": root, "path": root, "kind": "folder", "size": None}],
        "truncated": False,
    }
    assert listing(service, root).json()["parent"] is None


def test_a_folder_lists_its_folders_first(service, folder, images):
    write_lmdb(folder / "train", map(raw, images)), write_leveldb(folder / "Val", map(raw, images))
    (folder / "a.txt").write_text("12345"), (folder / "pictures").mkdir(), (folder / ".git").mkdir()
    (folder / "link").symlink_to("pictures")
    found = listing(service, folder.name).json()
    assert (found["path"], found["parent"]) == (str(folder), str(service.root))
    assert [(each["path"], each["kind"], each["size"]) for each in found["entries"]] == [
        (f"{folder}/link", "folder", None),
        (f"{folder}/pictures", "folder", None),
        (f"{folder}/train", "database", None),
        (f"{folder}/Val", "database", None),
        (f"{folder}/a.txt", "file", 5),
    ]


def test_a_long_listing_is_cut_and_can_be_narrowed(service, folder):
    for index in range(600):
        (folder / f"N{index:03}").touch()
    whole, narrowed = listing(service, folder), listing(service, folder, contains="n59")
    assert (names(whole), whole.json()["truncated"]) == ([f"N{n:03}" for n in range(500)], True)
    assert (names(narrowed), narrowed.json()["truncated"]) == (
        [f"N59{n}" for n in range(10)],
        False,
    )


def test_nothing_outside_the_roots_is_listed_or_shown_to_exist(service, folder, dataset):
    links = {"out": dataset, "gone": dataset / "nothing", "state": service.state, "loop": "loop"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    assert names(listing(service, folder)) == []
    assert "state" not in names(listing(service, service.root))
    for path in (dataset, dataset / "nothing", "..", "state", folder / "out", folder / "gone"):
        for call in (listing, preview):
            assert_problem(call(service, path), 403, "forbidden_path")


def test_a_name_that_is_not_utf8_is_shown_escaped(service, folder):
    odd = bytes(folder) + b"/caf\xe9"
    os.mkdir(odd), os.mkdir(odd + b"/inner"), os.symlink(odd, folder / "link")
    assert listing(service, folder).json()["entries"][0] == {
        "name": r"caf\xe9",
        "path": None,
        "kind": "folder",
        "size": None,
    }
    assert names(listing(service, folder / "link")) == ["inner"]


@pytest.mark.parametrize("path", ["nothing", "slow/data.mdb/x", "x" * 300, "a\0b"], ids=len)
def test_a_path_to_nothing_is_refused(service, path):
    assert [call(service, path).status_code for call in (listing, preview)] == [422, 422]


@pytest.mark.parametrize("write", SOURCES.values(), ids=SOURCES)
def test_every_source_has_a_preview(write, service, folder, images):
    found = preview(service, write(folder, images)).json()
    assert (found["shape"], found["bad_samples"]) == ([3, 6, 5], [])
    # LevelDB keeps no count, and a scene-text database has records for its labels too.
    assert found["records"] in {"leveldb": [None], "several": [None, 20]}.get(
        found["format"], [20, 41]
    )
    stored = {image[::-1].transpose(1, 2, 0).tobytes() for image in images}
    shown = {picture(sample).tobytes() for sample in found["samples"]}
    assert len(shown) == 8
    assert shown <= stored


def test_samples_come_from_all_over_a_dataset(service, folder):
    source = write_lmdb(folder / "train", (raw(noise(3, 32, 32), n // 500) for n in range(2000)))
    found = preview(service, source).json()
    assert (found["format"], found["layout"], found["records"]) == ("lmdb", "Datum", 2000)
    assert {sample["label"] for sample in found["samples"]} == {"0", "1", "2", "3"}


def test_large_images_of_two_sizes_give_small_thumbnails_and_no_shape(service, folder):
    source = write_lmdb(folder / "train", [png(noise(3, 600, 1200)), png(noise(1, 2000, 2))])
    found = preview(service, source).json()
    assert found["shape"] is None
    assert [picture(sample).shape for sample in found["samples"]] == [(64, 128, 3), (128, 1)]
    assert [sample["channel_order"] for sample in found["samples"]] == ["bgr", "gray"]


def test_floats_and_many_channels_are_shown_from_least_to_greatest(service, folder):
    np.save(folder / "a.npy", np.broadcast_to(np.float32([-2, -1, 3]), (1, 7, 9, 3)))
    [sample] = preview(service, folder / "a.npy", axes="chw").json()["samples"]
    assert (sample["pixel_type"], sample["shape"]) == ("float32", [7, 9, 3])
    assert picture(sample).tolist() == [[0, 51, 255]] * 9


def test_options_choose_what_is_shown(service, folder, images):
    np.savez(folder / "a.npz", x=images[:1], y=images)
    assert_problem(preview(service, folder / "a.npz"), 422, "undeclared")
    [sample] = preview(service, folder / "a.npz", key="x", channel_order="rgb").json()["samples"]
    assert picture(sample).tolist() == images[0].transpose(1, 2, 0).tolist()
    write_list(folder, images)
    settings = 'source: "list.txt" new_height: 2 new_width: 9'
    net = write_net(folder, layer("ImageData", settings, extra="include { phase: TEST }"))
    assert preview(service, net, phase="test", color="gray").json()["shape"] == [1, 2, 9]


@pytest.mark.parametrize("value", ["value_max=0", "value_max=inf", "axes=x", "key=%00"])
def test_a_preview_refuses_a_bad_option(value, service):
    assert_problem(service.get(f"/v1/preview?source=slow&{value}"), 422, "invalid_request")


def test_a_bad_record_is_named_beside_the_good_ones(service, folder, images):
    source = write_lmdb(folder / "train", {b"a": raw(images[0]), b"b\xff": raw(images[1])[:-20]})
    found = preview(service, source).json()
    keys = [[sample["key"] for sample in found[each]] for each in ("samples", "bad_samples")]
    assert keys == [["a"], [r"b\xff"]]


def test_a_preview_fails_as_a_job_would(service, folder, images, tmp_path):
    assert_problem(preview(service, write_lmdb(folder / "empty", [])), 422, "empty_dataset")
    assert_problem(preview(service, write_lmdb(folder / "odd", [b"?"])), 422, "unknown_format")
    write_list(tmp_path, images)
    (folder / "out.txt").write_text(f"{tmp_path}/pictures/000.png 0\n")
    assert_problem(preview(service, folder / "out.txt"), 403, "forbidden_path")


def test_previews_at_once_each_get_their_own_answer(service, folder):
    sources = [write_lmdb(folder / str(n), [raw(noise(1, n, 9))]) for n in range(1, 13)]
    with ThreadPoolExecutor(12) as threads:
        shapes = threads.map(lambda source: preview(service, source).json()["shape"], sources)
    assert list(shapes) == [[1, n, 9] for n in range(1, 13)]


def endless_preview(*arguments):
    time.sleep(3600)


def test_a_slow_preview_is_given_up_and_its_reader_ended(dataset, monkeypatch):
    monkeypatch.setattr("imgmean_app.api.datasets.preview", endless_preview)
    before = set(psutil.Process().children())
    with pytest.raises(ImgmeanError, match="too long") as refusal:
        Previewer(Roots(), seconds=0.05).look(str(dataset), Options())
    assert refusal.value.code == "preview_too_slow"
    assert not [each for each in set(psutil.Process().children()) - before if is_reader(each)]


def is_reader(process):
    with suppress(psutil.NoSuchProcess):
        return "--process-name" in process.cmdline()
    return False


def test_the_reader_is_replaced_if_killed_and_ends_with_the_service(dataset, tmp_path):
    with Service(tmp_path, tmp_path / "state", "--no-worker") as service:

        def readers():
            return set(filter(is_reader, psutil.Process(service.process.pid).children()))

        before = readers()
        preview(service, dataset)
        [first] = readers() - before
        first.send_signal(signal.SIGKILL)
        eventually(lambda: all_gone([first]))
        assert preview(service, dataset).json()["records"] == 20
        [second] = readers() - before
    eventually(lambda: all_gone([second]))


@pytest.mark.parametrize(
    "options",
    [
        {"include": "*.png", "nodata": "nan"},
        {"include": ["*.png", "*.tif"], "exclude": ["a", "b"], "nodata": -3.4e38, "pages": "first"},
    ],
)
def test_a_preview_takes_patterns_and_nodata(service, folder, images, options):
    write_pictures(folder, images)
    assert preview(service, folder, **options).json()["records"] == len(images)


def test_a_previews_query_becomes_options():
    query = PreviewQuery(source="a", include=["*.png", "b"], nodata="-9999", axes="HWCN")
    assert query.options() == Options(include=("*.png", "b"), nodata=-9999, axes="hwcn")


@pytest.mark.parametrize("name", ["nodata", "axes", "include"])
def test_a_preview_names_a_wrong_option_once(service, folder, name):
    answer = preview(service, folder, **{name: " "})
    assert answer.status_code == 422
    assert answer.json()["detail"].count(f"`{name}` must") == 1


@pytest.mark.parametrize("nodata", [-9999, 0, "nan", "none"])
def test_a_job_keeps_its_patterns_and_nodata(service, folder, images, nodata):
    write_pictures(folder, images)
    job = service.submit(folder, nodata=nodata, include=["*.png"])
    for options in (job["request"], job["result"]["options"]):
        assert (options["nodata"], options["include"]) == (nodata, ["*.png"])
