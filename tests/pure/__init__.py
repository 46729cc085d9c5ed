"""Tests of pure code. They get no database and no simulator, and fail if they reach for one."""
