"""The lists of forecast sources and of warning sources.

To add a source, make a folder beside this file with a client and a simulator, and add one line
here. tests/weather/example_source is a short example.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from django.utils.module_loading import import_string

from tools.weather.domain.alerts import Alerts
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service

# Each is a Source[Location, Forecast]. They are tried in this order until one answers.
FORECAST_SOURCES = [
    "tools.weather.sources.open_meteo.forecast.FORECAST_SOURCE",
    "tools.weather.sources.met_norway.client.FORECAST_SOURCE",
]

# Each is a WarningSource. Only the first that covers a place is asked. There is no failover, since
# another country's service would give a false all-clear.
WARNING_SOURCES = [
    "tools.weather.sources.meteoalarm.client.WARNING_SOURCE",
    "tools.weather.sources.met_norway.client.WARNING_SOURCE",
    "tools.weather.sources.eccc.client.WARNING_SOURCE",
    "tools.weather.sources.nws.client.WARNING_SOURCE",
]


class LocalLanguage(NamedTuple):
    """A language in which a service gives its warnings only by a request of its own."""

    name: str  # In English. It is part of the name of the dataset that caches those warnings.
    tags: Collection[str]  # The language tags that select it.
    fetch: Callable[[Wanted[Location, Alerts]], Alerts]


@dataclass(frozen=True, kw_only=True)
class WarningSource:
    """All that a source of official warnings declares."""

    provider: str  # Its name in answers and in the history.
    credit: str  # The attribution that its licence requires.
    service: Service
    covers: Callable[[Location], bool]
    # What it covers, in the words of the answer for a place that no source covers.
    territory: str = ""
    # Returns the Alerts at `wanted.subject`, which is a Location. If `wanted.variant` is set, it is
    # the ISO code of an area from the next two fields, and all that area's warnings are wanted.
    fetch: Callable[[Wanted[Any, Any]], Any]
    countries: Collection[str] = ()  # The countries for which it can list all warnings.
    # The same for a state or territory. Only `get_alerts` asks for those, and no forecast does.
    has_state: Callable[[str], bool] = lambda code: False
    local_language: LocalLanguage | None = None
    # True for MeteoAlarm, whose `fetch` takes a Country and returns its Feed: see `datasets.feeds`.
    is_feed: bool = False

    def as_source(self) -> Source[Any, Any]:
        """This source in the form that a Dataset takes. A feed's subjects are not places."""
        source = Source(self.provider, self.credit, self.fetch)
        return source if self.is_feed else replace(source, covers=self.covers)


def forecast_sources() -> list[Source[Location, Forecast]]:
    return [import_string(path) for path in FORECAST_SOURCES]


@cache
def warning_sources() -> list[WarningSource]:
    return [import_string(path) for path in WARNING_SOURCES]


def warning_source_for(place: Location) -> WarningSource | None:
    return next((source for source in warning_sources() if source.covers(place)), None)
