"""An LMDB's mean, without std, from DALI's Caffe reader and its decoder on each core.

Its seconds leave out importing DALI and building the pipeline.
"""

import json
import os
import sys
import time

import numpy as np
from nvidia.dali import fn, pipeline_def, types

_BATCH = 50


@pipeline_def(batch_size=_BATCH, num_threads=len(os.sched_getaffinity(0)), device_id=None)
def decoded(path):
    files, _ = fn.readers.caffe(path=path, name="reader")
    return fn.decoders.image(files, device="cpu", output_type=types.BGR)


if __name__ == "__main__":
    pipeline = decoded(sys.argv[1])
    pipeline.build()
    started, sums = time.perf_counter(), np.zeros((), np.uint32)
    batches = pipeline.epoch_size("reader") // _BATCH
    for _ in range(batches):
        sums = sums + pipeline.run()[0].as_array().sum(axis=0, dtype=np.uint16)
    mean = sums.mean(axis=(0, 1)) / (batches * _BATCH)
    print(json.dumps({"mean": mean.tolist(), "seconds": time.perf_counter() - started}))
