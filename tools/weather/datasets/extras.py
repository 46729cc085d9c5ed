"""Adds the data that `include` asks for to a timeline. An extra that fails is only left out."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from tools.weather.datasets import catalogue, normals
from tools.weather.datasets.codec import R
from tools.weather.domain import aggregates
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import TypicalYear, months_for_each, typical_year
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, Hourly
from tools.weather.domain.seasons import Thresholds
from tools.weather.domain.timeline import Timeline, merge_columns
from tools.weather.domain.variables import EXTRAS
from tools.weather.sources.open_meteo import forecast
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import Dataset, Served
from weathermcp.family.upstream import Priority, seconds_left

SECONDS_FOR_AN_EXTRA = 2.0  # No extra is fetched when the call has less time left than this.
# An extra waits only briefly behind other callers' slow requests to the archive.
SHORT_WAIT = Priority(share=1.0, queue_timeout=3.0)
NO_TIME_LEFT = "The call had no time left to fetch it."
# Typical weather costs as much of the quota as five forecasts, so it is added to one only if the
# question reaches this many days beyond it.
TYPICAL_FROM_DAYS_BEYOND = 3


Version = tuple[str, float]  # A forecast's place, and when it was fetched.


class Extended(NamedTuple):
    """A timeline with the extras that could be fetched, and the reasons for those that failed."""

    timeline: Timeline
    include: tuple[str, ...]
    typical_year: TypicalYear | None
    stale_age: float | None  # The age of the oldest stale extra, if any is stale.
    failures: Mapping[str, str]  # Why a thing could not be fetched, by its name in `include`.
    credits: Sequence[str]
    version: Version | None = None  # Set if the timeline is part of one stored forecast alone.
    thresholds: Thresholds | None = None  # Set if degree days are included.


class Extras:
    """Fetches the optional data of one answer, and notes what was used and what failed."""

    def __init__(self, place: Location, call: Call) -> None:
        self.place, self.call = place, call
        self.used: list[Served[Any]] = []
        self.failures: dict[str, str] = {}

    def get(
        self, dataset: Dataset[Location, R], names: Sequence[str], variant: Any = ""
    ) -> Served[R] | None:
        """Get the dataset's data, or else note that the extras in `names` are missing."""
        return self._attempt(
            lambda: dataset.get(self.place, self.call, variant, priority=SHORT_WAIT), names
        )

    def _attempt(self, get: Callable[[], Served[R]], names: Sequence[str]) -> Served[R] | None:
        reason = NO_TIME_LEFT
        if seconds_left() > SECONDS_FOR_AN_EXTRA:
            try:
                served = get()
                self.used.append(served)
            except Unavailable as error:
                # The reason goes into a summary, which tells facts and gives no orders.
                outlook = f" It may be available {error.when}." if error.when else ""
                reason = error.problem + outlook
            else:
                return served
        self.failures |= dict.fromkeys(names, reason)
        return None

    def added_to(
        self,
        timeline: Timeline,
        dataset: Dataset[Location, Hourly],
        names: Sequence[str],
        variant: Any = "",
    ) -> Timeline:
        """The timeline, with its gaps in those variables filled from the dataset."""
        served = self.get(dataset, names, variant) if names else None
        if served is None:
            return timeline
        return merge_columns(served.data.timeline, names, timeline)

    def from_the_models(
        self, timeline: Timeline, dataset: Dataset[Location, Hourly], names: Sequence[str]
    ) -> Timeline:
        """Add the variables from the place's default weather models, and fill gaps from others."""
        timeline = self.added_to(timeline, dataset, names)
        for model in forecast.OTHER_MODELS:
            lacking = [
                name
                for name in forecast.IN_SOME_MODELS
                if name in names and name not in self.failures and None in timeline.column(name)
            ]
            timeline = self.added_to(timeline, catalogue.OTHER_MODELS, lacking, model)
        return timeline

    def extended(
        self, timeline: Timeline, include: tuple[str, ...], typical_of: Sequence[date]
    ) -> Extended:
        """Gather the result, with the typical months that the dates in `typical_of` need."""
        year: TypicalYear = {}
        if months := months_for_each(typical_of):
            climate = self._attempt(
                lambda: normals.get(self.place, self.call, months, SHORT_WAIT), ["normal"]
            )
            year = typical_year(climate.data.months) if climate else {}
        return Extended(
            timeline,
            include,
            year if months and year.keys() >= months else None,
            max((served.age for served in self.used if served.is_stale), default=None),
            self.failures,
            [served.dataset.credit_of(served.encoded.provider) for served in self.used],
        )


def for_forecast(
    served: Served[Forecast],
    place: Location,
    asked: AskedTime,
    include: tuple[str, ...],
    call: Call,
) -> Extended:
    """A forecast with the extras in `include`. If there are none, its timeline is still packed."""
    timeline = without_extras(served.data.timeline, but=include)
    if not (include or asked.beyond):
        return Extended(timeline, (), None, None, {}, (), version_of(served, place))
    timeline, extras = aggregates.relevant_steps(timeline, asked), Extras(place, call)
    if names := [name for name in include if name in EXTRAS and name not in timeline.columns]:
        timeline = extras.from_the_models(timeline, catalogue.FORECAST_EXTRAS, names)
    if "confidence" in include and (spread := extras.get(catalogue.SPREAD, ["confidence"])):
        timeline = merge_columns(spread.data.timeline, ["temperature_spread"], timeline)
    typical_of = asked.days_beyond if len(asked.days_beyond) >= TYPICAL_FROM_DAYS_BEYOND else []
    if "normal" in include:
        typical_of = [*asked.days, *asked.days_beyond]
    return extras.extended(timeline, include, typical_of)


def version_of(served: Served[Forecast], place: Location) -> Version:
    return place.id, served.encoded.fetched_at


def without_extras(timeline: Timeline, but: Sequence[str] = ()) -> Timeline:
    """Drop the extras that were not asked for. The fallback's forecast always holds some."""
    columns = timeline.columns
    if unwanted := (columns.keys() & EXTRAS).difference(but):
        return timeline.with_columns({n: columns[n] for n in columns if n not in unwanted})
    return timeline
