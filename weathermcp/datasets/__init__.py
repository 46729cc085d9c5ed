"""The cache and failover, for any family's data."""
