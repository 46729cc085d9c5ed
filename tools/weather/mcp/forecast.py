import time

from tools.weather.answers import recent, refusals, size
from tools.weather.answers.forecast import ForecastAnswer, forecast_answer
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.mcp.arguments import WEATHER, Days, End, Include, Start, TimeOfDay
from tools.weather.mcp.card import forecast_card
from tools.weather.mcp.places import WithWind
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


class ForecastQuestion(WithWind):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    include: Include = None


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Weather forecast",
    examples=[
        {"city": "Leeds", "start": "weekend"},
        {"city": "Tokyo", "start": "tomorrow", "time_of_day": "evening"},
    ],
)
@refusals.in_words()
def get_forecast(arguments: ForecastQuestion, call: Call) -> ForecastAnswer:
    """The forecast for one place over any days or hours of the next 16 days, with totals for
    exactly that time, the standout days, sunrise and sunset. A time or time_of_day gives
    hourly rows."""
    site, include = arguments.locate(call), arguments.include or ()
    sent = TimeArguments(arguments.start, arguments.end, arguments.days, arguments.time_of_day)
    asked = asked_time.ahead(time.time(), site.place.zone, sent)
    size.require_few_hours(asked)
    check = warning_checks.begin(site.place, arguments.language, call, site.resolved.area)
    served = cache.get(catalogue.FORECAST, site.subject, call)
    check = check.finished()

    def write() -> ForecastAnswer:
        extended = extras.for_forecast(served.data.timeline, site.subject, asked, include, call)
        return forecast_answer(site, served, check, extended, asked, arguments.system)

    # An answer with extras depends on more than this forecast.
    if include or asked.beyond:
        return write()
    return recent.answer_to(arguments, site.subject, served, check, write)
