"""Weather over time: steps of any length, with a column of values for each variable."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain, compress
from operator import sub

from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.variables import TOTAL, VARIABLES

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
    def span(self) -> Interval:
        """From the first step's start to the last one's end. There must be a step."""
        return Interval(self.starts[0], self.ends[-1])

    @property
    def seconds(self) -> list[int]:
        """The length of each step."""
        return list(map(sub, self.ends, self.starts))

    @property
    def is_hourly(self) -> bool:
        """Whether the steps are single hours that follow one another with no gap."""
        return not self.starts or self.ends[-1] - self.starts[0] == len(self.starts) * HOUR

    @property
    def has_long_steps(self) -> bool:
        return not self.is_hourly and max(self.seconds) > HOUR

    def with_columns(self, columns: Mapping[str, Values]) -> "Timeline":
        return Timeline(self.starts, self.ends, self.conditions, columns)

    def without_blank_steps(self) -> "Timeline":
        """Leave out the steps that have no value at all."""
        blank = (None,) * len(self.columns)
        has_value = [row != blank for row in zip(*self.columns.values(), strict=True)]
        return self if self.columns and all(has_value) else self.only(has_value)

    def only(self, is_kept: Sequence[bool]) -> "Timeline":
        """Keep the steps whose flag is true."""
        return Timeline(
            list(compress(self.starts, is_kept)),
            list(compress(self.ends, is_kept)),
            list(compress(self.conditions, is_kept)),
            {name: list(compress(column, is_kept)) for name, column in self.columns.items()},
        )

    def overlapping(self, interval: Interval) -> "Timeline":
        """The steps that overlap the interval at all."""
        return self[slice(*self._touching(interval))]

    def within(self, intervals: Iterable[Interval], *, with_long_steps: bool = False) -> "Timeline":
        """The steps that belong to the intervals.

        An hour belongs where it begins, and a longer step where its middle is, so each step is in
        exactly one day. `with_long_steps` adds every longer step that overlaps an interval at all.
        """
        runs: list[slice] = []
        for interval in intervals:
            first, end = self._touching(interval)
            if first < end and not self._belongs(first, interval, with_long_steps):
                first += 1
            if first < end and not self._belongs(end - 1, interval, with_long_steps):
                end -= 1
            if runs and first <= runs[-1].stop:
                first = min(first, runs.pop().start)
            runs.append(slice(first, end))
        return concatenate([self[run] for run in runs])

    def lowest(self, name: str, interval: Interval) -> float | None:
        """A variable's minimum over the steps that overlap the interval."""
        values = self.columns.get(name, [])[slice(*self._touching(interval))]
        return min((value for value in values if value is not None), default=None)

    def at(self, name: str, instant: int) -> float | None:
        """A variable's value at an instant, interpolated between the starts of two steps."""
        step, end = self._touching(Interval(instant, instant + 1))
        if step == end or name not in self.columns:
            return None
        before, after, *_ = *self.columns[name][step : step + 2], None
        if before is None or after is None or self.starts[step + 1] != self.ends[step]:
            return before
        share = (instant - self.starts[step]) / (self.ends[step] - self.starts[step])
        return before + share * (after - before)

    def _touching(self, interval: Interval) -> tuple[int, int]:
        return bisect_right(self.ends, interval.start), bisect_left(self.starts, interval.end)

    def _belongs(self, step: int, interval: Interval, with_long_steps: bool) -> bool:
        start, end = self.starts[step], self.ends[step]
        if end - start <= HOUR:
            return interval.start <= start
        return with_long_steps or interval.start < (start + end) / 2 <= interval.end


NO_STEPS = Timeline([], [], [], {})


def concatenate(parts: Sequence[Timeline]) -> Timeline:
    """Join timelines that follow one another in time."""
    if len(parts) == 1:
        return parts[0]
    names = dict.fromkeys(name for part in parts for name in part.columns)
    return Timeline(
        list(chain.from_iterable(part.starts for part in parts)),
        list(chain.from_iterable(part.ends for part in parts)),
        list(chain.from_iterable(part.conditions for part in parts)),
        {name: list(chain.from_iterable(part.column(name) for part in parts)) for name in names},
    )


def merge_columns(other: Timeline, names: Collection[str], steps: Timeline) -> Timeline:
    """Add the named columns of `other` to `steps`, wherever `steps` has no value of its own.

    A long step gets the sum of its hours for an amount, and its first hour's value otherwise.
    """
    source = other.with_columns(
        {name: other.columns[name] for name in names if name in other.columns}
    )
    added: dict[str, list[float | None]] = {name: [] for name in source.columns}
    for interval in map(Interval, steps.starts, steps.ends):
        hours = source.within([interval])
        is_covered = sum(hours.seconds) == interval.seconds
        for name, values in hours.columns.items():
            known = [value for value in values if value is not None]
            if not is_covered or len(known) < len(values):
                added[name].append(None)
            else:
                added[name].append(sum(known) if VARIABLES[name].sums is TOTAL else known[0])
    for name in added.keys() & steps.columns.keys():
        pairs = zip(steps.columns[name], added[name], strict=True)
        added[name] = [spare if own is None else own for own, spare in pairs]
    return steps.with_columns({**steps.columns, **added})


def fill_gaps(steps: Timeline, stand_in: Timeline, up_to: int) -> Timeline:
    """Complete hourly steps from a stand-in.

    The stand-in's step is used where `steps` has none, where the step lacks a main value, and from
    the instant `up_to` on.
    """
    values = (steps.conditions, steps.column("temperature"), steps.column("precipitation"))
    spare = set(stand_in.starts)
    kept = steps.only(
        [
            start not in spare or (start < up_to and None not in main)
            for start, *main in zip(steps.starts, *values, strict=True)
        ]
    )
    taken = set(kept.starts)
    both = concatenate([kept, stand_in.only([start not in taken for start in stand_in.starts])])
    order = sorted(range(len(both)), key=both.starts.__getitem__)
    return Timeline(
        [both.starts[step] for step in order],
        [both.ends[step] for step in order],
        [both.conditions[step] for step in order],
        {name: [column[step] for step in order] for name, column in both.columns.items()},
    )


def resample_hourly(steps: Timeline) -> Timeline:
    """Split long steps into hours. Each gets the step's values, and its share of the amounts."""
    lengths = [seconds // HOUR for seconds in steps.seconds]
    of_hour = [step for step, length in enumerate(lengths) for _ in range(length)]
    starts = [
        at for ends in zip(steps.starts, steps.ends, strict=True) for at in range(*ends, HOUR)
    ]
    columns = {}
    for name, column in steps.columns.items():
        if VARIABLES[name].sums is TOTAL:
            column = [each and each / length for each, length in zip(column, lengths, strict=True)]
        columns[name] = [column[step] for step in of_hour]
    conditions = [steps.conditions[step] for step in of_hour]
    return Timeline(starts, [start + HOUR for start in starts], conditions, columns)
