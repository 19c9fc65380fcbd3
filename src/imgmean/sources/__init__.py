"""Finds a dataset's records, cuts them into shards, and reads a shard as batches."""
