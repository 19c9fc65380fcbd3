"""Estimates the memory that a scan needs, and finds how much is available."""
