"""The statistics, and the file in which they travel."""
