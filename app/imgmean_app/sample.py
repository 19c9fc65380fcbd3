"""A small generated dataset, so that a first start has something to show."""

import hashlib
import os
import threading
from pathlib import Path

import cv2
import lmdb
import numpy as np

from imgmean.core.errors import OutputError
from imgmean.records.layouts.messages_pb2 import Datum
from imgmean_workers.jobs.models import UNFINISHED, Job, JobRequest
from imgmean_workers.jobs.service import JobService

_IMAGES, _SIZE = 1000, 32


def sample_job(jobs: JobService, folder: Path) -> Job:
    """Returns the job for the sample in `folder`. The first call creates both."""
    if not folder.exists():
        _write_sample(folder)
    request = JobRequest(source=str(folder.absolute()), channel_order="bgr")
    job = jobs.submit(request, f"sample-{hashlib.sha256(bytes(folder.absolute())).hexdigest()}")
    ended = threading.Event()
    with jobs.node.endings.listening(job.id, ended.set):
        if jobs.get(job.id).status in UNFINISHED:
            ended.wait(10)  # The wait is limited, since older jobs may be ahead in the queue.
    return job


def _write_sample(folder: Path) -> None:
    """Writes pictures of orange discs near the middle of a blue sky."""
    random = np.random.default_rng(0)
    try:
        with lmdb.open(os.fsencode(folder)) as database, database.begin(write=True) as records:
            for index in range(_IMAGES):
                image = np.full((_SIZE, _SIZE, 3), (200, 130, 60), np.uint8)
                centre = random.normal(_SIZE / 2, 3, 2).astype(int).tolist()
                radius = int(random.integers(4, 10))
                cv2.circle(image, centre, radius, (30, 150, 250), cv2.FILLED)
                data = image.transpose(2, 0, 1).tobytes()
                datum = Datum(channels=3, height=_SIZE, width=_SIZE, data=data, label=radius - 4)
                records.put(b"%08d" % index, datum.SerializeToString())
    except lmdb.Error as error:
        raise OutputError(f"The sample cannot be written: {error}.") from error
