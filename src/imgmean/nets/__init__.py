"""Caffe nets: their text format, and what their data layers read."""
