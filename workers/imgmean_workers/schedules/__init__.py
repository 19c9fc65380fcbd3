"""Schedules keep a mean up to date. Each of their runs is an ordinary job.

`scheduler.py` polls the datasets, and `watch.py` decides when a run is due.
"""
