"""Migration operations for a table that running nodes are using.

Changing a table needs it alone for an instant. But while that waits for a long query, such as a
backup, every other query queues behind it. So these wait only briefly, and then try again.

All but LockTables are for a migration with `atomic = False`, and can be run again after an
interruption. Migrations import these, so they stay here.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import OperationalError, migrations, transaction

LOCK_WAIT_MS = 200
PAUSE_SECONDS = 0.5

_LOCK_NOT_AVAILABLE = "55P03"


class LockTables(migrations.RunPython):
    """The first step of a quick, atomic migration that changes these tables."""

    def __init__(self, *tables: str) -> None:
        def lock(apps: Any, schema_editor: Any) -> None:
            if schema_editor.connection.vendor == "postgresql":
                sql = f"LOCK {', '.join(map(schema_editor.quote_name, tables))}"
                _without_a_queue(schema_editor, partial(schema_editor.execute, sql))
                schema_editor.execute("SET LOCAL lock_timeout TO DEFAULT")

        super().__init__(lock, self.noop)


class AddColumn(migrations.AddField):
    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        connection = schema_editor.connection
        meta = states[1].apps.get_model(app_label, self.model_name)._meta
        with connection.cursor() as cursor:
            columns = connection.introspection.get_table_description(cursor, meta.db_table)
        if meta.get_field(self.name).column not in {column.name for column in columns}:
            add = partial(super().database_forwards, app_label, schema_editor, *states)
            _without_a_queue(schema_editor, add)


class AddIndexBesideWrites(migrations.AddIndex):
    """Django's AddIndexConcurrently works only on PostgreSQL, and only at the first attempt."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        model = states[1].apps.get_model(app_label, self.model_name)
        _drop_index(schema_editor, self.index.name)
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.add_index(model, self.index, concurrently=True)
        else:
            schema_editor.add_index(model, self.index)


class RemoveIndexBesideWrites(migrations.RemoveIndex):
    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        _drop_index(schema_editor, self.name)


def _without_a_queue(schema_editor: Any, change: Callable[[], None]) -> None:
    connection = schema_editor.connection
    while True:
        try:
            with transaction.atomic(connection.alias):
                if connection.vendor == "postgresql":
                    schema_editor.execute(f"SET LOCAL lock_timeout = {LOCK_WAIT_MS}")
                return change()
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                raise
        time.sleep(PAUSE_SECONDS)


def _drop_index(schema_editor: Any, name: str) -> None:
    how = "CONCURRENTLY" if schema_editor.connection.vendor == "postgresql" else ""
    schema_editor.execute(f"DROP INDEX {how} IF EXISTS {schema_editor.quote_name(name)}")
