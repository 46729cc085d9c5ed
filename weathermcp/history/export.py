"""History as JSON Lines or CSV, a line at a time, in constant memory."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import orjson
from django.db.models import QuerySet

from weathermcp.history.models import Record
from weathermcp.storage.connections import release

FIELDS = (
    *("request_id", "time", "key_name", "client", "address", "revision", "method", "tool"),
    *("arguments", "place", "cache", "upstream_ms", "outcome", "status", "error", "duration_ms"),
    "simulated",
)
PAGE = 2000


def as_jsonl(records: QuerySet[Record]) -> Iterator[str]:
    for row in _oldest_first(records):
        row = {name: None if value == "" else value for name, value in row.items()}
        with suppress(orjson.JSONDecodeError):  # Arguments that were cut short stay text.
            row["arguments"] = orjson.loads(row["arguments"] or "null")
        yield orjson.dumps(row).decode() + "\n"


def as_csv(records: QuerySet[Record]) -> Iterator[str]:
    yield _csv_line(FIELDS)
    for row in _oldest_first(records):
        yield _csv_line((row | {"time": row["time"].isoformat()}).values())


def _oldest_first(records: QuerySet[Record]) -> Iterator[dict[str, Any]]:
    """In pages, so that a slow reader holds neither a connection nor a transaction."""
    ordered = records.order_by("time", "id").values(*FIELDS, "id")
    page = ordered
    while rows := list(page[:PAGE]):
        release()
        time, pk = rows[-1]["time"], rows[-1]["id"]
        page = ordered.filter(time__gte=time).exclude(time=time, id__lte=pk)
        for row in rows:
            del row["id"]
            yield row


def _csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_defused, values))
    return line.getvalue()


def _defused(value: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
