"""What lets many processes share one database: leases, counters and a memory tier."""
