"""Every source works in the service, and none leads outside its roots."""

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
