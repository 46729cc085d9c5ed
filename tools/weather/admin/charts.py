"""A place's stored forecast, as charts for the console."""

from collections.abc import Sequence

from tools.weather.datasets.catalogue import FORECAST
from tools.weather.domain import clock
from tools.weather.domain.clock import DAY, HOUR, Interval
from tools.weather.domain.location import Location
from weathermcp.console.charts import Chart, Column, Series
from weathermcp.datasets import table

DAYS = 7


def stored_forecast(place: Location) -> list[Chart]:
    encoded = table.read(FORECAST, place)
    if encoded is None:
        return []
    fetched_at = int(encoded.fetched_at)
    week = FORECAST.decode(encoded.data).timeline.overlapping(
        Interval(fetched_at, fetched_at + DAYS * DAY)
    )
    # A longer step is drawn as its hours, so that the time axis stays even.
    hours = [
        (start, step)
        for step in range(len(week))
        for start in range(week.starts[step], week.ends[step], HOUR)
        if start + HOUR > fetched_at
    ][: DAYS * 24]

    def by_hour(values: Sequence[float | None]) -> list[float | None]:
        return [values[step] for _, step in hours]

    columns = [Column(f"{clock.local(start, place.zone):%a %Hh}") for start, _ in hours]
    temperatures = [
        Series("Air", "warn", by_hour(week.column("temperature"))),
        Series("Feels like", "quiet", by_hour(week.column("apparent_temperature"))),
    ]
    amounts = zip(week.column("precipitation"), week.seconds, strict=True)
    rates = by_hour([amount and amount * HOUR / seconds for amount, seconds in amounts])
    return [
        Chart("Temperature", columns, lines=temperatures, unit="°C"),
        Chart("Precipitation", columns, bars=[Series("An hour", "accent", rates)], unit="mm"),
    ]
