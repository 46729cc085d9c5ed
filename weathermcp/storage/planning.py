"""Keeps a query with several filters quick when PostgreSQL misjudges it.

It takes the filters to be independent. So for the errors among the calls about China it expects
plenty, and reads from the newest record back until a page is full. If there are none, it reads all.
"""

from typing import TypeVar

from django.db import OperationalError, connection, transaction
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

_BRIEFLY = "SET LOCAL statement_timeout = 80"
_BY_THE_NARROWEST_INDEX = """
    SET LOCAL enable_indexscan = off; SET LOCAL enable_seqscan = off;
    SET LOCAL work_mem = '64MB'; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0
"""
_QUERY_CANCELED = "57014"


def fetch_by_the_narrowest_filter(rows: QuerySet[M, Row]) -> list[Row]:
    """It reads every row that one filter fits, in whatever order, and no other row."""
    if connection.vendor != "postgresql":
        return list(rows)
    return _fetch_after(_BY_THE_NARROWEST_INDEX, rows)


def fetch_if_quick(rows: QuerySet[M, Row]) -> list[Row] | None:
    if connection.vendor != "postgresql":
        return list(rows)
    try:
        return _fetch_after(_BRIEFLY, rows)
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) != _QUERY_CANCELED:
            raise
    return None


def _fetch_after(settings: str, rows: QuerySet[M, Row]) -> list[Row]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(settings)
        return list(rows.all())
