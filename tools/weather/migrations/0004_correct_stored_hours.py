"""Puts Open-Meteo's stored values at the times that they are for.

The UV index was stored an hour late. In zones that are not whole hours from UTC, every hour was
stored up to 45 minutes away. Both stored forms are read here, so that the codec is free to change.
"""

import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import orjson
from django.db import migrations

Json = dict[str, Any]

HOUR = 3600
BATCH = 100
WITH_HOURS = (
    *("forecast", "forecast extras", "ensemble", "air quality", "marine"),
    *("last hours", "last extras", "past extras", "recent days", "past days"),
)
UV_IN_A_ROW = 10  # In version 1.


def correct_hours(apps: Any, schema_editor: Any) -> None:
    """A row that cannot be corrected is removed, and is fetched again when it is asked for."""
    places = apps.get_model("weather", "Place").objects
    stored = apps.get_model("weathermcp_datasets", "StoredData").objects
    for row in _each(stored.filter(dataset__in=WITH_HOURS)):
        place = places.filter(identifier=row.subject, simulated=row.simulated).first()
        _replace(row, bytes(row.data), place)
    reports = apps.get_model("weather", "Report").objects.select_related("place")
    for row in _each(reports.filter(kind__in=WITH_HOURS)):
        _replace(row, row.data.encode(), row.place)


def forget_forecasts(apps: Any, schema_editor: Any) -> None:
    """Going back, so that going forwards again cannot move a UV index twice."""
    apps.get_model("weathermcp_datasets", "StoredData").objects.filter(dataset="forecast").delete()
    apps.get_model("weather", "Report").objects.filter(kind="forecast").delete()


def keep_one_climate(apps: Any, schema_editor: Any) -> None:
    """A "frosts" row is a newer copy of a "climate" row, with the days of frost added."""
    stored = apps.get_model("weathermcp_datasets", "StoredData").objects
    for row in _each(stored.filter(dataset="frosts")):
        same = stored.filter(subject=row.subject, variant=row.variant, simulated=row.simulated)
        same.filter(dataset="climate").delete()
        same.filter(dataset="frosts").update(dataset="climate")


def _each(rows: Any) -> Iterator[Any]:
    ids = list(rows.values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        yield from rows.filter(pk__in=ids[first : first + BATCH])


def _replace(row: Any, data: bytes, place: Any) -> None:
    try:
        corrected = _corrected(data, row.provider, place, row.fetched_at)
    except (ValueError, LookupError, TypeError, zlib.error):
        row.delete()
        return
    if corrected != data:
        row.data = corrected.decode() if isinstance(row.data, str) else corrected
        row.save(update_fields=["data"])


def _corrected(data: bytes, provider: str, place: Any, fetched_at: datetime) -> bytes:
    is_json = data.startswith(b"{")
    line, _, columns = (data, b"", b"") if is_json else zlib.decompress(data[1:]).partition(b"\n")
    fields, body = orjson.loads(line), columns
    if fields.get("older_start") or fields.get("older_end"):
        raise ValueError("it mixes a fallback's hours with Open-Meteo's")
    if provider != "open-meteo":
        return data

    def true(instant: int) -> int:
        """Up to the next hour in UTC east of Greenwich, and down to the last one west of it."""
        if not instant % HOUR:
            return instant
        if place is None:
            raise LookupError("its time zone is not known")
        offset = fetched_at.astimezone(ZoneInfo(place.timezone)).utcoffset() or timedelta()
        return instant - instant % HOUR + HOUR * (offset > timedelta())

    for hour in fields.get("hours", []):
        hour["time"] = true(hour["time"])
    for period in fields.get("periods", []):
        period[0] = true(period[0])
    _move_uv_in_rows(fields.get("periods", []))
    if timeline := fields.get("timeline"):
        timeline["runs"] = [[true(start), true(end), step] for start, end, step in timeline["runs"]]
        body = _move_uv_in_columns(timeline, body)
    if (fields, body) == (orjson.loads(line), columns):
        return data
    line = orjson.dumps(fields)
    return line if is_json else data[:1] + zlib.compress(line + b"\n" + body)


def _move_uv_in_rows(rows: list[list[Any]]) -> None:
    by_start = {row[0]: row[UV_IN_A_ROW] for row in rows}
    for row in rows:
        row[UV_IN_A_ROW] = by_start.get(row[0] + HOUR)


def _move_uv_in_columns(timeline: Json, body: bytes) -> bytes:
    """The body has a byte for each step's condition, and then each column of packed numbers."""
    starts = [start for run in timeline["runs"] for start in range(*run)]
    offset = len(starts)
    for name, (width, _) in timeline["columns"].items():
        end = offset + width * len(starts)
        if name == "uv_index":
            gap = (-(1 << (8 * width - 1))).to_bytes(width, "little", signed=True)
            cells = (body[at : at + width] for at in range(offset, end, width))
            by_start = dict(zip(starts, cells, strict=True))
            moved = b"".join(by_start.get(start + HOUR, gap) for start in starts)
            return body[:offset] + moved + body[end:]
        offset = end
    return body


class Migration(migrations.Migration):
    dependencies = [("weather", "0003_territories_and_airports")]

    operations = [
        migrations.RunPython(correct_hours, forget_forecasts),
        migrations.RunPython(keep_one_climate, migrations.RunPython.noop),
    ]
