"""Sums, and JPEG decoding, on an NVIDIA GPU.

    reader processes ──▶ shared pinned slots ──▶ the card's process ──▶ copy stream ──▶ kernel
       reducer.py             ring.py                 server.py              cupy_session.py
       decoding.py ◀── pictures, in the same slots ◀──────┴───────────────── nvjpeg.py

Readers are processes, not threads of the card's, because a database cursor takes and drops the
GIL for every record. Only the card's process imports CuPy, so there is one context on the GPU.
"""
