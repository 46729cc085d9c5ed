"""Reads long lists a page at a time, by cursor.

A page costs the same however deep it is, and new rows do not shift the later pages.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.models import Model, QuerySet

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)

_SHORT_TIMEOUT = "SET LOCAL statement_timeout = 80"
_BY_THE_NARROWEST_INDEX = """
    SET LOCAL enable_indexscan = off; SET LOCAL enable_seqscan = off;
    SET LOCAL work_mem = '64MB'; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0
"""
_QUERY_CANCELED = "57014"  # A SQLSTATE.


class BadCursor(ValueError):
    def __init__(self) -> None:
        super().__init__("That is not a cursor. Send the `next` of the page before.")


class Page(NamedTuple, Generic[T]):
    rows: list[T]
    next: str | None


def newest_first(rows: QuerySet[M], by: str, cursor: str | None, size: int) -> Page[M]:
    """Return the page after the cursor. `by` names a field that holds a time."""
    return page_of(list(after(rows, by, cursor)[: size + 1]), by, size)


def after(rows: QuerySet[M], by: str, cursor: str | None) -> QuerySet[M]:
    """Return the rows that come after the cursor, newest first."""
    if cursor:
        time, pk = read_cursor(cursor)
        rows = rows.filter(**{f"{by}__lte": time}).exclude(**{by: time, "pk__gte": pk})
    return rows.order_by(f"-{by}", "-pk")


def page_of(found: list[M], by: str, size: int) -> Page[M]:
    """Make a page from up to `size + 1` rows. The extra row shows that there is a next page."""
    if len(found) <= size:
        return Page(found, None)
    last = found[size - 1]
    return Page(found[:size], cursor_at(getattr(last, by), last.pk))


def cursor_at(time: datetime, pk: int = 0) -> str:
    return f"{(time - _EPOCH) // _MICROSECOND}_{pk}"


def by_name(
    rows: Iterable[T], name_of: Callable[[T], str], cursor: str | None, size: int
) -> Page[T]:
    """Return a page, in order of name, of a list that is short enough to hold in memory."""
    later = sorted(rows, key=name_of)
    if cursor:
        after = _read_name(cursor)
        later = [row for row in later if name_of(row) > after]
    if len(later) <= size:
        return Page(later, None)
    return Page(later[:size], f"n{name_of(later[size - 1]).encode().hex()}")


def _read_name(cursor: str) -> str:
    with suppress(ValueError):
        if cursor.startswith("n"):
            return bytes.fromhex(cursor[1:]).decode()
    raise BadCursor


def read_cursor(cursor: str) -> tuple[datetime, int]:
    try:
        microseconds, pk = map(int, cursor.split("_"))
        return _EPOCH + microseconds * _MICROSECOND, pk
    except (ValueError, OverflowError):
        raise BadCursor from None


def fetch_by_the_narrowest_filter(rows: QuerySet[M, T]) -> list[T]:
    """Make PostgreSQL start from the most selective filter's index, and sort the rows afterwards.

    Its planner assumes that filters are independent. So for "errors in calls about China" it
    expects many matches, and scans from the newest row until the page is full. If nothing matches,
    that scan reads the whole table.
    """
    if connection.vendor != "postgresql":
        return list(rows)
    return _fetch_after(_BY_THE_NARROWEST_INDEX, rows)


def fetch_if_quick(rows: QuerySet[M, T]) -> list[T] | None:
    """Return the rows, or None if PostgreSQL's own plan takes more than 80 ms."""
    if connection.vendor != "postgresql":
        return list(rows)
    try:
        return _fetch_after(_SHORT_TIMEOUT, rows)
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) != _QUERY_CANCELED:
            raise
    return None


def _fetch_after(settings: str, rows: QuerySet[M, T]) -> list[T]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(settings)
        return list(rows.all())
