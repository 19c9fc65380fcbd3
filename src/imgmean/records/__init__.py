"""Turns a record's bytes into pixels: database layouts, image formats and geometry."""
