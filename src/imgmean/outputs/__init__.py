"""What users get: the result, its report, its files, and a dataset's preview."""
