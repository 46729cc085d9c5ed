"""Weather over time: steps of any length, and a column of values for each variable."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress
from operator import sub

from tools.weather.domain.clock import HOUR, Stretch

Values = Sequence[float | None]


class Timeline:
    """Step `n` lasts from `starts[n]` up to `ends[n]`. Steps are in order, and never overlap.

    Values are metric, and None is a gap. A stored timeline's columns stay packed until they are
    sliced, so take the steps that a question needs before reading any value.
    """

    __slots__ = ("columns", "conditions", "ends", "starts")

    def __init__(
        self,
        starts: Sequence[int],
        ends: Sequence[int],
        conditions: Sequence[str | None],
        columns: Mapping[str, Values],
    ) -> None:
        self.starts, self.ends = starts, ends
        self.conditions, self.columns = conditions, columns

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, steps: slice) -> "Timeline":
        columns = {name: column[steps] for name, column in self.columns.items()}
        return Timeline(self.starts[steps], self.ends[steps], self.conditions[steps], columns)

    def column(self, name: str) -> Values:
        return self.columns.get(name) or [None] * len(self)

    @property
    def seconds(self) -> list[int]:
        """The length of each step."""
        return list(map(sub, self.ends, self.starts))

    def with_columns(self, columns: Mapping[str, Values]) -> "Timeline":
        return Timeline(self.starts, self.ends, self.conditions, columns)

    def without_blank_steps(self) -> "Timeline":
        """Leave out the steps that have no value at all."""
        blank = (None,) * len(self.columns)
        has_value = [row != blank for row in zip(*self.columns.values(), strict=True)]
        return self if self.columns and all(has_value) else self.only(has_value)

    def only(self, is_kept: Sequence[bool]) -> "Timeline":
        return Timeline(
            list(compress(self.starts, is_kept)),
            list(compress(self.ends, is_kept)),
            list(compress(self.conditions, is_kept)),
            {name: list(compress(column, is_kept)) for name, column in self.columns.items()},
        )

    def overlapping(self, stretch: Stretch) -> "Timeline":
        return self[slice(*self._touching(stretch))]

    def within(self, stretches: Iterable[Stretch], *, with_long_steps: bool = False) -> "Timeline":
        """The hours that begin in one of the stretches, and the longer steps whose middle does.

        So each step is in exactly one day. `with_long_steps` adds every step of over an hour that
        touches a stretch at all.
        """
        runs: list[slice] = []
        for stretch in stretches:
            first, end = self._touching(stretch)
            if first < end and not self._belongs(first, stretch, with_long_steps):
                first += 1
            if first < end and not self._belongs(end - 1, stretch, with_long_steps):
                end -= 1
            if runs and first <= runs[-1].stop:
                first = runs.pop().start
            runs.append(slice(first, end))
        return joined([self[run] for run in runs])

    def lowest(self, name: str, stretch: Stretch) -> float | None:
        """Over the steps that touch the stretch. Only that column is unpacked."""
        values = self.columns.get(name, [])[slice(*self._touching(stretch))]
        return min((value for value in values if value is not None), default=None)

    def at(self, name: str, instant: int) -> float | None:
        """On the line between the values at its step's start and at the next one's."""
        step, end = self._touching(Stretch(instant, instant + 1))
        if step == end or name not in self.columns:
            return None
        before, after, *_ = *self.columns[name][step : step + 2], None
        if before is None or after is None or self.starts[step + 1] != self.ends[step]:
            return before
        share = (instant - self.starts[step]) / (self.ends[step] - self.starts[step])
        return before + share * (after - before)

    def _touching(self, stretch: Stretch) -> tuple[int, int]:
        return bisect_right(self.ends, stretch.start), bisect_left(self.starts, stretch.end)

    def _belongs(self, step: int, stretch: Stretch, with_long_steps: bool) -> bool:
        start, end = self.starts[step], self.ends[step]
        if end - start <= HOUR:
            return stretch.start <= start
        return with_long_steps or stretch.start < (start + end) / 2 <= stretch.end


def joined(parts: Sequence[Timeline]) -> Timeline:
    """The parts must follow one another in time."""
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return Timeline(
        list(chain.from_iterable(part.starts for part in parts)),
        list(chain.from_iterable(part.ends for part in parts)),
        list(chain.from_iterable(part.conditions for part in parts)),
        {name: list(chain.from_iterable(part.column(name) for part in parts)) for name in names},
    )
