"""Exports records as JSON Lines or CSV, a line at a time, in constant memory."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import orjson
from django.db.models import QuerySet

from weathermcp.history.models import Record
from weathermcp.storage.connections import release

FIELDS = (
    *("request_id", "time", "key_name", "client", "address", "revision", "method", "tool"),
    *("arguments", "place", "cache", "upstream_ms", "outcome", "status", "error", "duration_ms"),
    *("simulated", "answer", "provider", "data_age_seconds", "team"),
)
PAGE = 2000


def as_item(row: Mapping[str, Any]) -> dict[str, Any]:
    """Convert a record's values to the form that JSON Lines and the API give."""
    item = {name: None if row[name] == "" else row[name] for name in FIELDS}
    with suppress(orjson.JSONDecodeError):  # Truncated arguments stay as text.
        item["arguments"] = orjson.loads(item["arguments"] or "null")
    return item


def as_jsonl(records: QuerySet[Record]) -> Iterator[str]:
    for row in _oldest_first(records):
        yield orjson.dumps(as_item(row)).decode() + "\n"


def as_csv(records: QuerySet[Record]) -> Iterator[str]:
    yield csv_line(FIELDS)
    for row in _oldest_first(records):
        yield csv_line((row | {"time": row["time"].isoformat()}).values())


def _oldest_first(records: QuerySet[Record]) -> Iterator[dict[str, Any]]:
    """Read in pages, so that a slow reader holds neither a connection nor a transaction."""
    ordered = records.order_by("time", "id").values(*FIELDS, "id")
    page = ordered
    while rows := list(page[:PAGE]):
        release()
        time, pk = rows[-1]["time"], rows[-1]["id"]
        page = ordered.filter(time__gte=time).exclude(time=time, id__lte=pk)
        for row in rows:
            del row["id"]
            yield row


def csv_line(values: Iterable[Any]) -> str:
    """Return one line of CSV that is safe to open in a spreadsheet."""
    line = io.StringIO()
    csv.writer(line).writerow(map(_escaped, values))
    return line.getvalue()


def _escaped(value: Any) -> Any:
    """Put a quote before text that starts like a formula, which a spreadsheet would run."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
