"""Copies the whole database to a SQLite file, and from such a file into an empty database.

A snapshot is an ordinary weathermcp database, whichever engine it was taken from. So a later
release reads it with its usual migrations, and no program of PostgreSQL's is needed.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from weathermcp.storage import schema
from weathermcp.storage.schema import run_sql

BATCH = 1000
_ALIAS = "snapshot"
# What `migrate` and `doctor` write by themselves. A database with no other rows counts as empty.
_BOOKKEEPING = {
    *("django_migrations", "django_content_type", "auditlog_logentry"),
    *("auth_permission", "auth_group", "auth_group_permissions"),
    *("storage_marker", "storage_counter", "storage_lease", "upstream_observation"),
}
_SEQUENCE = "pg_get_serial_sequence(%s, %s)"

Table = type[Model]


class Refused(Exception):
    """Nothing was changed. The message says why, and what the operator can do."""


def tables_in_use() -> list[str]:
    """Return the tables that hold anything more than a new database does."""
    names = sorted(set(connection.introspection.table_names()) - _BOOKKEEPING)
    return [name for name in names if _has_rows(name)]


def require_empty() -> None:
    if tables := tables_in_use():
        more = f" and {len(tables) - 3} more" if tables[3:] else ""
        advice = "Point DATABASE_URL at a new database"
        if connection.vendor == "sqlite":
            advice += ", or WEATHERMCP_HOME at a new folder"
        raise Refused(
            f"The database is not empty: it has rows in {', '.join(tables[:3])}{more}. {advice}, "
            "and restore before the first `serve`."
        )


def take(path: Path) -> list[str]:
    """Write the database as it is at one instant, and hold no writer up meanwhile.

    It is not migrated, since an older release may be running on it. Return the tables of
    PostgreSQL that were left out, because no installed app describes them.
    """
    if connection.vendor == "sqlite":
        connection.ensure_connection()
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
        return []
    _require_known_migrations()
    registry = _make_the_same_tables(path)
    tables: list[Table] = [*_tables(registry), MigrationRecorder.Migration]
    with closing(sqlite3.connect(path)) as file:
        file.execute("PRAGMA journal_mode=DELETE")  # A write-ahead log would hold a second copy.
    with opened(path, _ALIAS) as copy, transaction.atomic(), transaction.atomic(_ALIAS):
        run_sql(connection, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        _copy(tables, connections[DEFAULT_DB_ALIAS], copy)
    return _undescribed(registry)


def check(path: Path) -> None:
    """Raise sqlite3.DatabaseError unless the file is a whole SQLite database."""
    with closing(sqlite3.connect(path)) as file:
        (verdict,) = file.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise sqlite3.DatabaseError(" ".join(verdict.split()))


def load(path: Path) -> None:
    """Migrate the snapshot, and then put all of it into the empty database, or none of it."""
    to_sqlite = connection.vendor == "sqlite"
    with opened(path):
        if not tables_in_use():
            raise Refused("The backup holds no data.")
        _require_known_migrations()
        schema.prepare()
        if not to_sqlite and (tables := _undescribed(apps)):
            raise Refused(
                f"No installed app has the backup's tables {', '.join(tables)}. Add their family "
                "to EXTRA_TOOL_FAMILIES. If it is gone for good, restore to SQLite, drop those "
                "tables there, and back that up."
            )
    if not to_sqlite:
        schema.prepare()
    # A `serve` that starts meanwhile waits for this lock before it makes its first admin.
    with schema.startup_lock(), opened(path, _ALIAS) as snapshot:
        require_empty()
        if to_sqlite:
            snapshot.ensure_connection()
            snapshot.connection.backup(connection.connection)
            return
        with transaction.atomic():
            _copy(_tables(apps), snapshot, connections[DEFAULT_DB_ALIAS])
            # Without this, the first pages would scan the history. It comes before the commit, so
            # that an interruption cannot leave the rows restored and the secret not.
            run_sql(connection, "ANALYZE")


@contextmanager
def opened(path: Path, alias: str = DEFAULT_DB_ALIAS) -> Iterator[BaseDatabaseWrapper]:
    """Open a snapshot under that alias. By default it stands in for this thread's database."""
    # The file is a draft that nobody keeps after a crash, so it need not wait for the disk.
    options = {"NAME": path, "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"}}
    configured = connections.configure_settings({DEFAULT_DB_ALIAS: options})[DEFAULT_DB_ALIAS]
    real = connections[DEFAULT_DB_ALIAS]
    connections[alias] = snapshot = DatabaseWrapper(configured, alias)
    ContentType.objects.clear_cache()  # It holds ids, which differ between databases.
    try:
        yield snapshot
    finally:
        snapshot.close()
        del connections[alias]
        connections[DEFAULT_DB_ALIAS] = real
        ContentType.objects.clear_cache()


