"""The same images as every kind of dataset. Each writer gives the source's path."""

import h5py
import numpy as np

from tests.support.databases import WRITERS, write_leveldb, write_lmdb
from tests.support.records import blob, image_file, number, png, raw


def write_pictures(folder, images, name="{index:03}.png"):
    """Their paths from `folder`."""
    names = [name.format(index=index, label=index % 2) for index in range(len(images))]
    for each, image in zip(names, images, strict=True):
        (folder / each).parent.mkdir(parents=True, exist_ok=True)
        (folder / each).write_bytes(image_file(".png", image))
    return names


def write_text(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def write_list(folder, images):
    names = write_pictures(folder, images, "pictures/{index:03}.png")
    return write_text(folder / "list.txt", (f"{name} {n % 2}" for n, name in enumerate(names)))


def write_folder(folder, images):
    write_pictures(folder / "train", images, "{label}/deep/{index}.png")
    return folder / "train"


def write_many_pictures(folder, image, count=1100):
    """Writes one image many times, as `many` and as `many.txt`. The last file is `last.png`."""
    (folder / "many").mkdir()
    names, data = (
        [*(f"{index:04}" for index in range(count - 1)), "last"],
        image_file(".png", image),
    )
    for name in names:
        (folder / f"many/{name}.png").write_bytes(data)
    write_text(folder / "many.txt", (f"many/{name}.png" for name in names))
    return folder / "many"


def write_hdf5(path, images, **settings):
    with h5py.File(path, "w") as file:
        file.create_dataset("data", data=images, **settings)
        file["label"] = np.arange(len(images), dtype=np.float32).reshape(-1, 1) % 2
    return path


def write_hdf5_list(folder, images):
    write_hdf5(folder / "a.h5", images[:2]), write_hdf5(folder / "b.h5", images[2:])
    return write_text(folder / "files.txt", ["a.h5", "b.h5"])


def write_window_file(folder, images, windows=None):
    """`windows` gives an image's rows; by default there is one, of all of it."""
    lines = []
    for index, name in enumerate(write_pictures(folder, images)):
        _, height, width = images[index].shape
        rows = windows(index) if windows else [(1, 1, 0, 0, width - 1, height - 1)]
        lines += [f"# {index}", name, 3, height, width, len(rows)]
        lines += [" ".join(map(str, row)) for row in rows]
    return write_text(folder / "windows.txt", lines)


def layer(kind, settings, transform="", extra="", name="data"):
    field = {"Data": "data", "AnnotatedData": "data", "HDF5Data": "hdf5_data"}.get(kind)
    field = field or f"{kind.removesuffix('Data').lower()}_data"
    transform = transform and f"transform_param {{ {transform} }}"
    return f"""layer {{ name: "{name}" type: "{kind}" top: "{name}" top: "label" {extra}
        {field}_param {{ batch_size: 1 {settings} }} {transform} }}"""


def write_net(folder, *layers):
    return write_text(folder / "net.prototxt", ['name: "test"', *layers])


def annotated(datum, *groups):
    return blob(1, datum) + number(2, 0) + b"".join(blob(3, group) for group in groups)


def tensors(image_fields, label=0):
    return blob(1, image_fields) + blob(1, number(2, 2) + number(4, label))


def caffe2_raw(image, label=0):
    picture = image.transpose(1, 2, 0)
    dims = b"".join(number(1, size) for size in picture.shape)
    return tensors(dims + number(2, 3) + blob(5, picture.tobytes()), label)


def scene_text(images):
    records = {b"num-samples": b"%d" % len(images)}
    for index, image in enumerate(images, 1):
        records |= {
            b"image-%09d" % index: image_file(".png", image),
            b"label-%09d" % index: b"word",
        }
    return records


def _saved(path, save, *arrays, **named):
    save(path, *arrays, **named)
    return path


def _database(writer, record):
    return lambda folder, images: writer(folder / "train", map(record, images))


def _net_of_lmdb(folder, images):
    write_lmdb(folder / "train", map(raw, images))
    return write_net(folder, layer("Data", 'source: "train" backend: LMDB'))


def _pattern_of_pictures(folder, images):
    write_pictures(folder, images, "{label}/{index}.png")
    return folder / "*" / "*.png"


def _range_of_databases(folder, images):
    write_lmdb(folder / "train-08", map(raw, images[:3]))
    write_leveldb(folder / "train-09", map(raw, images[3:5]))
    write_lmdb(folder / "train-10", map(raw, images[5:]))
    return folder / "train-{08..10}"


SOURCES = {
    **{name: _database(writer, raw) for name, writer in WRITERS.items()},
    "encoded": _database(write_lmdb, png),
    "annotated": _database(write_lmdb, lambda image: annotated(png(image))),
    "annotated-raw": _database(write_lmdb, lambda image: annotated(raw(image))),
    "caffe2-raw": _database(write_lmdb, caffe2_raw),
    "caffe2-encoded": _database(
        write_lmdb, lambda image: tensors(number(2, 4) + blob(6, image_file(".png", image)))
    ),
    "bare-files": _database(write_lmdb, lambda image: image_file(".png", image)),
    "scene-text": lambda folder, images: write_lmdb(folder / "train", scene_text(images)),
    "list": write_list,
    "folder": write_folder,
    "windows": write_window_file,
    "hdf5": lambda folder, images: write_hdf5(folder / "a.h5", images),
    "hdf5-gzip": lambda folder, images: write_hdf5(
        folder / "a.h5", images, chunks=(3, 1, 2, 2), compression="gzip"
    ),
    "hdf5-list": write_hdf5_list,
    "npy": lambda folder, images: _saved(folder / "a.npy", np.save, images),
    "npy-channels-last": lambda folder, images: _saved(
        folder / "a.npy", np.save, np.ascontiguousarray(images.transpose(0, 2, 3, 1))
    ),
    "npy-fortran": lambda folder, images: _saved(
        folder / "a.npy", np.save, np.asfortranarray(images)
    ),
    "npz": lambda folder, images: _saved(folder / "a.npz", np.savez_compressed, x=images, y=[1]),
    "npz-fortran": lambda folder, images: _saved(
        folder / "a.npz", np.savez, np.asfortranarray(images)
    ),
    "net": _net_of_lmdb,
    "pattern": _pattern_of_pictures,
    "range": _range_of_databases,
}
