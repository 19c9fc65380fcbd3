"""The commands. They import what is heavy late, so that they start quickly."""
