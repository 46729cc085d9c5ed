"""Holds the code to what each release offered and stored."""
