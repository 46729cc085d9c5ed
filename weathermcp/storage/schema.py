"""Brings the database up to date, safely when several processes start together."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from weathermcp import __version__
from weathermcp.storage import counters

_ADVISORY_LOCK = 0x776D6370
# Set once `migrate` has run to its end, since its last step, which loads data, can be interrupted.
_PREPARED = counters.window(f"prepared:{__version__}", "ever", 0)


@contextmanager
def startup_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.WEATHERMCP_HOME / "startup.lock"):
            yield
        return
    import psycopg  # Slow to import, and SQLite can do without.

    # Outside the pool: it fails at once with the true reason, and closing it frees the lock.
    with connection.wrap_database_errors:
        direct = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    with closing(direct):
        direct.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        yield


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare() -> None:
    with startup_lock():
        if connection.vendor == "sqlite":
            with connection.cursor() as cursor:
                cursor.execute("PRAGMA journal_mode=WAL")  # The file remembers it.
        if has_pending_migrations() or not counters.read([_PREPARED])[_PREPARED]:
            call_command("migrate", verbosity=0, interactive=False)
            counters.add({_PREPARED: 1})
