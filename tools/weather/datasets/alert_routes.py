"""Gets a place's warnings from its source, through the dataset that caches that source."""

from typing import Any

from tools.weather.datasets import catalogue, feeds
from tools.weather.domain.alerts import Alerts, closest_language
from tools.weather.domain.location import Location
from tools.weather.places.results import NamedArea
from tools.weather.sources.registry import WarningSource
from weathermcp.family import Call
from weathermcp.family.datasets import BackgroundFetch, Dataset, Served


def area_code_for(source: WarningSource, area: NamedArea | None, *, with_states: bool) -> str:
    """The area's ISO code if the source can list all of its warnings, and otherwise ""."""
    code = area.code if area else ""
    return code if code in source.countries or (with_states and source.has_state(code)) else ""


def get(
    source: WarningSource, place: Location, language: str | None, area_code: str, call: Call
) -> Served[Any]:
    """Wait for the warnings at the place, or in the area with that code. Raises Unavailable."""
    if source.feeds and (country := source.feeds.country_of(place)):
        return feeds.get(country, source.service, call)
    return _dataset(source, language).get(place, call, area_code)


def peek_or_prefetch(
    source: WarningSource, place: Location, language: str | None, area_code: str
) -> tuple[Served[Any] | None, BackgroundFetch[Any] | None]:
    """Without waiting, return the warnings if they are in memory, or else start to fetch them."""
    served: Served[Any] | None
    if source.feeds and (country := source.feeds.country_of(place)):
        served = feeds.peek(country, source.service)
        return served, None if served else feeds.prefetch(country, source.service)
    dataset = _dataset(source, language)
    served = dataset.peek(place, area_code)
    return served, None if served else dataset.prefetch(place, source.service, area_code)


def _dataset(source: WarningSource, language: str | None) -> Dataset[Location, Alerts]:
    local = source.local_language
    if local and language and closest_language(language, local.tags):
        return catalogue.LOCAL_LANGUAGE_ALERTS[source.provider]
    return catalogue.ALERTS
