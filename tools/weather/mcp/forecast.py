import time

from tools.weather.answers import recent, refusals, size
from tools.weather.answers.forecast import ForecastAnswer, forecast_answer
from tools.weather.datasets import catalogue
from tools.weather.domain import asked_time
from tools.weather.mcp.arguments import WEATHER, AtPlace, Days, Start, TimeOfDay
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


class ForecastQuestion(AtPlace):
    start: Start = None
    days: Days = None
    time_of_day: TimeOfDay = None


@tool(scope=WEATHER, title="Weather forecast")
@refusals.in_words()
def get_forecast(arguments: ForecastQuestion, call: Call) -> ForecastAnswer:
    """The forecast for one place, for any day or hour of the next 16 days, with totals, the driest
    day, sunrise and sunset. Give time_of_day to get hourly rows."""
    resolved = arguments.resolve(call)
    asked = asked_time.ahead(
        time.time(), resolved.place.zone, arguments.start, arguments.days, arguments.time_of_day
    )
    if asked.hours:
        rows_a_day = 1 + asked.hours.end - asked.hours.first
        size.require_few_rows(len(asked.days) * rows_a_day, size.FEWER_HOURS)
    served = cache.get(catalogue.FORECAST, resolved.place, call)
    return recent.answer_to(
        arguments,
        resolved.place,
        served,
        lambda: forecast_answer(resolved, served, asked, arguments.system),
    )
