"""Gets a place's warnings: in full for `get_alerts`, or with a short wait beside a forecast."""

from typing import Any, Literal, NamedTuple

from django.conf import settings

from tools.weather.datasets import alert_routes, feeds
from tools.weather.domain.location import Location
from tools.weather.places.resolution import Resolved
from tools.weather.places.results import NamedArea
from tools.weather.sources.eccc import client as eccc
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.meteoalarm.countries import country_of
from tools.weather.sources.nws import client as nws
from weathermcp.family import Call
from weathermcp.family.datasets import BackgroundFetch, Served

WAIT_SECONDS = 0.8  # With the rest of a call's work, the wait for warnings stays under a second.

_SERVICES = {
    met_norway.PROVIDER: met_norway.SERVICE,
    eccc.ALERTS_SOURCE.provider: eccc.SERVICE,
    nws.ALERTS_SOURCE.provider: nws.SERVICE,
}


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
    def version(self) -> float | None:
        """A value that changes whenever the warnings may have, for the response cache."""
        return self.served.encoded.fetched_at if self.served else None


_OFF, _NOT_COVERED = WarningCheck("off"), WarningCheck("not_covered")


def in_full(resolved: Resolved, language: str | None, call: Call) -> WarningCheck:
    """Wait for the warnings, for a caller who asked for them. Raises Unavailable."""
    code = alert_routes.area_code_for(resolved.area)
    served = alert_routes.get(resolved.place, language, call, code)
    return WarningCheck("covered", language, served, area_code=code) if served else _NOT_COVERED


def begin(place: Location, language: str | None, area: NamedArea | None = None) -> WarningCheck:
    """Start to get the warnings that go beside a forecast. This neither fails nor waits.

    `area` is the country or region that the place stands for. A whole US state's warnings are too
    many for a forecast, so only the place's own are asked for there.
    """
    if not settings.FORECAST_WARNINGS:
        return _OFF
    code = alert_routes.area_code_for(area, with_states=False)
    served: Served[Any] | None
    fetch: BackgroundFetch[Any] | None
    if country := country_of(place):
        served = feeds.peek(country)
        fetch = None if served else feeds.prefetch(country)
    elif dataset := alert_routes.dataset_by_point(place, language):
        served, fetch = dataset.peek(place, code), None
        if served is None:
            (source,) = dataset.sources_for(place)
            fetch = dataset.prefetch(place, _SERVICES[source.provider], code)
    else:
        return _NOT_COVERED
    return WarningCheck("covered", language, served, fetch, code)
