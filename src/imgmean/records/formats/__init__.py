"""Image file formats. `table.py` picks the reader for a file."""
