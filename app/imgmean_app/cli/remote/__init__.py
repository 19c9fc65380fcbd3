"""These commands call a running service over HTTP."""
