"""Turns a shard's batches into statistics on the CPU."""
