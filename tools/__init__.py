"""The tool families, one Django app each."""
