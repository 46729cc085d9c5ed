"""Migration operations for a table that running nodes are writing to.

Use them in a migration with `atomic = False`. Each can be run again after an interruption.
Migrations import these, so they stay here.
"""

import time
from typing import Any

from django.db import OperationalError, migrations, transaction

LOCK_WAIT_MS = 200
PAUSE_SECONDS = 0.5

_LOCK_NOT_AVAILABLE = "55P03"


class AddColumn(migrations.AddField):
    """Adding one is instant. But while it waits for a long query, every write queues behind it."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        connection = schema_editor.connection
        table = states[1].apps.get_model(app_label, self.model_name)._meta.db_table
        with connection.cursor() as cursor:
            columns = connection.introspection.get_table_description(cursor, table)
        if self.name in {column.name for column in columns}:
            return
        while True:
            try:
                with transaction.atomic(connection.alias):
                    if connection.vendor == "postgresql":
                        schema_editor.execute(f"SET LOCAL lock_timeout = {LOCK_WAIT_MS}")
                    return super().database_forwards(app_label, schema_editor, *states)
            except OperationalError as error:
                if getattr(error.__cause__, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
                    raise
            time.sleep(PAUSE_SECONDS)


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


def _drop_index(schema_editor: Any, name: str) -> None:
    how = "CONCURRENTLY" if schema_editor.connection.vendor == "postgresql" else ""
    schema_editor.execute(f"DROP INDEX {how} IF EXISTS {schema_editor.quote_name(name)}")
