"""Plans, scans and merges a computation, in a pool of reader processes."""
