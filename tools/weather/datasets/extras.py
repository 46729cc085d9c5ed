"""Adds what `include` asks for to a timeline. What cannot be had is left out, and fails nothing."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from tools.weather.datasets import catalogue
from tools.weather.datasets.storing import R, WeatherDataset
from tools.weather.domain import aggregates
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import TypicalYear, typical_year
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly
from tools.weather.domain.timeline import Timeline, merge_columns
from tools.weather.domain.variables import EXTRAS
from tools.weather.sources.open_meteo import forecast
from weathermcp.datasets import cache
from weathermcp.datasets.cache import Served
from weathermcp.family import Call, Unavailable
from weathermcp.family.upstream import Priority, seconds_left

CLIMATE_YEARS = 10
SECONDS_FOR_AN_EXTRA = 2.0  # With less of the call's time left, none is asked for.
# An answer does not wait out other callers' slow histories for an extra.
IMPATIENT = Priority(share=1.0, patience=3.0)
NO_TIME_LEFT = "The call had no time left to fetch it. Try again now."
# Typical weather weighs as much as thirty forecasts, so a day or two past the end do not fetch it.
TYPICAL_FROM_DAYS_BEYOND = 3


class Extended(NamedTuple):
    """A timeline with all that was asked for beside it, as far as it could be had."""

    timeline: Timeline
    include: tuple[str, ...]
    typical_year: TypicalYear | None
    stale_age: float | None  # Of the oldest extra, if that is stale.
    failures: Mapping[str, str]  # Why a thing could not be fetched, by its name in `include`.
    credits: Sequence[str]


class Extras:
    """Fetches what one answer can do without, and notes what it used and what failed."""

    def __init__(self, place: Location, call: Call) -> None:
        self.place, self.call = place, call
        self.used: list[Served[Any]] = []
        self.failures: dict[str, str] = {}

    def get(
        self, dataset: WeatherDataset[R], names: Sequence[str], variant: Any = ""
    ) -> Served[R] | None:
        """`names` are the things that will be missing if this fails."""
        reason = NO_TIME_LEFT
        if seconds_left() > SECONDS_FOR_AN_EXTRA:
            try:
                served = cache.get(dataset, self.place, self.call, variant, priority=IMPATIENT)
                self.used.append(served)
            except Unavailable as error:
                reason = str(error)
            else:
                return served
        self.failures |= dict.fromkeys(names, reason)
        return None

    def added_to(
        self,
        timeline: Timeline,
        dataset: WeatherDataset[Hourly],
        names: Sequence[str],
        variant: Any = "",
    ) -> Timeline:
        """The timeline, with its gaps in those variables filled from the dataset."""
        served = self.get(dataset, names, variant) if names else None
        if served is None:
            return timeline
        return merge_columns(served.data.timeline, names, timeline)

    def from_the_models(
        self, timeline: Timeline, dataset: WeatherDataset[Hourly], names: Sequence[str]
    ) -> Timeline:
        """From the place's default models, and what they lack from the other models in turn."""
        timeline = self.added_to(timeline, dataset, names)
        for model in forecast.OTHER_MODELS:
            lacking = [
                name
                for name in forecast.IN_SOME_MODELS
                if name in names and name not in self.failures and None in timeline.column(name)
            ]
            timeline = self.added_to(timeline, catalogue.OTHER_MODELS, lacking, model)
        return timeline

    def extended(self, timeline: Timeline, include: tuple[str, ...], *, typical: bool) -> Extended:
        """With `typical`, the place's typical year is fetched too."""
        climate = self.get(catalogue.CLIMATE, ["normal"], climate_years()) if typical else None
        year = typical_year(climate.data.months) if climate else {}
        return Extended(
            timeline,
            include,
            year if len(year) == 12 else None,
            max((served.age for served in self.used if served.is_stale), default=None),
            self.failures,
            [served.dataset.credit_of(served.encoded.provider) for served in self.used],
        )


def for_forecast(
    timeline: Timeline, place: Location, asked: AskedTime, include: tuple[str, ...], call: Call
) -> Extended:
    # The fallback's forecast holds some extras already.
    held = timeline.columns.keys() & EXTRAS
    if unwanted := held - set(include):
        columns = timeline.columns
        timeline = timeline.with_columns({n: columns[n] for n in columns if n not in unwanted})
    timeline, extras = aggregates.relevant_steps(timeline, asked), Extras(place, call)
    if names := [name for name in include if name in EXTRAS and name not in held]:
        timeline = extras.from_the_models(timeline, catalogue.FORECAST_EXTRAS, names)
    if "confidence" in include and (spread := extras.get(catalogue.SPREAD, ["confidence"])):
        timeline = merge_columns(spread.data.timeline, ["temperature_spread"], timeline)
    goes_beyond = asked.beyond and (asked.beyond.last - asked.beyond.first).days + 1
    wants_typical = "normal" in include or (goes_beyond or 0) >= TYPICAL_FROM_DAYS_BEYOND
    return extras.extended(timeline, include, typical=wants_typical)


def climate_years() -> DateRange:
    """The last ten full years, from which all that is typical or normal comes."""
    last_year = datetime.now(UTC).year - 1
    return DateRange(date(last_year - CLIMATE_YEARS + 1, 1, 1), date(last_year, 12, 31))
