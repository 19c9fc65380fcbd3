"""The ways in which a database's records hold an image."""
