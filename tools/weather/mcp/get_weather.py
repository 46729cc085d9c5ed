"""get_weather: the weather now, and for the next two and the next 24 hours."""

import time
from collections.abc import Iterator
from datetime import date
from typing import Any, Required, cast

from pydantic import SkipValidation
from typing_extensions import TypedDict

from tools.weather.answers import (
    chart,
    errors,
    intervals,
    nowcast,
    phrases,
    response_cache,
    rows,
    summaries,
    warnings,
    wording,
)
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, Units, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, extras, nowcasts, warning_checks
from tools.weather.datasets.nowcasts import NowcastCheck
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, almanac, clock, story
from tools.weather.domain.aggregates import COLD_LINGERS_SECONDS, Aggregate
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import DAY, HOUR, Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System, compass
from tools.weather.domain.variables import VARIABLES
from tools.weather.mcp.arguments import WEATHER, DetailArgument, WeatherArguments
from tools.weather.mcp.card import forecast_card
from weathermcp.family import Call, Unavailable, tool
from weathermcp.family.datasets import Served

HOURS_AHEAD = 24


class CurrentWeatherArguments(DetailArgument, WeatherArguments):
    pass


class Current(TypedDict, total=False):
    time: Required[str]
    temperature: float
    apparent_temperature: float
    temperature_change_24h: float
    conditions: str
    condition_code: str
    is_day: Required[bool]
    humidity: float
    cloud_cover: float
    pressure: float
    precipitation: float
    precipitation_minutes: int
    wind_speed: float
    wind_gusts: float
    wind_direction: float
    uv_index: float


_READINGS = Current.__annotations__.keys() & VARIABLES.keys() - {"is_day"}


def _current_as_text(now: Current, units: Units) -> str:
    """The readings. The summary has the time and the conditions."""
    minutes = now.get("precipitation_minutes")
    parts = {
        f"{{}}{units.temperature}": now.get("temperature"),
        "feels like {}": now.get("apparent_temperature"),
        "humidity {}%": now.get("humidity"),
        "cloud {}%": now.get("cloud_cover"),
        f"{{}} {units.pressure}": now.get("pressure"),
        f"{{}} {units.precipitation} in {minutes} min": now.get("precipitation"),
        f"wind {{}} {units.wind_speed}": now.get("wind_speed"),
        "from {}": rows.compass_points([now])[0],
        "gusts {}": now.get("wind_gusts"),
        "UV {}": now.get("uv_index"),
    }
    return f"Now: {wording.filled_in(parts)}."


class CurrentWeatherAnswer(WithWarnings, PlaceAnswer):
    units: Units
    current: SkipValidation[Current]
    next_2_hours: SkipValidation[nowcast.NextTwoHours | None] = None
    hourly: SkipValidation[list[rows.HourRow] | None] = None
    daily: SkipValidation[list[rows.DayRow] | None] = None
    series: chart.HiddenSeries = None
    minutes: chart.HiddenSeries = None

    def as_meta(self) -> dict[str, Any]:
        minutes = {nowcast.META_KEY: self.minutes} if self.minutes else {}
        return chart.as_meta([self.series]) | chart.warning_texts([self.warnings]) | minutes

    def details(self) -> Iterator[str]:
        today = [rows.as_a_line("All of today", day, self.units) for day in self.daily or ()]
        yield "\n".join([_current_as_text(self.current, self.units), *today])
        yield rows.hourly_table(self.hourly or [], self.units)


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Current weather",
    instructions="now.",
    aliases=["getWeather"],
    examples=[{"city": "London"}, {"city": "Paris, TX", "units": "imperial"}],
)
@errors.as_tool_errors()
def get_weather(arguments: CurrentWeatherArguments, call: Call) -> CurrentWeatherAnswer:
    """The weather now, the change since yesterday, the next 24 hours, and when rain starts or
    stops."""
    site = arguments.locate(call)
    check = warning_checks.begin(site.resolved, site.language)
    soon = nowcasts.begin(site.subject)
    served = catalogue.FORECAST.get(site.subject, call)
    soon = soon and soon.finished(site.subject, served)
    check, system = check.finished(), arguments.system(call)
    detail = arguments.level_of_detail(call)

    def build() -> CurrentWeatherAnswer:
        return build_answer(
            site, served, check, system, detail, soon=soon, about_wind=bool(arguments.wind_unit)
        )

    version = soon.version if soon else None
    return response_cache.get_or_build(
        arguments, site, system, detail, served, check, build, version
    )


