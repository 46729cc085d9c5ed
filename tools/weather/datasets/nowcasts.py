"""Gets a place's nowcast beside its forecast, within the same short wait as its warnings."""

import time
from typing import Any, Literal, NamedTuple

from tools.weather.datasets import warning_checks
from tools.weather.datasets.catalogue import NOWCAST
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, Nowcast
from tools.weather.sources.met_norway import nowcast as radar
from tools.weather.sources.open_meteo import forecast as open_meteo
from weathermcp.family.datasets import BackgroundFetch, Served
from weathermcp.family.upstream import failing_parts, health_check

Kind = Literal["radar", "model"]


class NowcastCheck(NamedTuple):
    """The kind of nowcast that a place has, and the nowcast or the fetch of it."""

    kind: Kind
    began: float = 0  # On the monotonic clock.
    served: Served[Any] | None = None  # A Nowcast, or a Forecast that came with one.
    fetch: BackgroundFetch[Served[Any]] | None = None

    def finished(self, place: Location, forecast: Served[Forecast]) -> "NowcastCheck":
        """Wait briefly for the nowcast. Call it after getting the forecast, so the two overlap.

        A caller's fetch of a forecast brings the model's nowcast with it, for an eighth of the cost
        of another request. So the model is asked only here, beside an older forecast.
        """
        served, fetch, wait = self.served, self.fetch, warning_checks.WAIT_SECONDS
        if self.kind == "model" and not served:
            if _is_fresh(forecast) and forecast.data.nowcast:
                served = forecast
            elif not (forecast.is_stale or forecast.dataset.is_from_a_fallback(forecast.encoded)):
                fetch = NOWCAST.prefetch(place, open_meteo.NOWCAST_SERVICE)
                wait -= time.monotonic() - self.began
        if fetch:
            served = fetch.result_within(wait)
        # A source's Expires header can keep a copy for longer than we may use it.
        return NowcastCheck(self.kind, served=served if served and _is_fresh(served) else None)

    @property
    def nowcast(self) -> Nowcast | None:
        data = self.served.data if self.served else None
        return data.nowcast if isinstance(data, Forecast) else data

    @property
    def version(self) -> float | None:
        """A value that changes whenever the nowcast may have, for the response cache."""
        return self.served.encoded.fetched_at if self.served else None


def begin(place: Location) -> NowcastCheck | None:
    """Start to get the nowcast, or give None where there is none. This neither fails nor waits."""
    if radar.SOURCE.covers(place):
        served = NOWCAST.peek(place)
        fetch = None if served else NOWCAST.prefetch(place, radar.SERVICE)
        return NowcastCheck("radar", served=served, fetch=fetch)
    if open_meteo.NOWCAST_SOURCE.covers(place):
        return NowcastCheck("model", time.monotonic(), NOWCAST.peek(place))
    return None


@health_check("nowcasts", "Rain in the next two hours")
def failing_nowcasts() -> str | None:
    failures = (
        f"{service.title}: {reason}"
        for service in (radar.SERVICE, open_meteo.NOWCAST_SERVICE)
        if (reason := failing_parts(service).get(service.part))
    )
    return "; ".join(failures) or None


def _is_fresh(served: Served[Any]) -> bool:
    return served.encoded.is_younger_than(NOWCAST.fresh_seconds())
