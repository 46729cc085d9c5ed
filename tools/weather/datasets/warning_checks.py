"""Gets a place's warnings: in full for `get_alerts`, or with a short wait beside a forecast."""

from typing import Any, Literal, NamedTuple

from tools.weather.datasets import catalogue, feeds
from tools.weather.domain.alerts import Alerts, closest_language
from tools.weather.domain.location import Location
from tools.weather.places.resolution import Resolved
from tools.weather.places.results import NamedArea
from tools.weather.sources.registry import WarningSource, warning_source_for
from weathermcp.family import Call, switch_setting
from weathermcp.family.datasets import BackgroundFetch, Dataset, Served

FORECAST_WARNINGS = switch_setting("FORECAST_WARNINGS", default=True)

WAIT_SECONDS = 0.8  # With the rest of a call's work, the wait for warnings stays under a second.


class WarningCheck(NamedTuple):
    """What is known of a place's warnings, and the fetch of them if one is still running."""

    coverage: Literal["covered", "not_covered", "off"]
    language: str | None = None
    served: Served[Any] | None = None  # None for as long as the warnings are not known.
    fetch: BackgroundFetch[Served[Any]] | None = None
    area_code: str = ""  # The area that the service was asked about. It is empty for a point.

    def finished(self) -> "WarningCheck":
        """Wait briefly for the fetch. Call it after getting the forecast, so the two overlap."""
        if self.fetch is None:
            return self
        return self._replace(served=self.fetch.result_within(WAIT_SECONDS), fetch=None)

    @property
    def is_missing(self) -> bool:
        return self.coverage == "covered" and self.served is None

    @property
    def version(self) -> float | None:
        """A value that changes whenever the warnings may have, for the response cache."""
        return self.served.encoded.fetched_at if self.served else None


_OFF, _NOT_COVERED = WarningCheck("off"), WarningCheck("not_covered")


def in_full(resolved: Resolved, language: str | None, call: Call) -> WarningCheck:
    """Wait for the warnings, for a caller who asked for them. Raises Unavailable."""
    if (source := warning_source_for(resolved.place)) is None:
        return _NOT_COVERED
    code = _area_code_for(source, resolved.area, with_states=True)
    served = _get(source, resolved.place, language, code, call)
    return WarningCheck("covered", language, served, area_code=code)


def begin(resolved: Resolved, language: str | None) -> WarningCheck:
    """Start to get the warnings that go beside a forecast. This neither fails nor waits.

    A place that stands for a country or a region gets that area's. A whole US state's warnings are
    too many for a forecast, so only the place's own are asked for there.
    """
    if not FORECAST_WARNINGS.value:
        return _OFF
    if (source := warning_source_for(resolved.place)) is None:
        return _NOT_COVERED
    code = _area_code_for(source, resolved.area, with_states=False)
    served, fetch = _peek_or_prefetch(source, resolved.place, language, code)
    return WarningCheck("covered", language, served, fetch, code)


def _area_code_for(source: WarningSource, area: NamedArea | None, *, with_states: bool) -> str:
    """The area's ISO code if the source can list all of its warnings, and otherwise ""."""
    code = area.code if area else ""
    return code if code in source.countries or (with_states and source.has_state(code)) else ""


def _get(
    source: WarningSource, place: Location, language: str | None, area_code: str, call: Call
) -> Served[Any]:
    """Wait for the warnings at the place, or in the area with that code. Raises Unavailable."""
    if source.feeds and (country := source.feeds.country_of(place)):
        return feeds.get(country, source.service, call)
    return _dataset(source, language).get(place, call, area_code)


def _peek_or_prefetch(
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
