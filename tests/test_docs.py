"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.databases import write_lmdb
from tests.support.datasets import layer, write_net, write_pictures
from tests.support.programs import BIN, Service, aged
from tests.support.records import noise, raw
from tests.support.reference import mean_file

PROJECT = Path(__file__).parents[1]
PAGES = {page.name: page for page in (PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md")))}


def examples(name):
    """The code blocks to run. `make` is left out, and test_deployment.py covers deployment.md."""
    blocks = re.findall(r"(?ms)^```(sh|python|json)\n(.*?)^```", PAGES[name].read_text())
    return [each for each in blocks if name != "deployment.md" and not each[1].startswith("make ")]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A service with every file that the examples name, and its state folder in a fake home."""
    home, images = tmp_path_factory.mktemp("home"), noise(20, 3, 8, 8)
    for name in ("train_lmdb", "sample_lmdb"):
        aged(write_lmdb(home / name, map(raw, images)))
    write_pictures(home / "photos", images)
    net = write_net(home, layer("Data", 'source: "train_lmdb" backend: LMDB'))
    net.rename(home / "train_val.prototxt")
    (home / ".local/state").mkdir(parents=True)
    with Service(home, home / ".local/state/imgmean") as running:
        running.mean = mean_file(images)
        yield running


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl")
@pytest.mark.parametrize("name", list(filter(examples, PAGES)))
def test_a_pages_examples_run(name, service):
    (service.root / "mean.binaryproto").write_bytes(service.mean)
    for schedule in service.get("/v1/schedules").json()["items"]:
        service.delete(f"/v1/schedules/{schedule['id']}")
    environment = {"HOME": str(service.root), "PATH": f"{BIN}:{os.environ['PATH']}"}
    for language, code in examples(name):
        if language == "json":
            assert service.add_schedule(**json.loads(code))["status"] == "fresh"
            continue
        code = code.replace("127.0.0.1:8000", service.base_url.netloc.decode())
        shell = ["bash", "-euo", "pipefail"] if language == "sh" else [sys.executable]
        done = subprocess.run(
            [*shell, "-c", code], cwd=service.root, env=environment, capture_output=True
        )
        assert (done.returncode, b'"about:blank"' in done.stdout) == (0, False), (code, done.stderr)
    assert not service.get("/v1/jobs?status=failed").json()["items"]


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_lead_to_pages_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
