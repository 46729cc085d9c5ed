"""Builds the weather tools' answers from weather that a test makes up, with nothing fetched."""

import json
import time
from datetime import datetime

from tests.harness.schemas import check_answer
from tools.weather.answers.limits import SiteWeather
from tools.weather.answers.places import Site
from tools.weather.datasets import catalogue
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.clock import DAY, HOUR, hour_of
from tools.weather.domain.conditions import WMO_CODES
from tools.weather.domain.location import Location, point_at
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline
from tools.weather.mcp import (
    check_weather_limits,
    compare_weather,
    find_weather_window,
    get_alerts,
    get_forecast,
    get_weather,
    get_weather_history,
)
from tools.weather.places.resolution import Resolved
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import Saved
from tools.weather.sources.simulated_weather import Hour
from weathermcp.datasets.cache import Encoded, Served
from weathermcp.protocol.schemas import validate
from weathermcp.storage import memory

# The field of an `Hour` for each variable of a forecast.
_FIELDS = {
    "temperature": "temperature",
    "apparent_temperature": "apparent_temperature",
    "precipitation": "precipitation",
    "precipitation_probability": "probability",
    "snowfall": "snowfall",
    "wind_speed": "wind_speed",
    "wind_gusts": "gusts",
    "wind_direction": "wind_direction",
    "uv_index": "uv_index",
}


def town(label, country_code, latitude, longitude, timezone, **fields):
    """`label` is "name, region, country" or "name, country"."""
    name, *region, country = label.split(", ")
    return Location(
        id=f"geonames:{name}",
        name=name,
        region="".join(region),
        country=country,
        country_code=country_code,
        latitude=latitude,
        longitude=longitude,
        timezone=timezone,
        **fields,
    )


TOWNS = {
    each.name: each
    for each in (
        town("Bari, Puglia, Italy", "IT", 41.12, 16.87, "Europe/Rome"),
        town("Berlin, Germany", "DE", 52.52, 13.41, "Europe/Berlin"),
        town("Brest, Bretagne, France", "FR", 48.39, -4.486, "Europe/Paris"),
        town("Bristol, England, United Kingdom", "GB", 51.46, -2.6, "Europe/London"),
        town("Calais, Hauts-de-France, France", "FR", 50.952, 1.856, "Europe/Paris"),
        town("Chicago, Illinois, United States", "US", 41.85, -87.65, "America/Chicago"),
        town("Delhi, India", "IN", 28.65, 77.23, "Asia/Kolkata"),
        town("Dublin, Leinster, Ireland", "IE", 53.33, -6.25, "Europe/Dublin"),
        town("Florence, Toscana, Italy", "IT", 43.78, 11.25, "Europe/Rome"),
        town("Glasgow, Scotland, United Kingdom", "GB", 55.865, -4.258, "Europe/London"),
        town("Leeds, England, United Kingdom", "GB", 53.8, -1.55, "Europe/London"),
        town("Lisbon, Portugal", "PT", 38.73, -9.15, "Europe/Lisbon"),
        town("London, England, United Kingdom", "GB", 51.509, -0.126, "Europe/London"),
        town("Los Angeles, California, United States", "US", 34.05, -118.24, "America/Los_Angeles"),
        town("Nice, France", "FR", 43.7, 7.27, "Europe/Paris"),
        town("Rome, Lazio, Italy", "IT", 41.89, 12.51, "Europe/Rome"),
        town("Seattle, Washington, United States", "US", 47.61, -122.33, "America/Los_Angeles"),
        town("Sydney, New South Wales, Australia", "AU", -33.87, 151.21, "Australia/Sydney"),
        town("Tokyo, Japan", "JP", 35.69, 139.69, "Asia/Tokyo"),
        town("Toronto, Ontario, Canada", "CA", 43.706, -79.399, "America/Toronto"),
        town("Venice, Veneto, Italy", "IT", 45.44, 12.33, "Europe/Rome"),
        town("Zermatt, Valais, Switzerland", "CH", 46.02, 7.75, "Europe/Zurich"),
    )
}


def site_of(city):
    """`city` is the name of one of TOWNS, "latitude,longitude", a Location or a Resolved."""
    if isinstance(city, str):
        city = TOWNS.get(city) or point_at(*map(float, city.split(",")))
    resolved = city if isinstance(city, Resolved) else Resolved(city)
    return Site(resolved, resolved.place)


def system_for(arguments):
    """The units of a caller who has no preferences."""
    return Profile([Saved()]).system(arguments.units, arguments.wind_unit)


def detail_for(arguments):
    return Profile([Saved()]).detail(arguments.detail)


def served(dataset, provider, data, age=0):
    """The data as the cache would give it, after it has been through the dataset's codec."""
    return Served(dataset, Encoded(provider, time.time() - age, dataset.codec.encode(data)))


