"""Lays out a chart for console/chart.html. Positions are percentages, so that it fits any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

MAX_TIME_LABELS = 5


class Series(NamedTuple):
    name: str
    tone: str
    values: Sequence[float | None]
    urls: Sequence[str] = ()  # The link of each value's bar.


class Column(NamedTuple):
    label: str
    url: str = ""


@dataclass(frozen=True)
class Chart:
    title: str
    columns: Sequence[Column]
    bars: Sequence[Series] = ()  # Bars are stacked.
    lines: Sequence[Series] = ()
    unit: str = ""

    @cached_property
    def _ticks(self) -> list[float]:
        stacks = [
            sum(filter(None, each)) for each in zip(*(bar.values for bar in self.bars), strict=True)
        ]
        points = [value for line in self.lines for value in line.values if value is not None]
        values = [0, *stacks, *points]
        return _round_ticks(min(values), max(values))

    @property
    def series(self) -> list[Series]:
        return [*self.bars, *self.lines]

    def y_axis(self) -> list[tuple[float, str]]:
        return [(self._y(tick), _short(tick)) for tick in self._ticks]

    def x_axis(self) -> list[tuple[float, str]]:
        every = math.ceil(len(self.columns) / MAX_TIME_LABELS)
        labels = [(self._x(at + 0.5), column.label) for at, column in enumerate(self.columns)]
        return labels[::every]

    def stacks(self) -> list[dict[str, object]]:
        """Return each column's rectangles, link and tooltip."""
        laid_out: list[dict[str, object]] = []
        for index, column in enumerate(self.columns):
            base, rectangles = 0.0, []
            for bar in self.bars:
                if value := bar.values[index]:
                    top = self._y(base + value)
                    url = bar.urls[index] if bar.urls else ""
                    height = round(self._y(base) - top, 2)
                    rectangles.append((bar.tone, top, height, url, _reading(bar, value)))
                    base += value
            readings = [
                _reading(each, value)
                for each in self.series
                if (value := each.values[index]) is not None
            ]
            laid_out.append(
                {
                    "x": self._x(index),
                    "width": self._x(1),
                    "bar_x": self._x(index + 0.12),
                    "bar_width": self._x(0.76),
                    "rectangles": rectangles,
                    "label": column.label,
                    "url": column.url,
                    "tooltip": f"{column.label}: {', '.join(readings) or 'nothing'}",
                }
            )
        return laid_out

    def paths(self) -> list[tuple[str, str]]:
        """Return each line's tone and SVG path. A line breaks where a value is missing."""
        paths = []
        for line in self.lines:
            points = [
                None if value is None else f"{self._x(index + 0.5)} {self._y(value)}"
                for index, value in enumerate(line.values)
            ]
            runs = (run for is_known, run in groupby(points, bool) if is_known)
            # "h0" gives a lone point a length, so that it is drawn as a dot.
            paths.append((line.tone, "".join(f"M{'L'.join(map(str, run))}h0" for run in runs)))
        return paths

    def _x(self, columns: float) -> float:
        return round(100 * columns / len(self.columns), 3)

    def _y(self, value: float) -> float:
        low, high = self._ticks[0], self._ticks[-1]
        return round(100 * (high - value) / (high - low), 2)


def _reading(series: Series, value: float) -> str:
    return f"{series.name} {value:,.{0 if value == int(value) else 1}f}"


def _round_ticks(low: float, high: float) -> list[float]:
    """Return about five round, whole-number axis values that span `low` to `high`."""
    rough = max(high - low, 2) / 4
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(
        1, next(factor * power for factor in (1, 2, 2.5, 5, 10) if factor * power >= rough) // 1
    )
    first = math.floor(low / step)
    return [step * index for index in range(first, max(math.ceil(high / step), first + 1) + 1)]


def _short(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"
