"""Long jobs that stop at a chosen record until the test releases them, however slow the test is.

Their worker needs the fault `decoder`.
"""

from tests.support.databases import write_lmdb
from tests.support.programs import eventually
from tests.support.records import encoded, image_file, noise
from tests.support.reference import mean_file

LONG = noise(256, 3, 8, 8)


def long_record(image, word):
    """The padding makes a few hundred records look like a long job. `word` picks a fault."""
    return encoded(image_file(".png", image) + bytes(400_000) + word)


def write_long(folder, **words):
    """Each keyword gives a fault to the listed records. The decoder counts all the others."""
    (folder / "hold").touch()
    word_of = {index: word.encode() for word, indices in words.items() for index in indices}
    records = (long_record(image, word_of.get(n, b"count")) for n, image in enumerate(LONG))
    return write_lmdb(folder / "long", records)


def start_long(cluster, api):
    """Submits a long job, and returns it once it is held up with half its shards done."""
    write_long(cluster.root, hold=[128])
    job = api.submit("long", wait=0, output="mean", cache=False)
    eventually(cluster.held)
    return job


def release(cluster):
    (cluster.root / "hold").unlink()


def assert_finishes(api, job, images=LONG):
    job = api.job(job, wait=60)
    assert job["status"] == "succeeded", job
    assert api.file(job).content == (api.root / "mean").read_bytes() == mean_file(images)
