"""The signs that a folder holds more than one kind of image, and the questions they raise."""
