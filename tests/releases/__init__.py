"""Holds today's code to what each release offered and stored: see docs/releases.md."""
