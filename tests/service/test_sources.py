"""Every source works in the service, and none leads outside its roots."""

import re

import h5py
import pytest

from tests.support.databases import write_lmdb
from tests.support.datasets import (
    SOURCES,
    layer,
    write_folder,
    write_hdf5,
    write_list,
    write_net,
    write_text,
)
from tests.support.records import raw
from tests.support.reference import mean_file


@pytest.mark.parametrize("write", SOURCES.values(), ids=SOURCES)
def test_every_source(write, service, folder, images):
    assert service.file(service.submit(write(folder, images))).content == mean_file(images)


def test_several_sources_and_patterns_are_one_dataset(service, folder, images):
    for index in range(4):
        write_lmdb(folder / f"part-{index}", map(raw, images[5 * index : 5 * index + 5]))
    sources = [f"{folder.name}/part-{{0..1}}", f"{folder.name}/*2", f"{folder}/part-3"]
    job = service.post("/v1/jobs?wait=60", json={"source": sources}).json()
    assert (job["request"]["source"], job["result"]["source_count"]) == (sources, 4)
    assert service.file(job).content == mean_file(images)
    preview = service.get("/v1/preview", params={"source": f"{folder.name}/part-*"}).json()
    assert preview["records"] == 20


def test_a_schedule_sees_a_patterns_new_match(service, folder, images):
    write_hdf5(folder / "a.h5", images[:9])
    body = {"source": [f"{folder}/*.h5"], "on_change": True, "settle_seconds": 0.1}
    schedule = service.post("/v1/schedules", json=body).json()
    service.runs(schedule, at_least=1)
    write_hdf5(folder / "new", images[9:]).rename(folder / "b.h5")
    assert service.file(service.runs(schedule, at_least=2)[1]).content == mean_file(images)
    assert f'source="{folder}/*.h5"' in service.get("/metrics").text
    service.delete(f"/v1/schedules/{schedule['id']}")


@pytest.mark.parametrize("source", [[], [""], ["a", 7], 7, ""], ids=repr)
def test_a_bad_list_of_sources_gets_one_complaint(service, source):
    answer = service.post("/v1/jobs", json={"source": source})
    assert answer.status_code == 422
    assert re.fullmatch(r"body\.source: .*", answer.json()["detail"])


def hdf5_with(path, make):
    with h5py.File(path, "w") as file:
        make(file)
    return path


def virtual(file, target):
    layout = h5py.VirtualLayout((20, 3, 6, 5), "u1")
    layout[:] = h5py.VirtualSource(str(target), "data", layout.shape)
    file.create_virtual_dataset("data", layout)


def linked(link, target):
    link.symlink_to(target)
    return link


def with_link(folder, name, target):
    linked(folder / name, target)
    return folder


WAYS_OUT = {
    "list": lambda here, out: write_text(here / "l", [f"{out}/pictures/000.png 0"]),
    "list, missing": lambda here, out: write_text(here / "l", [f"{out}/nothing.png 0"]),
    "list, dots": lambda here, out: write_text(here / "l", [f"../../{out.name}/pictures/000.png"]),
    "list, link": lambda here, out: write_text(
        here / "l", [linked(here / "a.png", out / "pictures/000.png")]
    ),
    "folder, file": lambda here, out: with_link(here / "train", "a.png", out / "pictures/000.png"),
    "folder, folder": lambda here, out: with_link(here / "train", "z", out / "pictures"),
    "pattern": lambda here, out: f"{out}/pictures/*.png",
    "pattern, braces": lambda here, out: f"{{{here}/train,{out}/lmdb}}",
    "pattern, link": lambda here, out: f"{with_link(here, 'z', out / 'pictures')}/*/000.png",
    "pattern, deep link": lambda here, out: f"{with_link(here, 'z', out)}/**/nothing.png",
    "windows": lambda here, out: write_text(
        here / "w", [f"# 0 {out}/pictures/000.png 3 6 5 1 1 1 0 0 2 2"]
    ),
    "net": lambda here, out: write_net(here, layer("Data", f'source: "{out}/lmdb"')),
    "net, root": lambda here, out: write_net(
        here, layer("ImageData", f'source: "{here}/names" root_folder: "{out}/pictures/"')
    ),
    "hdf5 list": lambda here, out: write_text(here / "l", [out / "a.h5"]),
    "hdf5 link": lambda here, out: hdf5_with(
        here / "a.h5", lambda file: file.update(data=h5py.ExternalLink(str(out / "a.h5"), "data"))
    ),
    "hdf5 virtual": lambda here, out: hdf5_with(
        here / "a.h5", lambda file: virtual(file, out / "a.h5")
    ),
    "hdf5 storage": lambda here, out: hdf5_with(
        here / "a.h5",
        lambda file: file.create_dataset("data", (1, 9, 9), "u1", external=str(out / "list.txt")),
    ),
}


@pytest.mark.parametrize("make", WAYS_OUT.values(), ids=WAYS_OUT)
def test_a_path_inside_a_dataset_is_held_to_the_roots(make, service, folder, images, tmp_path):
    write_list(tmp_path, images), write_hdf5(tmp_path / "a.h5", images)
    write_lmdb(tmp_path / "lmdb", map(raw, images))
    write_folder(folder, images), write_text(folder / "names", ["000.png"])
    body = {"source": str(make(folder, tmp_path)), "on_error": "skip"}
    answer = service.post("/v1/jobs?wait=60", json=body).json()
    assert (answer.get("error") or answer).get("code") == "forbidden_path"


def test_root_folder_is_held_to_the_roots(service, folder, images, tmp_path):
    write_list(tmp_path, images)
    body = {"source": str(write_list(folder, images)), "root_folder": str(tmp_path)}
    assert service.post("/v1/jobs", json=body).status_code == 403
