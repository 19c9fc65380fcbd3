"""These commands do their work on this machine, and need no service."""
