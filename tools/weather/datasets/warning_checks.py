"""Looks up a place's warnings. Beside a forecast that never fails, and never waits long."""

from typing import Any, Literal, NamedTuple

from django.conf import settings

from tools.weather.datasets import alert_routes, feeds
from tools.weather.datasets.storing import AlertsDataset
from tools.weather.domain.location import Location
from tools.weather.places.findings import NamedArea
from tools.weather.places.resolution import Resolved
from tools.weather.sources.eccc import client as eccc
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.meteoalarm.countries import country_of
from tools.weather.sources.nws import client as nws
from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.datasets import cache, errands
from weathermcp.datasets.cache import Served
from weathermcp.family import Call
from weathermcp.upstream import budget

WAIT_SECONDS = 0.8  # So that with the rest of the work, a call is never held up a whole second.

_SERVICES = {
    met_norway.PROVIDER: met_norway.SERVICE,
    eccc.ALERTS_SOURCE.provider: eccc.SERVICE,
    nws.ALERTS_SOURCE.provider: nws.SERVICE,
}


class WarningCheck(NamedTuple):
    coverage: Literal["covered", "not_covered", "off"]
    language: str | None = None
    served: Served[Any] | None = None  # None for as long as the warnings are not known.
    errand: errands.Errand[Served[Any]] | None = None
    area_code: str = ""  # Of the area that the service was asked about, if not about a point.

    def finished(self) -> "WarningCheck":
        """Call it once the forecast is there, so that the two are fetched side by side."""
        if self.errand is None:
            return self
        return self._replace(served=self.errand.result_within(WAIT_SECONDS), errand=None)

    @property
    def version(self) -> float | None:
        return self.served.encoded.fetched_at if self.served else None


_OFF, _NOT_COVERED = WarningCheck("off"), WarningCheck("not_covered")


def in_full(resolved: Resolved, language: str | None, call: Call) -> WarningCheck:
    """For a caller who asked for the warnings: it waits for them, and raises Unavailable."""
    code = alert_routes.area_code_for(resolved.area)
    served = alert_routes.get(resolved.place, language, call, code)
    return WarningCheck("covered", language, served, area_code=code) if served else _NOT_COVERED


def begin(
    place: Location, language: str | None, call: Call, area: NamedArea | None = None
) -> WarningCheck:
    """`area` is what the place stands for. A US state's warnings are too many for a forecast."""
    code = alert_routes.area_code_for(area, with_states=False)
    served: Served[Any] | None
    order: errands.Order[Any] | None
    if not settings.FORECAST_WARNINGS:
        return _OFF
    if country := country_of(place):
        served = feeds.in_hand(country)
        order = None if served else feeds.order(country)
    elif dataset := alert_routes.dataset_by_point(place, language):
        served = cache.in_hand(dataset, place, code)
        order = None if served else _order(dataset, place, code, call)
    else:
        return _NOT_COVERED
    errand = order and errands.start_if_welcome(order)
    return WarningCheck("covered", language, served, errand, code)


def _order(
    dataset: AlertsDataset, place: Location, code: str, call: Call
) -> errands.Order[Served[Any]]:
    (source,) = dataset.sources_for(place)
    return errands.Order(
        name=dataset.lease_name(place, code),
        group=source.provider,
        service=_SERVICES[source.provider],
        seconds=WORK_SECONDS,
        # With a Call of its own, as the record's cache result is about the forecast.
        work=lambda: cache.get(dataset, place, Call(call.caller), code, priority=budget.OPTIONAL),
        stored=lambda: cache.stored(dataset, place, code),
    )
