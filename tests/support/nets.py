"""A folder of datasets and means, with nets over it that are right and nets that are not."""

import numpy as np

from tests.support.databases import write_leveldb, write_lmdb
from tests.support.datasets import (
    annotated,
    layer,
    write_hdf5,
    write_hdf5_list,
    write_list,
    write_window_file,
)
from tests.support.records import blob, noise, png, raw
from tests.support.reference import mean_file

IMAGES = noise(4, 3, 8, 10)
LMDB = 'source: "lmdb" backend: LMDB'
MEAN = 'mean_file: "mean"'
WINDOWS = 'source: "windows.txt" fg_fraction: 1'


def write_project(folder):
    write_lmdb(folder / "lmdb", map(raw, IMAGES))
    write_lmdb(folder / "ssd", [annotated(png(IMAGES[0]))])
    write_leveldb(folder / "leveldb", map(raw, IMAGES))
    listed = write_list(folder, IMAGES).read_text()
    (folder / "bom.txt").write_text(listed, "utf-8-sig")
    (folder / "tabs.txt").write_text(listed.replace(" ", "\t"))
    (
        write_hdf5_list(folder, np.float32(IMAGES)),
        write_window_file(folder, IMAGES, lambda n: [(1, n % 2, 0, 0, 7, 7)]),
    )
    (folder / "mean").write_bytes(mean_file(IMAGES))
    (folder / "square").write_bytes(mean_file(noise(1, 3, 6, 6)))
    (folder / "3d").write_bytes(blob(7, blob(1, bytes([3, 8, 10]))) + blob(5, bytes(4 * 240)))
    (folder / "unit").write_bytes(mean_file(IMAGES / 255))
    write_lmdb(folder / "mixed", [raw(IMAGES[0]), raw(noise(3, 10, 8))])
    write_hdf5(folder / "features.h5", np.ones((4, 5), np.float32))
    (folder / "features.txt").write_text("features.h5\n")
    np.save(folder / "mean.npy", IMAGES[0])


GOOD_NETS = {
    "lmdb": layer("Data", LMDB, f"{MEAN} crop_size: 8 mirror: true"),
    "leveldb": layer("Data", 'source: "leveldb"', "mean_value: 1 mean_value: 2 mean_value: 3"),
    "list": layer(
        "ImageData", 'source: "list.txt" new_height: 6 new_width: 6', 'mean_file: "square"'
    ),
    "hdf5": layer("HDF5Data", 'source: "files.txt"'),
    "features": layer("HDF5Data", 'source: "features.txt"'),
    "no batch size": layer("ImageData", 'source: "list.txt"').replace("batch_size: 1", ""),
    "windows": layer("WindowData", WINDOWS, 'mean_file: "square" crop_size: 4'),
    "memory": layer("MemoryData", "channels: 3 height: 8 width: 10", MEAN),
    "v1": f"""layers {{ name: "data" type: DATA top: "data"
        data_param {{ {LMDB} {MEAN} batch_size: 1 }} }}""",
}
# By what the finding must say.
BAD_NETS = {
    "its source 'nothing' is not": layer("Data", 'source: "nothing"'),
    "mean_file nothing does not exist": layer("Data", LMDB, 'mean_file: "nothing"'),
    "backend is LEVELDB, by default, but lmdb is LMDB": layer("Data", 'source: "lmdb"'),
    "backend is LMDB, but leveldb is LEVELDB": layer("Data", 'source: "leveldb" backend: LMDB'),
    "mean is 3x6x6, but its data is 3x8x10": layer(
        "Data", LMDB, 'mean_file: "square" crop_size: 6'
    ),
    "3x8x10, as BlobProto with a 3-D shape": layer("Data", LMDB, 'mean_file: "3d"'),
    "as npy": layer("Data", LMDB, 'mean_file: "mean.npy"'),
    "is not a mean image": layer("Data", LMDB, 'mean_file: "list.txt"'),
    "2 mean_value, but its data is 3x8x10": layer("Data", LMDB, "mean_value: [1, 2]"),
    "both a mean_file and mean_value": layer("Data", LMDB, f"{MEAN} mean_value: 1"),
    "crop is 9x9, but its data is 3x8x10": layer("Data", LMDB, "crop_size: 9"),
    "3x8x10, but its data is 3x4x4: it must be square": layer(
        "WindowData", WINDOWS, f"{MEAN} crop_size: 4"
    ),
    "both a foreground and a background": layer(
        "WindowData", f"{WINDOWS} bg_threshold: 0", "crop_size: 4"
    ),
    "starts with a byte order mark": layer("ImageData", 'source: "bom.txt"'),
    "transform_param has no field mean": layer("Data", LMDB, 'mean: "mean"'),
    "among its source's settings": layer("Data", f"{LMDB} mean_value: 1"),
    "takes one number": layer("Data", LMDB, 'mean_value: "1,2,3"'),
    "mean_file more than once": layer("Data", LMDB, f"{MEAN} {MEAN}"),
    "lmdb/data.mdb is a file": layer("Data", 'source: "lmdb/data.mdb" backend: LMDB'),
    "such as 3x8x10 and 3x10x8": layer("Data", 'source: "mixed" backend: LMDB', MEAN),
    "on a 0-1 scale": layer("Data", LMDB, 'mean_file: "unit"'),
    "4 of the 4 files in list.txt are missing": layer(
        "ImageData", 'source: "list.txt" root_folder: "."'
    ),
    "has no array images": layer("HDF5Data", 'source: "files.txt"').replace(
        'top: "label"', 'top: "images"'
    ),
    "a.h5: this is no text": layer("HDF5Data", 'source: "a.h5"'),
    "source 'pictures' is no file": layer("ImageData", 'source: "pictures"'),
    "no field mean_file_size": layer("Data", LMDB, "mean_file_size: 8"),
    "takes no transform_param": layer("HDF5Data", 'source: "files.txt"', "scale: 2"),
    "reads Datum, but the records of ssd are AnnotatedDatum": layer(
        "Data", 'source: "ssd" backend: LMDB'
    ),
    "for line 1 of tabs.txt": layer("ImageData", 'source: "tabs.txt"'),
    "`resize` must be": layer("ImageData", 'source: "list.txt" new_height: 6'),
}
