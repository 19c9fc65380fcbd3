"""These commands start the service or one of its workers."""
