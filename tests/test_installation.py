"""Each interface of an installation does the job. IMGMEAN_TEST_BIN names another one to try."""

import os
from pathlib import Path

from tests.support.databases import write_leveldb
from tests.support.programs import BIN, Service, run
from tests.support.records import raw
from tests.support.reference import mean_file

INSTALLED = Path(os.environ.get("IMGMEAN_TEST_BIN", BIN))

SCRIPT = """
import importlib.resources, imgmean
imgmean.compute("leveldb").save("by-python")
assert (importlib.resources.files("imgmean.gpu") / "accumulate.cu").is_file()
"""


def test_every_interface(dataset, images, tmp_path):
    write_leveldb(tmp_path / "leveldb", map(raw, images))
    run(INSTALLED / "python", "-c", SCRIPT, cwd=tmp_path, check=True)
    run(INSTALLED / "imgmean", "compute", "train", "by-command", cwd=tmp_path, check=True)
    run(INSTALLED / "compute_image_mean", "train", "by-drop-in", cwd=tmp_path, check=True)
    with Service(tmp_path, tmp_path / "state", program=INSTALLED / "imgmean") as service:
        service.submit("train", output="by-service")
    assert [file.read_bytes() for file in tmp_path.glob("by-*")] == [mean_file(images)] * 4
