"""Durable jobs: their queue, their worker and their stored results."""