def _require_known_migrations() -> None:
    loader = MigrationLoader(connection)
    known = set(loader.disk_migrations).union(*(m.replaces for m in loader.replacements.values()))
    for app, name in sorted(set(loader.applied_migrations) - known):
        if app in loader.migrated_apps:
            raise Refused(
                f"The data is from a later version than this one, which lacks its migration "
                f"{app}.{name}. Install that version."
            )


def _make_the_same_tables(path: Path) -> Apps:
    """Migrate a new file as far as the database is, and return the models as they then are."""
    applied = MigrationLoader(connection).applied_migrations
    is_current = not schema.has_pending_migrations()
    with opened(path):
        if is_current:
            schema.prepare()
            return apps
        executor = MigrationExecutor(connection)
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
        wanted = [step for step in plan if (step[0].app_label, step[0].name) in applied]
        return executor.migrate(None, wanted).apps


def _tables(registry: Apps) -> list[Table]:
    models = registry.get_models(include_auto_created=True)
    return [model for model in models if model._meta.managed and not model._meta.proxy]


def _undescribed(registry: Apps) -> list[str]:
    return sorted(set(tables_in_use()) - {table._meta.db_table for table in _tables(registry)})


def _has_rows(table: str) -> bool:
    query = f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1"  # noqa: S608
    return run_sql(connection, query) is not None


def _copy(tables: list[Table], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Replace the target's rows. Foreign keys are checked at the commit, so any order will do."""
    names = [table._meta.db_table for table in tables]
    target.ops.execute_sql_flush(target.ops.sql_flush(no_style(), names))
    for table in tables:
        fields = [field for field in table._meta.local_concrete_fields if not field.generated]
        for batch in _batches(table, [field.attname for field in fields], source):
            rows = [
                [field.get_db_prep_save(row[n], target) for n, field in enumerate(fields)]
                for row in batch
            ]
            _insert(table, [str(field.column) for field in fields], rows, target)
        _copy_last_id(table, source, target)


def _batches(table: Table, names: list[str], source: BaseDatabaseWrapper) -> Iterator[list[Any]]:
    """`iterator` would not do: without server-side cursors, it reads all the rows at once."""
    rows = table._base_manager.using(source.alias).order_by("pk").values_list(*names)
    key = names.index(table._meta.pk.attname)
    batch = list(rows[:BATCH])
    while batch:
        yield batch
        batch = list(rows.filter(pk__gt=batch[-1][key])[:BATCH])


def _insert(
    table: Table, columns: list[str], rows: list[list[Any]], target: BaseDatabaseWrapper
) -> None:
    """`bulk_create` would not do: it sets each `auto_now` field to the present time."""
    quote = target.ops.quote_name
    into = f"{quote(table._meta.db_table)} ({', '.join(map(quote, columns))})"
    with target.cursor() as cursor, target.wrap_database_errors:
        if target.vendor == "sqlite":
            values = ", ".join(["%s"] * len(columns))
            cursor.executemany(f"INSERT INTO {into} VALUES ({values})", rows)  # noqa: S608
            return
        with cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def _copy_last_id(table: Table, source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Keep a deleted row's id from being given out again, since totals and cursors may name it."""
    if not (field := table._meta.auto_field):
        return
    name = table._meta.db_table
    sequence = [connection.ops.quote_name(name), field.column]
    if source.vendor == "sqlite":
        if last := run_sql(source, "SELECT seq FROM sqlite_sequence WHERE name = %s", [name]):
            run_sql(target, f"SELECT setval({_SEQUENCE}, %s)", [*sequence, last])
    elif last := run_sql(source, f"SELECT pg_sequence_last_value({_SEQUENCE})", sequence):
        run_sql(target, "DELETE FROM sqlite_sequence WHERE name = %s", [name])
        run_sql(target, "INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last])
