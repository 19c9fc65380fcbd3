"""Sums, and JPEG decoding, on an NVIDIA GPU.

    reader processes ──▶ shared pinned slots ──▶ GPU server ──▶ copy stream ──▶ kernel
       reducer.py             ring.py            server.py    cupy_session.py   accumulate.cu
       decoding.py ◀── pictures, in the same slots ◀─┴─────── nvjpeg.py

manager.py starts the server and makes the `GpuDevice` (device.py) that a reader scans with.
budget.py limits the GPU memory of each reader, plain_jpeg.py chooses the JPEGs that the GPU
decodes, and session.py lists the requests that the server answers.

Readers are processes, not threads of the GPU server, because a database cursor takes and drops the
GIL for every record. Only the GPU server imports CuPy, so there is one context on the GPU.
"""
