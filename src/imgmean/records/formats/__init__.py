"""Image file formats. `table.py` picks the decoder for a file."""
