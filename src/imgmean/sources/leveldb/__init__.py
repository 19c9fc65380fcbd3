"""LevelDB databases."""
