"""Encodes weather readings as the bytes that are stored, and decodes them.

The first byte is the format's version, and the rest is compressed: a line of JSON with the fields,
and then the timeline's packed columns. The line names each column, so a variable can be added or
dropped with no migration.

Values are kept to a hundredth, which is the finest that we publish. A column is stored as small
multiples of its own step: [10.5, 10.7, None] has the step 0.1, and becomes [105, 107, gap].
"""

import io
import math
import sys
import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, repeat
from struct import pack
from typing import Any, TypeVar, overload

import orjson

from tools.weather.domain.readings import Hourly, Readings
from tools.weather.domain.timeline import Timeline, Values
from tools.weather.domain.variables import VARIABLES
from tools.weather.sources.feeds.feed import FEED_ENTRY, Feed

R = TypeVar("R", bound=Readings)
T = TypeVar("T")
Json = dict[str, Any]

VERSION = b"\x02"
LARGEST = 20_000_000  # No real weather has a larger value, so one is stored as a gap.
MAX_KNOWN_VALUES = 2000  # For each scale.
DECODED_OVERHEAD_BYTES = 4300  # A decoded forecast's objects, apart from its values.

# The format character for each width in bytes, the narrowest first.
_CODES = {1: "b", 2: "h", 4: "i"}


def encode(readings: Readings) -> bytes:
    fields, body = readings.model_dump(mode="json", exclude={"timeline"}), b""
    if isinstance(readings, Hourly):
        fields["timeline"], body = _pack(readings.timeline)
    return VERSION + zlib.compress(orjson.dumps(fields) + b"\n" + body)


def decode(model: type[R], encoded: bytes) -> R:
    """Raises ValueError if the bytes are damaged or in another format."""
    try:
        line, _, body = _decompress(encoded).partition(b"\n")
        fields = orjson.loads(line)
        if "timeline" in fields:
            fields["timeline"] = _unpack(fields["timeline"], body)
        return model.model_validate(fields)
    except (zlib.error, LookupError, TypeError) as error:
        raise ValueError("it is damaged") from error


def decoded_size(hourly: Hourly) -> int:
    """About how many bytes of memory the result of `decode` takes."""
    steps = hourly.timeline
    instants = 0 if isinstance(steps.starts, range) else 80  # Two lists of ints.
    step_bytes = instants + 1 + 2 * len(steps.columns)  # Most columns have two bytes a value.
    return DECODED_OVERHEAD_BYTES + len(steps) * step_bytes


def encode_feed(feed: Feed) -> bytes:
    """A feed can be megabytes, so each entry follows the other fields as a line of its own."""
    lines = bytearray(feed.model_dump_json(exclude={"entries"}).encode())
    for entry in feed.entries:
        lines += b"\n" + FEED_ENTRY.dump_json(entry)
    return VERSION + zlib.compress(lines, 1)


def decode_feed(encoded: bytes) -> Feed:
    try:
        lines = io.BytesIO(_decompress(encoded))
        fields = orjson.loads(lines.readline())
        return Feed.model_validate({"entries": map(orjson.loads, lines), **fields})
    except (zlib.error, TypeError) as error:
        raise ValueError("it is damaged") from error


def _decompress(encoded: bytes) -> bytes:
    if not encoded.startswith(VERSION):
        raise ValueError("its format is not known")
    return zlib.decompress(memoryview(encoded)[1:], bufsize=8192)


def _pack(timeline: Timeline) -> tuple[Json, bytes]:
    """The bytes begin with each step's condition, as an index into a list. The columns follow."""
    names = list(dict.fromkeys(timeline.conditions))
    numbers = {name: number for number, name in enumerate(names)}
    parts, layouts = [bytes(map(numbers.__getitem__, timeline.conditions))], {}
    for name, column in timeline.columns.items():
        layouts[name], packed = _pack_column(column[:])
        parts.append(packed)
    return {"runs": _runs(timeline), "conditions": names, "columns": layouts}, b"".join(parts)


def _unpack(description: Json, body: bytes) -> Timeline:
    runs = description["runs"]
    starts = _chained([range(start, end, seconds) for start, end, seconds in runs])
    ends = _chained(
        [range(start + seconds, end + seconds, seconds) for start, end, seconds in runs]
    )
    length = offset = len(starts)
    names, indexes = description["conditions"], body[:length]
    if indexes.translate(None, bytes(range(len(names)))):
        raise ValueError("a condition has no name")
    conditions = PackedColumn(
        indexes, partial(_named, [name and sys.intern(name) for name in names])
    )
    found = {}
    for name, (width, step) in description["columns"].items():
        start, offset = offset, offset + length * width
        if name in VARIABLES:  # A row may hold a variable that has since been dropped.
            numbers = array(_CODES[width], body[start:offset])
            if sys.byteorder == "big":
                numbers.byteswap()
            found[name] = PackedColumn(numbers, _scale(width, step))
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


def _pack_column(values: Values) -> tuple[tuple[int, int], bytes]:
    """Return the width of a number in bytes and the step in hundredths, and then the numbers."""
    hundredths = {
        value: round(value * 100)
        for value in set(values)
        if value is not None and -LARGEST <= value <= LARGEST
    }
    step = math.gcd(*hundredths.values()) or 100
    largest = max(map(abs, hundredths.values()), default=0) // step
    width = next(width for width in _CODES if largest < -_gap(width))
    numbers: dict[float | None, int] = {value: hundredths[value] // step for value in hundredths}
    column = map(numbers.get, values, repeat(_gap(width)))
    return (width, step), pack(f"<{len(values)}{_CODES[width]}", *column)


class PackedColumn(Sequence[T]):
    """A column of small numbers, which become values only as they are asked for."""

    __slots__ = ("_numbers", "_unpack")

    def __init__(self, numbers: Sequence[int], unpack: Callable[[Sequence[int]], list[T]]) -> None:
        self._numbers, self._unpack = numbers, unpack

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[T]:
        return iter(self[:])

    @overload
    def __getitem__(self, where: int) -> T: ...

    @overload
    def __getitem__(self, where: slice) -> list[T]: ...

    def __getitem__(self, where: int | slice) -> T | list[T]:
        if isinstance(where, slice):
            return self._unpack(self._numbers[where])
        return self._unpack([self._numbers[where]])[0]


@lru_cache(32)
def _scale(width: int, step: int) -> Callable[[Sequence[int]], list[float | None]]:
    """The function that turns a column's numbers into values. Like columns share it."""
    gap = _gap(width)
    known: dict[int, float | None] = {}  # Looking a value up takes half as long as computing it.

    def scaled(numbers: Sequence[int]) -> list[float | None]:
        try:
            return list(map(known.__getitem__, numbers))
        except KeyError:
            values = [None if number == gap else number * step / 100 for number in numbers]
            if len(known) < MAX_KNOWN_VALUES:
                known.update(zip(numbers, values, strict=True))
            return values

    def whole(numbers: Sequence[int]) -> list[float | None]:
        values: list[float | None] = list(numbers)
        return scaled(numbers) if gap in values else values

    return whole if step == 100 else scaled  # Percentages and degrees are whole numbers.


def _named(names: Sequence[str | None], indexes: Sequence[int]) -> list[str | None]:
    return list(map(names.__getitem__, indexes))


def _gap(width: int) -> int:
    """The number that stands for a missing value: the lowest that fits in `width` bytes."""
    return -(1 << (8 * width - 1))
