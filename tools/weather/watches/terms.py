"""What a watch watches, and what it remembers. Both are stored, so a new field needs a default."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel

from tools.weather.answers import limits, wording
from tools.weather.answers.places import Site
from tools.weather.domain import clock
from tools.weather.domain.alerts import Alert, Level
from tools.weather.domain.clock import HOUR, Hours, Interval
from tools.weather.domain.dates import DateRange
from tools.weather.domain.episodes import Episode, ToldWarning
from tools.weather.domain.limits import Criteria, Limit
from tools.weather.domain.location import Location
from tools.weather.domain.units import SYSTEMS, system_of
from tools.weather.places.resolution import Resolved

MAX_NAMES_SAID = 5
_A_DAY = timedelta(days=1)


class Point(BaseModel, frozen=True):
    """A site as it was when the watch was made. A later home, group or search cannot move it."""

    location: Location
    saved_as: str = ""
    elevation_m: int | None = None

    @classmethod
    def of(cls, site: Site) -> Self:
        saved_as = "" if site.home_of == "own" else site.saved_as
        return cls(location=site.place, saved_as=saved_as, elevation_m=site.height)


class Terms(BaseModel, frozen=True):
    points: list[Point]
    limits: dict[str, float]  # In metric units, by the name of the argument.
    # The units in which the limits were given. Hours are judged and told in them, so that a watch
    # and a check round alike.
    units: str
    wind_unit: str
    daylight_only: bool = False
    hours: Hours | None = None
    warning_level: Level | None = None
    lead_hours: int
    until: date | None = None
    tell_team: bool = False
    language: str | None = None

    @classmethod
    def of(cls, sites: Sequence[Site], criteria: Criteria, **more: Any) -> Self:
        system = criteria.system
        units = {limit: limit.unit(system) for limit in criteria.limits}
        return cls(
            points=list(dict.fromkeys(map(Point.of, sites))),
            limits={limit.name: unit.to_metric(limit.value) for limit, unit in units.items()},
            units="metric" if system.temperature is SYSTEMS["metric"].temperature else "imperial",
            wind_unit=system.wind_speed.symbol,
            daylight_only=criteria.daylight_only,
            language=sites[0].language,
            **more,
        )

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @cached_property
    def sites(self) -> list[Site]:
        return [
            Site(
                Resolved(each.location), each.location, (), self.language, each.saved_as
            ).at_height(each.elevation_m)
            for each in self.points
        ]

    @cached_property
    def names(self) -> list[str]:
        return limits.names_of(self.sites)

    @cached_property
    def criteria(self) -> Criteria:
        system, found = system_of(self.units, self.wind_unit), []
        for name, metric in self.limits.items():
            unit = (limit := Limit.named(name, metric)).unit(system)
            found.append(
                limit._replace(value=round(limit.value * unit.per_metric + unit.offset, 9))
            )
        return Criteria(found, system, self.daylight_only)

    def intervals(self, site: Site, within: Interval) -> list[Interval]:
        """The site's watched hours in that interval."""
        zone = site.place.zone
        # Last night's hours may still be under way.
        first = clock.local(within.start, zone).date() - _A_DAY
        last = min(clock.local(within.end, zone).date(), self.until or date.max)
        days = DateRange(first, last).days if first <= last else []
        hours = (self.hours or clock.ALL_DAY).in_full
        cut = (clock.interval_of(day, hours, zone).inside(within) for day in days)
        return [interval for interval in cut if interval.seconds]

    def ahead(self, site: Site, now: float) -> str:
        """The time that is looked at: "the next 24 hours", unless the watch ends before that."""
        if self.until and self._ends_at(site) < now + self.lead_hours * HOUR:
            return f"the time up to {wording.moment(self._ends_at(site), site.place.zone)}"
        return f"the next {wording.counted(self.lead_hours, 'hour')}"

    def _ends_at(self, site: Site) -> int:
        """When the last day is over. A night that begins on that day ends on the next date."""
        hours = self.hours if self.hours and self.hours.is_overnight else clock.ALL_DAY
        return clock.interval_of(self.until or date.max, hours.in_full, site.place.zone).end

    def is_over(self, now: float) -> bool:
        return bool(self.until) and all(self._ends_at(site) <= now for site in self.sites)

    def wants(self, alert: Alert) -> bool:
        """Whether a warning is of the watched level or worse. Not all have a colour."""
        match self.warning_level:
            case "red":
                return alert.severity == "Extreme"
            case "orange":
                return alert.is_serious
        return self.warning_level == "yellow"

    def describe(self) -> str:
        """As "Leeds and York: limits (gusts at most 50 km/h), 07:00-17:00, 24 hours ahead"."""
        parts = []
        if self.limits:
            parts.append(f"limits ({', '.join(limits.describe(self.criteria))})")
            parts += [self.hours_in_words, f"{wording.counted(self.lead_hours, 'hour')} ahead"]
        if level := self.warning_level:
            parts.append(f"{level}{'' if level == 'red' else ' or worse'} warnings")
        parts += [f"until {wording.day(self.until, with_year=True)}"] if self.until else []
        parts += ["telling the team too"] if self.tell_team else []
        return f"{some_of(self.names)}: {', '.join(filter(None, parts))}"

    @property
    def hours_in_words(self) -> str:
        return self.hours.label if self.hours and self.hours != clock.ALL_DAY else ""


class SiteState(BaseModel, frozen=True):
    episodes: list[Episode] = []
    warnings: list[ToldWarning] = []
    unchecked_since: float | None = None  # When it was last checked, if the latest look failed.
    is_told_unchecked: bool = False


def some_of(names: Sequence[str]) -> str:
    more = len(names) - MAX_NAMES_SAID
    return wording.listed([*names[:MAX_NAMES_SAID], f"{more} more"] if more > 1 else names)
