"""A place's stored forecast, as charts for the console."""

from tools.weather.datasets import cache
from tools.weather.datasets.catalogue import FORECAST
from tools.weather.domain import clock
from tools.weather.domain.location import Location
from tools.weather.domain.readings import HOUR
from weathermcp.console.charts import Chart, Column, Series

DAYS = 7


def stored_forecast(place: Location) -> list[Chart]:
    stored = cache.read(FORECAST, place)
    if stored is None:
        return []
    # A longer period is drawn as its hours, so that the time axis stays even.
    hours = [
        (start, period)
        for period in stored.data.periods
        for start in range(period.start, period.end, HOUR)
        if start + HOUR > stored.fetched_at
    ][: DAYS * 24]
    columns = [Column(f"{clock.local(start, place.zone):%a %Hh}") for start, _ in hours]
    temperatures = [
        Series("Air", "warn", [period.temperature for _, period in hours]),
        Series("Feels like", "quiet", [period.apparent_temperature for _, period in hours]),
    ]
    amounts = [period.precipitation and period.precipitation / period.hours for _, period in hours]
    return [
        Chart("Temperature", columns, lines=temperatures, unit="°C"),
        Chart("Precipitation", columns, bars=[Series("An hour", "accent", amounts)], unit="mm"),
    ]
