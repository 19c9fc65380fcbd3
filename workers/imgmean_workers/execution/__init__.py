"""Runs jobs. A worker takes an entry from the queue, and makes one attempt at the entry's job.

Start with `attempt.py`. If a worker dies, `recovery.py` queues its jobs again.
"""
