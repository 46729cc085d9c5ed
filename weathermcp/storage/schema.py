"""Brings the database up to date, safely when several processes start together."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from weathermcp import __version__
from weathermcp.storage import markers, threads
from weathermcp.storage.models import is_migrating

_ADVISORY_LOCK = 0x776D6370
_TRY_TO_LOCK = "SELECT pg_try_advisory_xact_lock(%s)"
# Touched when `migrate` ends. Having no pending migration is not enough, because `migrate` can be
# interrupted in its last step, which creates the permissions and groups.
PREPARED_MARKER = f"prepared:{__version__}"
# What `migrate` makes of an empty SQLite database. bin/dump-schema writes it.
SCHEMA_DUMP = Path(__file__).with_name("sqlite") / "schema.sql"
HOW_TO_CREATE = "createdb --owner USER --encoding UTF8 --template template0 NAME"


@contextmanager
def startup_lock() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.WEATHERMCP_HOME / "startup.lock"):
            yield
        return
    import psycopg  # Slow to import, and SQLite can do without.

    # The lock needs its own connection, since migrations commit. It is a transaction-level lock,
    # because PgBouncer would keep a session-level one after we disconnect. Waiting processes poll,
    # so that they hold no transaction open.
    with connection.wrap_database_errors:
        direct = psycopg.connect(**connection.get_connection_params())
    with closing(direct):
        with connection.wrap_database_errors:
            while direct.execute(_TRY_TO_LOCK, [_ADVISORY_LOCK]).fetchone() != (True,):
                direct.rollback()
                threads.sleep(0.2)
            direct.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield


def has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def prepare(announce: Callable[[], object] = lambda: None) -> None:
    """Call `announce` and run the migrations, unless they have already run to their end."""
    # Checking before the lock lets `keys revoke` run on one connection, and wait for no process.
    if connection.vendor == "postgresql" and _is_prepared():
        return
    with startup_lock():
        if connection.vendor == "sqlite":
            run_sql(connection, "PRAGMA journal_mode=WAL")  # The file remembers it.
        if not _is_prepared():
            announce()
            if connection.vendor == "sqlite" and not connection.introspection.table_names():
                _load_schema_dump()
            token = is_migrating.set(True)
            try:
                call_command("migrate", verbosity=0, interactive=False)
            finally:
                is_migrating.reset(token)
            markers.touch(PREPARED_MARKER)


def require_fit_if_new() -> None:
    """Refuse a new database that cannot hold the data. One that is in use must still open."""
    is_new = "django_migrations" not in connection.introspection.table_names()
    if is_new and (problem := encoding_problem() or _ownership_problem()):
        raise ImproperlyConfigured(f"{problem} Make a new one with `{HOW_TO_CREATE}`.")


def encoding_problem() -> str:
    """Say so if the database cannot hold every place's name, or return ""."""
    name = "UTF8" if connection.vendor == "sqlite" else run_sql(connection, "SHOW server_encoding")
    if name == "UTF8":
        return ""
    return f"The database is encoded in {name}, and needs UTF8 to store all text."


def _ownership_problem() -> str:
    may_create = "SELECT has_schema_privilege(current_schema(), 'CREATE')"
    if connection.vendor == "sqlite" or run_sql(connection, may_create):
        return ""
    return "The user in DATABASE_URL may not create tables in that database."


def run_sql(database: Any, sql: str, params: Sequence[Any] | None = None) -> Any:
    """Run a statement, and return its first value, if it gives any."""
    with database.cursor() as cursor:
        cursor.execute(sql, params)
        row = cursor.fetchone() if cursor.description else None
    return row[0] if row else None


def _is_prepared() -> bool:
    return not has_pending_migrations() and bool(markers.read([PREPARED_MARKER]))


def _load_schema_dump() -> None:
    """Spare an empty database the seconds that it takes to replay over a hundred migrations.

    The dump says which migrations it stands for, so `migrate` then runs any others, such as an
    operator's. It is not used if this install lacks one of its migrations, or needs another first.
    """
    script = SCHEMA_DUMP.read_text(encoding="utf-8")
    with closing(sqlite3.connect(":memory:")) as trial:
        trial.executescript(script)
        dumped = set(trial.execute("SELECT app, name FROM django_migrations"))
    loader = MigrationLoader(None, replace_migrations=False)
    nodes = loader.graph.node_map
    if all(key in nodes and {each.key for each in nodes[key].parents} <= dumped for key in dumped):
        with connection.wrap_database_errors:
            connection.connection.executescript(script)
