"""What lets many processes share one database, and do without it for a while."""
