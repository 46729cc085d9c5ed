from collections.abc import Iterator

from tools.weather.answers import rows, summaries, wording
from tools.weather.answers.base import PlaceAnswer, Units, frame, require_few_rows, within_size
from tools.weather.datasets.cache import Served
from tools.weather.datasets.forecasts import forecast_for
from tools.weather.domain import totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.readings import Forecast
from tools.weather.domain.units import System
from tools.weather.mcp.arguments import WEATHER, AtPlace, Days, Start, TimeOfDay
from tools.weather.places.resolution import Resolved
from weathermcp.protocol import Call, tool

NARROW_IT = "Ask for fewer days or a shorter time_of_day, or leave time_of_day out for daily rows."


class ForecastQuestion(AtPlace):
    start: Start = None
    days: Days = None
    time_of_day: TimeOfDay = None


class ForecastAnswer(PlaceAnswer):
    units: Units
    daily: list[rows.Day]
    hourly: list[rows.Hour] | None = None

    def details(self) -> Iterator[str]:
        yield rows.hours_as_text(self.hourly or [], self.units)
        yield rows.days_as_text(self.daily, self.units)


@tool(scope=WEATHER, title="Weather forecast")
def get_forecast(arguments: ForecastQuestion, call: Call) -> ForecastAnswer:
    """The forecast for one place, for any day or hour of the next 16 days, with totals, the driest
    day, sunrise and sunset. Give time_of_day to get hourly rows."""
    resolved = arguments.resolve(call)
    outlook = AskedTime.asked(
        resolved.place, arguments.start, arguments.days, arguments.time_of_day
    )
    if outlook.hours:
        require_few_rows(outlook.days * (outlook.hours.end - outlook.hours.first + 1), NARROW_IT)
    served = forecast_for(call, resolved.place)
    return served.stored.answer(
        (arguments, served.is_stale), lambda: _answer(resolved, served, outlook, arguments.system)
    )


def _answer(
    resolved: Resolved, served: Served[Forecast], outlook: AskedTime, system: System
) -> ForecastAnswer:
    place, periods = resolved.place, served.stored.data.periods
    selected = outlook.select(periods)
    # Days are compared over the hours asked about, but the daily rows are always of whole days.
    compared = [
        rows.DayTotals(
            day,
            totals.sum_up(
                outlook.periods_in(window, periods),
                incomplete=totals.is_incomplete(periods, window),
            ),
        )
        for day, window in zip(outlook.days, outlook.windows, strict=True)
    ]
    daily = [rows.day(rows.day_totals(periods, day, place), place, system) for day in outlook.days]
    is_about_daylight = outlook.hours is None and (
        len(daily) == 1 or all(d.daylight for d in daily)
    )
    summary = wording.sentences(
        f"{place.label}, {outlook}: {summaries.overview(outlook.sum_up(periods), system)}.",
        summaries.standout_days(compared, system),
        summaries.daylight(place, outlook.days[0]) if is_about_daylight else "",
        summaries.coarse_periods(selected),
        outlook.caveat,
    )
    answer = ForecastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        daily=daily,
        hourly=[rows.hour(period, place, system) for period in selected] if outlook.hours else None,
    )
    return within_size(answer, NARROW_IT)
