"""Which service has a place's warnings, and getting them from it."""

from typing import Any

from tools.weather.datasets import catalogue, feeds
from tools.weather.domain.alerts import Alerts, closest_language
from tools.weather.domain.location import Location
from tools.weather.places.results import NamedArea
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.meteoalarm.countries import COUNTRIES, country_of
from tools.weather.sources.nws import client as nws
from weathermcp.family import Call
from weathermcp.family.datasets import Dataset, Served


def get(place: Location, language: str | None, call: Call, area_code: str) -> Served[Any] | None:
    """None if no service covers the place. With a code, it is for all of that area."""
    if country := country_of(place):
        return feeds.get(country, call)
    dataset = dataset_by_point(place, language)
    return dataset.get(place, call, area_code) if dataset else None


def dataset_by_point(place: Location, language: str | None) -> Dataset[Location, Alerts] | None:
    """For a place outside MeteoAlarm's countries, whose service answers for a point."""
    is_norwegian = language and closest_language(language, met_norway.NORWEGIAN)
    if is_norwegian and catalogue.NORWEGIAN_ALERTS.sources_for(place):
        return catalogue.NORWEGIAN_ALERTS
    return catalogue.ALERTS if catalogue.ALERTS.sources_for(place) else None


def area_code_for(area: NamedArea | None, *, with_states: bool = True) -> str:
    """The ISO code of an area whose warnings a service gives whole, or else ""."""
    code = area.code if area else ""
    is_a_country = code in COUNTRIES or code in met_norway.ALERT_AREAS
    return code if is_a_country or (with_states and nws.has_alerts_for_all_of(code)) else ""
