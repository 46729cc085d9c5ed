"""Background jobs. Import this only in a family's `tasks` module, since it loads Celery."""

from weathermcp.celery import periodic

__all__ = ["periodic"]
