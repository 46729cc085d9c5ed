"""Pages by cursor: each costs the same however deep it is, and new rows shift none."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Generic, NamedTuple, TypeVar

from django.db.models import Model, QuerySet

T = TypeVar("T")
M = TypeVar("M", bound=Model)

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


class BadCursor(ValueError):
    def __init__(self) -> None:
        super().__init__("That is not a cursor. Send the `next` of the page before.")


class Batch(NamedTuple, Generic[T]):
    rows: list[T]
    next: str | None


def newest_first(rows: QuerySet[M], by: str, cursor: str | None, size: int) -> Batch[M]:
    """`by` names a field that holds a time."""
    return batch_of(list(after(rows, by, cursor)[: size + 1]), by, size)


def after(rows: QuerySet[M], by: str, cursor: str | None) -> QuerySet[M]:
    """The rows that come after the cursor, newest first."""
    if cursor:
        time, pk = read_cursor(cursor)
        rows = rows.filter(**{f"{by}__lte": time}).exclude(**{by: time, "pk__gte": pk})
    return rows.order_by(f"-{by}", "-pk")


def batch_of(found: list[M], by: str, size: int) -> Batch[M]:
    """A row beyond the page's size shows that there is a next page."""
    if len(found) <= size:
        return Batch(found, None)
    last = found[size - 1]
    return Batch(found[:size], cursor_at(getattr(last, by), last.pk))


def cursor_at(time: datetime, pk: int = 0) -> str:
    return f"{(time - _EPOCH) // _MICROSECOND}_{pk}"


def in_order(
    rows: Iterable[T], name_of: Callable[[T], str], cursor: str | None, size: int
) -> Batch[T]:
    """For a list that is short enough to hold in memory."""
    later = sorted(rows, key=name_of)
    if cursor:
        after = _read_name(cursor)
        later = [row for row in later if name_of(row) > after]
    if len(later) <= size:
        return Batch(later, None)
    return Batch(later[:size], f"n{name_of(later[size - 1]).encode().hex()}")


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
