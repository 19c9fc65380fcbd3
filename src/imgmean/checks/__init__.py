"""Checks of a net, and of a mean file against its dataset."""
