"""Phrases that the summaries of several tools share: days and times, ranges and amounts."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from tools.weather.answers import wording
from tools.weather.answers.rows import SunTimes
from tools.weather.domain import clock, story
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System, Unit

MAX_RUNS_OF_WEEKDAYS, MAX_DATES = 4, 2  # More are counted, and not named.

INCOMPLETE = "some hours are missing, so this is incomplete"
# Qualifies a claim that something does not happen, which a missing hour could make false.
AS_FAR_AS_KNOWN = "as far as is known"


class Calendar(NamedTuple):
    """Names times and days as briefly as a summary can, once it has given the asked dates."""

    zone: ZoneInfo
    days: Sequence[date]
    is_overnight: bool = False
    opening: int | None = None  # A time on the same date as this instant needs no weekday.
    has_gaps: bool = False  # A count of days is then only a lower limit.

    @classmethod
    def of(cls, aggregate: Aggregate) -> Self:
        asked = aggregate.asked
        opening = aggregate.steps.starts[0] if story.is_within_a_day(aggregate) else None
        return cls(asked.zone, asked.days, asked.is_overnight, opening, aggregate.totals.incomplete)

    @classmethod
    def for_asked(cls, asked: AskedTime) -> Self:
        opening = asked.span.start if len(asked.days) == 1 else None
        return cls(asked.zone, asked.days, asked.is_overnight, opening)

    def time(self, instant: int, after: int | None = None) -> str:
        """Say "Sunday 16:00", or "16:00" on the date of `after`, the time that was said last."""
        label = clock.hour_label(instant, self.zone)
        if after == instant - HOUR and label[:16] == clock.hour_label(after, self.zone)[:16]:
            return "the clock change"  # And not "from 01:00 to 01:00".
        if after := after or self.opening:
            said_date = clock.hour_label(after, self.zone)[:10]
            if label[:10] == said_date:
                return label[11:16]
            if (
                label[11:16] == "00:00"
                and clock.hour_label(instant - HOUR, self.zone)[:10] == said_date
            ):
                return "midnight"
        return f"{self.day(date.fromisoformat(label[:10]))} {label[11:16]}"

    def at(self, instant: int) -> str:
        """Say "at 16:00 on Sunday", or "at 16:00"."""
        day, _, time = self.time(instant).rpartition(" ")
        return f"at {time} on {day}" if day else f"at {time}"

    def day(self, when: date) -> str:
        """The weekday, with its date if the asked days have that weekday twice."""
        first, last = self.days[0], self.days[-1]
        if max((when - first).days, (last - when).days) < 7:
            return wording.weekday(when)
        return self._date(when)

    def _date(self, when: date) -> str:
        return wording.day(when, with_year=len(self.days) > 300)

    def _needs_dates(self, days: Sequence[date]) -> bool:
        return len(self.days) > 7 and not all(self.day(day).isalpha() for day in days)

    def can_name(self, days: Sequence[date]) -> bool:
        """Whether the days are few enough to be named, and not just counted."""
        runs = wording.runs_of_days(days)
        if self._needs_dates(days):
            return sum(map(len, runs)) <= MAX_DATES
        return len(runs) <= MAX_RUNS_OF_WEEKDAYS

    def on(self, days: Sequence[date], *, as_nights: bool = True) -> str:
        """Say "on Monday and Friday", "from Monday to Thursday" or "on 9 of 30 days"."""
        noun = "night" if self.is_overnight else "day"
        if len(days) == len(self.days) > 1:
            return f"on both {noun}s" if len(days) == 2 else f"every {noun}"
        if not self.can_name(days):
            return f"on {'at least ' * self.has_gaps}{len(days)} of {len(self.days)} {noun}s"
        runs, has_dates = wording.runs_of_days(days), self._needs_dates(days)
        names = [" to ".join(map(self._date if has_dates else self.day, run)) for run in runs]
        has_range = len(runs) < len(days)
        if self.is_overnight and as_nights:
            listed, nights = wording.listed(names), "nights" if days[1:] else "night"
            return (
                f"on the {nights} of {listed}"
                if has_dates or has_range
                else f"on {listed} {nights}"
            )
        if not has_range:
            return f"on {wording.listed(names)}"
        return wording.listed([f"{'from' if ' to ' in name else 'on'} {name}" for name in names])


def value_range(unit: Unit, low: float, high: float) -> str:
    if unit.spoken(low) == unit.spoken(high):
        return unit.say(low)
    return f"{unit.spoken(low)} to {unit.say(high)}"


def amount_of(amount: float, unit: Unit, what: str) -> str:
    if not amount:
        return f"no {what}"
    return f"{unit.say(amount)} of {what}" if unit(amount) else f"a trace of {what}"


def say_figure(figure: str, value: float, system: System) -> str:
    """As "9 mm" or "3°C". Precipitation that would round to nothing is "a trace"."""
    unit = system.unit_of(figure)
    if figure == "temperature_mean":  # Means differ so little that their decimal matters.
        return unit.write(value)
    return "a trace" if figure == "precipitation" and value and not unit(value) else unit.say(value)


def warmer_or_colder(difference: float, system: System) -> str:
    """As "3°C colder than". It is empty if the difference rounds to nothing."""
    unit = system.temperature_difference
    if not unit.spoken(difference):
        return ""
    return f"{unit.say(abs(difference))} {'warmer' if difference > 0 else 'colder'} than"


def what_fell(steps: Timeline, zone: ZoneInfo, system: System) -> str:
    """As "6 mm of rain, until 09:00", for hours that have passed. It is empty if they were dry."""
    if not (spells := story.wet_spells(steps)):
        return ""
    figures = {
        name: sum(filter(None, steps.column(name))) for name in ("precipitation", "snowfall")
    }
    kinds = story.falling(steps).kinds
    if story.measure_of(Totals(figures, None, incomplete=False), kinds) == "snowfall":
        amount = amount_of(figures["snowfall"], system.snowfall, "snow")
    else:
        what = "precipitation" if figures["snowfall"] or {"snow", "sleet"} & {*kinds} else "rain"
        if story.ICY.issuperset(kinds):
            what = f"freezing {story.plain_kind(kinds)}"
        elif not story.ICY.isdisjoint(story.hazards(steps)):
            what += " (freezing at times)"
        amount = amount_of(figures["precipitation"], system.precipitation, what)
    return f"{amount}, until {wording.time(spells[-1].span.end, zone).replace('00:00', 'midnight')}"


def daylight(day: SunTimes) -> str:
    if day.get("daylight") == "polar_night":
        return "Polar night: the sun does not rise, so there is no sunset."
    if day.get("daylight") == "midnight_sun":
        return "Midnight sun: the sun does not set."
    events = {"sunrise": day.get("sunrise"), "sunset": day.get("sunset")}
    parts = (f"{name} {wording.time_in(at)}" for name, at in events.items() if at)
    return f"{', '.join(parts).capitalize()}."


def long_steps(steps: Timeline) -> str:
    if not steps.has_long_steps:
        return ""
    return "Some of this comes in six-hour periods, so its times and amounts are for whole periods."
