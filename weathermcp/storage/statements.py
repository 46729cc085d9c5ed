"""Raw SQL statements as values, so that several writes can share one round trip."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

Rows = list[tuple[Any, ...]]


class Statement(NamedTuple):
    sql: str
    runs: Sequence[Sequence[Any]]  # The parameters for each run. With none, it does not run.


def execute(statement: Statement) -> Rows:
    """Run the statement. It can return rows only if it has exactly one run."""
    with connection.cursor() as cursor:
        if len(statement.runs) == 1:
            cursor.execute(statement.sql, statement.runs[0])
            return _rows(cursor)
        if statement.runs:
            cursor.executemany(statement.sql, statement.runs)
    return []


def commit(statements: Sequence[Statement]) -> Rows:
    """Run the statements as one transaction. Only the last may return rows."""
    if connection.vendor == "sqlite":
        with transaction.atomic():
            return [row for statement in statements for row in execute(statement)]
    # PostgreSQL runs one message as one transaction. Separate round trips would be slow in a busy
    # process, because after each one this thread would have to wait for the GIL.
    runs = [(statement.sql, params) for statement in statements for params in statement.runs]
    with connection.cursor() as cursor:
        cursor.execute(";".join(sql for sql, _ in runs), [v for _, params in runs for v in params])
        cursor.set_result(-1)
        return _rows(cursor)


def _rows(cursor: CursorWrapper) -> Rows:
    return list(cursor.fetchall()) if cursor.description else []
