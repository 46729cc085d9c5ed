"""Inserts and deletes many rows at a time."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models

from weathermcp.storage.statements import Statement

DELETE_BATCH = 1000


def insertion(
    model: type[models.Model], rows: Sequence[Mapping[str, Any]], *, on_conflict: str = ""
) -> Statement:
    """Return the SQL that inserts the rows. It costs a tenth of `bulk_create`, and can upsert.

    A row holds a value for every column but an automatic primary key. Other keys are ignored.
    """
    if not rows:
        return Statement("", [])
    connection = connections[DEFAULT_DB_ALIAS]
    # Only the model's own names are formatted into the statement.
    table, (fields, columns) = model._meta.db_table, _columns_of(model)
    runs: Sequence[Sequence[Any]]
    if connection.vendor == "postgresql":
        source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"  # noqa: S608
        runs = [[orjson.dumps(rows).decode()]]
    else:
        source = f"VALUES ({', '.join(['%s'] * len(fields))})"
        values = [[row[field.attname] for row in rows] for field in fields]
        for index, field in enumerate(fields):
            if isinstance(field, models.DateField):
                values[index] = [field.get_db_prep_value(at, connection) for at in values[index]]
        runs = list(zip(*values, strict=True))
    return Statement(f"INSERT INTO {table} ({columns}) {source} {on_conflict}", runs)


@cache
def _columns_of(model: type[models.Model]) -> tuple[list["models.Field[Any, Any]"], str]:
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    return fields, ", ".join(f'"{field.column}"' for field in fields)


def delete(rows: models.QuerySet[Any]) -> int:
    """Delete in small batches, so that no caller's write waits for long."""
    deleted = 0
    while batch := list(rows.order_by().values_list("pk", flat=True)[:DELETE_BATCH]):
        rows.filter(pk__in=batch).delete()
        deleted += len(batch)
    return deleted


def delete_each(rows: models.QuerySet[Any], values: Sequence[Any], field: str = "pk") -> None:
    """Delete the rows that have one of these values, of which there may be any number."""
    for first in range(0, len(values), DELETE_BATCH):
        delete(rows.filter(**{f"{field}__in": values[first : first + DELETE_BATCH]}))
