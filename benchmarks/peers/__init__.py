"""Scripts that people write for themselves. Each runs alone, and prints what it found as JSON."""
