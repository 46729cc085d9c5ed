"""Turns readings into the bytes that are stored, and back.

The first byte is the format's version. In version 2 the rest is compressed: a line of JSON with
the readings' fields, and then a timeline's packed columns. The line names each column, so a
variable can be added or dropped with no new version. Version 1 is in `released`.
"""

import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

import orjson

from tools.weather.datasets import columns, released
from tools.weather.domain.readings import Hourly, Readings
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import VARIABLES

R = TypeVar("R", bound=Readings)
Json = dict[str, Any]

VERSION = b"\x02"


def encode(readings: Readings) -> bytes:
    fields, body = readings.model_dump(mode="json", exclude={"timeline"}), b""
    if isinstance(readings, Hourly):
        fields["timeline"], body = _pack(readings.timeline)
    return VERSION + zlib.compress(orjson.dumps(fields) + b"\n" + body)


def decode(form: type[R], encoded: bytes) -> R:
    """Raises ValueError for anything that it cannot read."""
    try:
        if encoded.startswith(b"{"):
            return form.model_validate(released.fields_of(encoded))
        if not encoded.startswith(VERSION):
            raise ValueError("a later version wrote it")
        line, _, body = zlib.decompress(encoded[1:], bufsize=8192).partition(b"\n")
        fields = orjson.loads(line)
        if "timeline" in fields:
            fields["timeline"] = _unpack(fields["timeline"], body)
        return form.model_validate(fields)
    except (zlib.error, LookupError, TypeError) as error:
        raise ValueError("it is damaged") from error


def _pack(timeline: Timeline) -> tuple[Json, bytes]:
    """Each step's condition is one byte, its place in a list of names. The columns follow."""
    names = list(dict.fromkeys(timeline.conditions))
    numbers = {name: number for number, name in enumerate(names)}
    parts, layouts = [bytes(map(numbers.__getitem__, timeline.conditions))], {}
    for name, column in timeline.columns.items():
        layout, packed = columns.packed(column[:])
        layouts[name] = tuple(layout)
        parts.append(packed)
    return {"runs": _runs(timeline), "conditions": names, "columns": layouts}, b"".join(parts)


def _unpack(description: Json, body: bytes) -> Timeline:
    runs = description["runs"]
    starts = _chained([range(start, end, seconds) for start, end, seconds in runs])
    ends = _chained(
        [range(start + seconds, end + seconds, seconds) for start, end, seconds in runs]
    )
    length = offset = len(starts)
    conditions = list(map(description["conditions"].__getitem__, body[:length]))
    found = {}
    for name, (width, step) in description["columns"].items():
        if name in VARIABLES:  # A later version may have stored more.
            found[name] = columns.PackedColumn(body, offset, length, width, step)
        offset += length * width
    if offset != len(body):
        raise ValueError("its columns are not as long as its steps")
    return Timeline(starts, ends, conditions, found)


def _runs(timeline: Timeline) -> list[list[int]]:
    """The start, end and step length of each unbroken run of equal steps."""
    runs: list[list[int]] = []
    for start, end in zip(timeline.starts, timeline.ends, strict=True):
        if runs and runs[-1][1] == start and runs[-1][2] == end - start:
            runs[-1][1] = end
        else:
            runs.append([start, end, end - start])
    return runs


def _chained(runs: list[range]) -> Sequence[int]:
    return runs[0] if len(runs) == 1 else list(chain.from_iterable(runs))
