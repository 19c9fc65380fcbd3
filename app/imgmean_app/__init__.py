"""What people touch: the HTTP API and the commands."""
