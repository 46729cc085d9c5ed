"""A place's forecast: from the cache, else Open-Meteo, else MET Norway, else a stale one."""

from tools.weather.datasets import batching, cache
from tools.weather.datasets.catalogue import FORECAST
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.sources.met_norway import client as met_norway
from weathermcp.protocol import Call
from weathermcp.upstream.errors import UpstreamError


def forecast_for(call: Call, place: Location) -> cache.Served[Forecast]:
    return cache.get(call, FORECAST, place, lambda outdated: fetch(place, outdated))


def fetch(place: Location, outdated: Forecast | None) -> Forecast:
    try:
        return batching.fetch(place)
    except UpstreamError:
        return met_norway.fetch_forecast(place, outdated)
