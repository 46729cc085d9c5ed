"""A source of warnings for Japan, which test_extending.py adds to a copy of the project."""