def build_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    system: System,
    detail: Detail,
    *,
    soon: NowcastCheck | None = None,
    about_wind: bool = False,
) -> CurrentWeatherAnswer:
    place, forecast, now = site.place, served.data, int(time.time())
    local_date = clock.local(now, place.zone).date()
    timeline = extras.without_extras(forecast.timeline)
    upcoming = timeline.overlapping(Interval(now, now + (HOURS_AHEAD - 1) * HOUR + 1))
    if not upcoming:
        raise Unavailable(
            "The weather forecast is unavailable right now. Try again in a few minutes."
        )
    moment = _moment(forecast, upcoming, now)
    change = _change_in_a_day(forecast.timeline, moment)
    current = _current(moment, change, place, system)
    recent_low = forecast.timeline.lowest("temperature", Interval(now - COLD_LINGERS_SECONDS, now))
    ahead = _as_aggregate(upcoming, local_date, place, recent_low)
    outlook = summaries.tell(ahead, system, at_elevation=bool(site.height), about_wind=about_wind)
    warning_report = warnings.during([Interval(now, now + HOURS_AHEAD * HOUR)], check, site)
    next_hours = nowcast.report(
        soon, upcoming, moment, site, system, now, is_brief=not detail.has_rows
    )
    summary = wording.sentences(
        f"{site.label}, {wording.moment(moment.time, place.zone)}.",
        warning_report.opening,
        _now(moment, change, system, about_wind=about_wind),
        next_hours.sentences,
        f"Next 24 hours: {outlook[0].lower()}{outlook[1:]}",
        warning_report.remark,
        phrases.long_steps(upcoming),
    )
    daily = None
    if detail.has_rows:
        version = extras.version_of(served, site.subject)
        today = intervals.whole_day(timeline, local_date, place.zone, version)
        daily = [rows.day(local_date, today, place, system)]
    used = Interval(now - DAY, max(clock.whole_day(local_date, place.zone).end, now + DAY))
    shown = upcoming[: detail.hours_in_get_weather]
    credits = (*next_hours.credits, *warning_report.credits)
    answer = CurrentWeatherAnswer(
        **envelope(site, served, summary, used, credits, detail=detail),
        **warning_report.fields,
        units=Units.of(system),
        current=current,
        next_2_hours=next_hours.field,
        minutes=next_hours.for_the_card,
        hourly=rows.hours(shown, place, system) if detail.has_rows else None,
        daily=daily,
        series=chart.series(upcoming, place.zone, system, with_conditions=True)
        if len(shown) < len(upcoming)
        else None,
    )
    return fitted([answer], detail)


def _as_aggregate(
    upcoming: Timeline, today: date, place: Location, recent_low: float | None
) -> Aggregate:
    span = Interval(upcoming.starts[0], upcoming.starts[0] + HOURS_AHEAD * HOUR)
    summed = aggregates.sum_up(upcoming, incomplete=aggregates.has_gaps(upcoming, span))
    return Aggregate(
        AskedTime(place.zone, [today], [span]), upcoming, summed, {today: summed}, recent_low
    )


def _moment(forecast: Forecast, upcoming: Timeline, now: int) -> Moment:
    """The provider's current reading while it is recent, or else its forecast for this hour."""
    reading, start = forecast.current, upcoming.starts[0]
    if reading and reading.time >= min(start, now - HOUR) and "temperature" in reading.values:
        return reading
    values = {name: value for name, (value, *_) in upcoming.columns.items() if value is not None}
    seconds = upcoming.ends[0] - start
    return Moment(time=start, values=values, condition=upcoming.conditions[0], seconds=seconds)


def _change_in_a_day(timeline: Timeline, moment: Moment) -> float | None:
    now, then = moment.values.get("temperature"), timeline.at("temperature", moment.time - DAY)
    return None if now is None or then is None else now - then


def _current(moment: Moment, change: float | None, place: Location, system: System) -> Current:
    readings = {name: value for name, value in moment.values.items() if name in _READINGS}
    is_day = moment.values.get("is_day")
    fields = {
        "time": clock.iso(moment.time, place.zone),
        "conditions": wording.condition(moment.condition),
        "condition_code": moment.condition,
        "is_day": almanac.is_sun_up(place, moment.time) if is_day is None else bool(is_day),
        **system.converted(readings),
        "precipitation_minutes": moment.seconds // 60 if "precipitation" in readings else None,
        "temperature_change_24h": system.temperature_difference(change),
    }
    return cast(Current, rows.known(fields))


def _now(moment: Moment, change: float | None, system: System, *, about_wind: bool) -> str:
    """As "Clear and 3°C (feels like -1°C), 2°C colder than this time yesterday"."""
    value, degrees = moment.values.get, system.temperature
    temperature, felt, speed = map(value, ("temperature", "apparent_temperature", "wind_speed"))
    readings = [
        wording.condition(moment.condition),
        temperature is not None and degrees.say(temperature),
    ]
    parts = [" and ".join(each for each in readings if each) or "no current reading"]
    if (
        temperature is not None
        and felt is not None
        and abs(felt - temperature) >= story.FEELS_OTHERWISE_NOW_BY
    ):
        parts[0] += f" (feels like {degrees.say(felt)})"
    if speed is not None and (about_wind or speed >= story.WINDY_SPEED):
        direction = value("wind_direction")
        origin = f" from the {compass(direction)}" if speed and direction is not None else ""
        parts.append(f"wind {system.wind_speed.say(speed)}{origin}")
    if change is not None:
        parts.append(
            f"{phrases.warmer_or_colder(change, system) or 'much like'} this time yesterday"
        )
    return wording.as_sentences([", ".join(parts)])
