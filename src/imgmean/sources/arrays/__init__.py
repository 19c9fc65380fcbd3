"""Arrays of images: in NumPy's files, in HDF5, or in memory."""
