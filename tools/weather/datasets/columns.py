"""Packs a column of values into small integers, and unpacks only the part that is asked for.

Values are kept to a hundredth, which is the finest that we publish. A column is stored as
multiples of its own step: [10.5, 10.7, None] has the step 0.1, and becomes [105, 107, gap].
"""

import math
from collections.abc import Sequence
from itertools import repeat
from struct import pack, unpack_from
from typing import NamedTuple, overload

from tools.weather.domain.timeline import Values

LARGEST = 20_000_000  # Beyond this no weather is real, and a value becomes a gap.

# struct's code for each width in bytes, the narrowest first.
_CODES = {1: "b", 2: "h", 4: "i"}


class Layout(NamedTuple):
    width: int
    hundredths: int  # The step.


def packed(values: Values) -> tuple[Layout, bytes]:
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
    return Layout(width, step), pack(f"<{len(values)}{_CODES[width]}", *column)


class PackedColumn(Sequence[float | None]):
    __slots__ = ("_buffer", "_length", "_offset", "_step", "_width")

    def __init__(self, buffer: bytes, offset: int, length: int, width: int, step: int) -> None:
        self._buffer, self._offset, self._length = buffer, offset, length
        self._width, self._step = width, step

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, where: int) -> float | None: ...

    @overload
    def __getitem__(self, where: slice) -> list[float | None]: ...

    def __getitem__(self, where: int | slice) -> float | list[float | None] | None:
        if isinstance(where, int):
            first = range(self._length)[where]
            return self[first : first + 1][0]
        first, end, stride = where.indices(self._length)
        if stride != 1:
            return self[:][where]
        width, step, gap = self._width, self._step, _gap(self._width)
        form = f"<{max(0, end - first)}{_CODES[width]}"
        numbers = unpack_from(form, self._buffer, self._offset + first * width)
        if step == 100 and gap not in numbers:  # Whole numbers, as percentages and degrees are.
            return list(numbers)
        return [None if number == gap else number * step / 100 for number in numbers]


def _gap(width: int) -> int:
    """The lowest number of a width stands for a gap, and never for a value."""
    return -(1 << (8 * width - 1))
