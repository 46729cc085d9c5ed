"""Health checks, their history, the status page and the metrics."""
