"""The admin API, under /api/v1. Its routes call the same plain functions as the console."""
