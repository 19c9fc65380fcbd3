"""Outputs: the formats of a result, and how its files are put in place."""
