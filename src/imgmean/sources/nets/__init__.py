"""Caffe nets: their text format, and the dataset that a data layer reads."""
