"""All that is worked out about an asked time: its steps, its totals, and each of its days."""

from collections.abc import Mapping
from datetime import date
from typing import NamedTuple

from tools.weather.domain import clock, totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.months import WET_DAY_MM
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import Totals

LONG_FROM_DAYS = 4
COLD_LINGERS_SECONDS = 12 * HOUR  # The ground can stay frozen this long after the air has thawed.
LATEST_SUNRISE_SECONDS = 14 * HOUR  # After midnight.

ByDay = dict[date, Totals]


class Digest(NamedTuple):
    asked: AskedTime
    steps: Timeline
    totals: Totals
    days: ByDay  # Each over the hours that were asked of it.
    recent_low: float | None  # The lowest temperature shortly before it begins.

    @property
    def span(self) -> Stretch:
        """What the totals cover. A six-hour step at either end is counted whole."""
        start, end = self.asked.span
        if self.steps.ends[0] - self.steps.starts[0] > HOUR:
            start = min(start, self.steps.starts[0])
        if self.steps.ends[-1] - self.steps.starts[-1] > HOUR:
            end = max(end, self.steps.ends[-1])
        return Stretch(start, end)

    @property
    def is_long(self) -> bool:
        return len(self.days) >= LONG_FROM_DAYS

    @property
    def wet_days(self) -> int:
        amounts = (day.figures.get("precipitation", 0) for day in self.days.values())
        return sum(round(amount, 2) >= WET_DAY_MM for amount in amounts)


def needed(timeline: Timeline, asked: AskedTime) -> Timeline:
    """Unpacks the steps of the asked time, of the whole days that it falls on, and around it."""
    first, last = (clock.whole_day(asked.days[end], asked.zone) for end in (0, -1))
    start, end = asked.span
    until_sunrise = LATEST_SUNRISE_SECONDS if asked.is_overnight else 0
    return timeline.overlapping(
        Stretch(min(first.start, start - COLD_LINGERS_SECONDS), max(last.end + until_sunrise, end))
    )


def whole_days(timeline: Timeline, asked: AskedTime) -> ByDay:
    return {day: totals.over(timeline, clock.whole_day(day, asked.zone)) for day in asked.days}


def steps_of(timeline: Timeline, asked: AskedTime) -> Timeline:
    return timeline.within(asked.stretches, with_long_steps=asked.takes_long_steps)


def digest(
    timeline: Timeline, asked: AskedTime, summed_days: Mapping[date, Totals] | None = None
) -> Digest:
    """`summed_days` spares summing a whole day twice."""
    days = {}
    for day, stretch in zip(asked.days, asked.stretches, strict=True):
        if summed_days and stretch == clock.whole_day(day, asked.zone):
            days[day] = summed_days[day]
        else:
            days[day] = totals.over(timeline, stretch, with_long_steps=asked.takes_long_steps)
    steps = steps_of(timeline, asked)
    if len(days) == 1:
        summed = days[asked.days[0]]
    else:
        summed = totals.sum_up(steps, incomplete=any(day.incomplete for day in days.values()))
    start = asked.span.start
    recent_low = timeline.lowest("temperature", Stretch(start - COLD_LINGERS_SECONDS, start))
    return Digest(asked, steps, summed, days, recent_low)


def wet_spells(steps: Timeline) -> list[Stretch]:
    """Each unbroken run of steps in which something falls."""
    spells: list[Stretch] = []
    for start, end, amount in zip(
        steps.starts, steps.ends, steps.column("precipitation"), strict=True
    ):
        if amount:
            continues = spells and spells[-1].end == start
            spells.append(Stretch(spells.pop().start if continues else start, end))
    return spells
