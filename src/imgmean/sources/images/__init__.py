"""Image files: in a folder, in a list, or in a window file."""
