"""Lets many processes share one database, and keep serving for a while when it fails."""
