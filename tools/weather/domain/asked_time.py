"""The part of a forecast that `start`, `days` and `time_of_day` ask about."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from tools.weather.answers import wording
from tools.weather.domain import clock, dates, totals
from tools.weather.domain.clock import Hours, Stretch
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Period
from tools.weather.sources.open_meteo.forecast import DAYS
from weathermcp.protocol import ToolError, Unavailable

DEFAULT_DAYS = 3


@dataclass(frozen=True)
class AskedTime:
    days: list[date]
    hours: Hours | None
    windows: list[Stretch]  # One for each day.
    caveat: str

    @classmethod
    def asked(
        cls, place: Location, start: str | None, days: int | None, time_of_day: str | None
    ) -> Self:
        now = clock.local(time.time(), place.zone)
        today = now.date()
        last_possible = today + timedelta(days=DAYS - 1)
        asked = dates.parse(start or "today", today)
        hours = clock.parse_hours(time_of_day) if time_of_day else None
        if asked.is_tonight:
            hours = clock.NIGHT if hours in (None, clock.ALL_DAY) else hours
            if hours and hours.first < 12:  # Tonight at 2 is on tomorrow's date.
                asked = asked._replace(first=today + timedelta(days=1))
        if asked.first < today:
            raise ToolError(
                f"That is in the past there (today is {today}). Use get_weather_history."
            )
        if asked.first > last_possible:
            raise ToolError(
                f"The forecast ends on {last_possible}. Use get_climate for what is typical later."
            )
        length = asked.own_length or days or (1 if start else DEFAULT_DAYS)
        last = asked.first + timedelta(days=length - 1)
        covered = dates.between(asked.first, min(last, last_possible))
        windows = [clock.window(day, hours or clock.ALL_DAY, place.zone) for day in covered]
        if all(window.start >= window.end for window in windows):
            raise ToolError("That hour does not exist there: the clocks go forward over it.")
        caveat = ""
        if last > last_possible:
            caveat = "The forecast ends there; get_climate covers later dates."
        elif windows[-1].end <= now.timestamp():
            caveat = "That time has already passed there."
        elif asked.is_tonight and now.hour < clock.NIGHT.end % 24:
            caveat = "That is the coming night. For the rest of this one, use get_weather."
        return cls(covered, hours, windows, caveat)

    def periods_in(self, window: Stretch, periods: Sequence[Period]) -> list[Period]:
        is_whole_day = self.hours in (None, clock.ALL_DAY)
        return (totals.belonging if is_whole_day else totals.covering)(periods, window)

    def select(self, periods: Sequence[Period]) -> list[Period]:
        found = [period for window in self.windows for period in self.periods_in(window, periods)]
        if not found:
            raise Unavailable(
                "The forecast at hand does not cover that time, as the main source is unavailable "
                "or has no data for it. Ask for another time, or try again in a few minutes."
            )
        return list(dict.fromkeys(found))

    def sum_up(self, periods: Sequence[Period]) -> totals.Totals:
        incomplete = any(totals.is_incomplete(periods, window) for window in self.windows)
        return totals.sum_up(self.select(periods), incomplete=incomplete)

    def __str__(self) -> str:
        text = wording.days(self.days[0], self.days[-1])
        return text if self.hours in (None, clock.ALL_DAY) else f"{text}, {self.hours}"
