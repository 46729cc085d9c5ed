"""The lists of forecast sources and of warning sources.

To add a source, make a folder beside this file with a client and a simulator, and add one line
here. tests/weather/example_source is a short example. A source of warnings is of one of two kinds:

- One that answers for a place. Its `fetch` takes a Location and returns the Alerts there. If that
  needs a document that many places share, such as a country's list by town code or a tile of
  outlines, the source declares a Dataset for it and reads it with `Dataset.refresh`, which fetches
  only what is not fresh.
- One that has `feeds`. Its `fetch` takes a Country and returns a Feed of all its warnings, each
  with its area. `datasets.feeds` fetches that in the background and keeps it fresh while it is
  asked about, and the Feed finds the warnings of a place with no further fetch.

Give the Service `watched_once_used`, so that no health check calls it before someone has asked
about its area. Add its URL's setting to those that tests/settings.py points at loopback.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Protocol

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
    "tools.weather.sources.cap.client.WARNING_SOURCE",  # First, so an operator's own feed wins.
    "tools.weather.sources.meteoalarm.client.WARNING_SOURCE",
    "tools.weather.sources.met_norway.client.WARNING_SOURCE",
    "tools.weather.sources.eccc.client.WARNING_SOURCE",
    "tools.weather.sources.jma.client.WARNING_SOURCE",
    "tools.weather.sources.nws.client.WARNING_SOURCE",
]


class LocalLanguage(NamedTuple):
    """A language in which a service gives its warnings only by a request of its own."""

    name: str  # In English. It is part of the name of the dataset that caches those warnings.
    tags: Collection[str]  # The language tags that select it.
    fetch: Callable[[Wanted[Location, Alerts]], Alerts]


class Country(Protocol):
    """What a feed is for. A source's own class may hold more, such as the feed's URL."""

    @property
    def id(self) -> str:
        """Its ISO code."""

    @property
    def label(self) -> str: ...


class Feeds(NamedTuple):
    """The countries for which a source gives one feed each. Its Service `has_many_parts`."""

    countries: Callable[[], Mapping[str, Country]]  # By ISO code.
    country_of: Callable[[Location], Country | None]  # The one whose feed covers a place.
    seconds: float  # How long one fetch may take.


@dataclass(frozen=True, kw_only=True)
class WarningSource:
    """All that a source of official warnings declares."""

    provider: str  # Its name in answers and in the history.
    credit: str  # The attribution that its licence requires.
    service: Service
    covers: Callable[[Location], bool]
    # What it covers, in the words of the answer for a place that no source covers. A source with
    # `feeds` may leave it out, and its countries are then listed.
    territory: str = ""
    # For a place that no source covers: a sentence on how this one could, or "".
    how_to_cover: Callable[[Location], str] = lambda place: ""
    # Returns the Alerts at `wanted.subject`, which is a Location. If `wanted.variant` is set, it is
    # the ISO code of an area from the next two fields, and all that area's warnings are wanted.
    fetch: Callable[[Wanted[Any, Any]], Any]
    countries: Collection[str] = ()  # The countries for which it can list all warnings.
    # The same for a state or territory. Only `get_alerts` asks for those, and no forecast does.
    has_state: Callable[[str], bool] = lambda code: False
    local_language: LocalLanguage | None = None
    # With this, `wanted.subject` is a Country, and `fetch` returns its Feed.
    feeds: Feeds | None = None

    def territories(self) -> list[str]:
        if self.territory:
            return [self.territory]
        return sorted(each.label for each in self.feeds.countries().values()) if self.feeds else []

    def as_source(self) -> Source[Any, Any]:
        """This source in the form that a Dataset takes."""
        source = Source(self.provider, self.credit, self.fetch, covers=self.covers)
        if feeds := self.feeds:
            return replace(source, covers=lambda country: country.id in feeds.countries())
        return source


def service_for(country: Country, service: Service) -> Service:
    """The service with a circuit breaker for one country, whose feed can fail alone."""
    return replace(service, part=f"/{country.id}")


def forecast_sources() -> list[Source[Location, Forecast]]:
    return [import_string(path) for path in FORECAST_SOURCES]


@cache
def warning_sources() -> list[WarningSource]:
    return [import_string(path) for path in WARNING_SOURCES]


def warning_source_for(place: Location) -> WarningSource | None:
    """The first source that covers a place, unless an earlier one has taken its country's feed.

    An operator's feed for Germany replaces all of MeteoAlarm's, which has the open sea too.
    """
    earlier: list[Feeds] = []
    for source in warning_sources():
        if source.covers(place):
            country = source.feeds and source.feeds.country_of(place)
            if not (country and any(country.id in each.countries() for each in earlier)):
                return source
        earlier += [source.feeds] if source.feeds else []
    return None