class OfflineTools:
    """Gives a tool's structured content as `Client.answer` does, from its `build_answer` alone.

    `weather` is a function of latitude, longitude and instant, as the simulator's `sky` is.
    `timeline`, if it is set, is given in place of that weather. `warnings` is the WarningCheck that
    every place gets.
    """

    def __init__(self):
        self.weather = lambda latitude, longitude, instant: Hour()
        self.timeline = None
        self.warnings = WarningCheck("off")

    def sky(self, hours=(), **every_hour):
        """Set the weather as the `sky` fixture does."""
        special = {datetime.fromisoformat(start).timestamp(): hours[start] for start in hours}
        self.weather = lambda _, __, at: Hour(**every_hour | special.get(at, {}))

    def answer(self, tool, /, **arguments):
        return json.loads(self.build(tool, **arguments).as_json())

    def build(self, tool, /, *, is_checked=True, **arguments):
        """`is_checked` holds the answer to its schema, which is slow for many rows."""
        memory.clear_all()  # While the clock stands still, every forecast has the same version.
        answer = getattr(self, f"_{tool}")(**arguments)
        if is_checked:
            check_answer(tool, json.loads(answer.as_json()))
        return answer

    def _get_weather(self, city, **sent):
        site, arguments = site_of(city), validate(get_weather.CurrentWeatherArguments, sent)
        return get_weather.build_answer(
            site,
            self._forecast(site),
            self.warnings,
            system_for(arguments),
            detail_for(arguments),
            about_wind=bool(arguments.wind_unit),
        )

    def _get_forecast(self, city, **sent):
        site, arguments = site_of(city), validate(get_forecast.ForecastArguments, sent)
        detail = detail_for(arguments)
        asked = arguments.asked(site.place.zone, detail)
        return get_forecast.build_answer(
            site,
            *self._fetched(site),
            asked,
            system_for(arguments),
            detail,
            about_wind=bool(arguments.wind_unit),
        )

    def _find_weather_window(self, city, **sent):
        site, arguments = site_of(city), validate(find_weather_window.WindowArguments, sent)
        asked = arguments.asked(site.place.zone)
        return find_weather_window.build_answer(
            site,
            *self._fetched(site),
            asked,
            arguments.criteria_in(system_for(arguments)),
            arguments.min_hours,
            detail_for(arguments),
        )

    def _check_weather_limits(self, cities, **sent):
        arguments = validate(check_weather_limits.CheckArguments, sent)
        criteria = arguments.criteria_in(system_for(arguments))
        outcomes = [
            check_weather_limits.check_site(
                SiteWeather(site, self._forecast(site)),
                self.warnings,
                arguments.asked(site.place.zone),
                criteria,
            )
            for site in map(site_of, cities)
        ]
        return check_weather_limits.build_answer(outcomes, criteria)

    def _compare_weather(self, cities, **sent):
        sites = list(map(site_of, cities))
        sent["cities"] = [site.place.name for site in sites]
        arguments = validate(compare_weather.ComparisonArguments, sent)
        results = [
            compare_weather.city_result(
                site,
                *self._fetched(site),
                arguments.asked(n, site.place.zone),
                arguments,
                system_for(arguments),
            )
            for n, site in enumerate(sites)
        ]
        kind = compare_weather.kind_of(["forecast"], has_dates=bool(arguments.dates))
        return compare_weather.build_answer(
            results, kind, arguments, system_for(arguments), detail_for(arguments)
        )

    def _get_weather_history(self, city, **sent):
        site, arguments = site_of(city), validate(get_weather_history.HistoryArguments, sent)
        asked = arguments.asked(site.place.zone, detail_for(arguments))
        hours = self._hours(site, asked.span.start - 2 * DAY, time.time())
        return get_weather_history.answer_from_hours(
            site,
            served(catalogue.PAST_DAYS, "open-meteo", hours),
            _without_extras(hours.timeline),
            asked,
            arguments,
            system_for(arguments),
            detail_for(arguments),
        )

    def _get_alerts(self, city):
        return get_alerts.build_answer(site_of(city), self.warnings)

    def _fetched(self, site):
        forecast = self._forecast(site)
        return forecast, self.warnings, _without_extras(forecast.data.timeline[:])

    def _forecast(self, site):
        now = time.time()
        hours = self._hours(site, now - 2 * DAY, now + 17 * DAY)
        return served(catalogue.FORECAST, "open-meteo", hours)

    def _hours(self, site, start, end):
        if self.timeline is not None:
            return Forecast(timeline=self.timeline)
        starts = range(hour_of(start), hour_of(end), HOUR)
        hours = [self.weather(site.place.latitude, site.place.longitude, at) for at in starts]
        columns = {name: [getattr(hour, _FIELDS[name]) for hour in hours] for name in _FIELDS}
        conditions = [WMO_CODES[hour.code] for hour in hours]
        ends = [at + HOUR for at in starts]
        return Forecast(timeline=Timeline(list(starts), ends, conditions, columns))


def _without_extras(timeline):
    return Extended(
        timeline, include=(), typical_year=None, stale_age=None, failures={}, credits=()
    )
