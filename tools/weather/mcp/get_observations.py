"""get_observations: what a station measured, where it is, and its airport's forecast."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any, Required, cast
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field, SkipValidation
from typing_extensions import TypedDict

from tools.weather.answers import airports, errors, rows, wording
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, Provenance, envelope, fitted
from tools.weather.answers.places import Site, choice_notes
from tools.weather.datasets.catalogue import AIRPORT_FORECASTS, OBSERVATIONS
from tools.weather.domain import asked_time, aviation, clock
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.aviation import (
    AirportWeather,
    Change,
    FlightCategory,
    LatestMetar,
    LatestTaf,
    Metar,
    Station,
    TafPeriod,
    VisibilityBound,
)
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.problems import Problem
from tools.weather.domain.units import METRES_A_FOOT, PLAIN, WHOLE, System
from tools.weather.mcp.arguments import WEATHER, DetailArgument, PlaceArguments, When, WindUnit
from tools.weather.profiles import profile
from weathermcp.family import Call, ToolError, Unavailable, tool
from weathermcp.family.datasets import Served

NOT_FOR_FLIGHT = "Not for flight planning."
TOO_FAR_AHEAD = "An airport's forecast reaches about 30 hours. Use get_climate for that date."
# How many characters a summary may give to the forecast's periods. An answer without rows takes
# the first that keeps it small.
ROOMS = (400, 200, 100, 0)
# What `observed` keeps in an answer without rows. The summary has the rest.
_BRIEF_FIELDS = ("time", "temperature", "dew_point", "humidity", "pressure", "flight_category")


class ObservationsArguments(DetailArgument, PlaceArguments):
    wind_unit: WindUnit = None
    start: When = Field(None, description="Local, as tomorrow 10:00.")

    def system(self, call: Call) -> System:
        return profile.of(call).system(self.units, self.wind_unit)

    def asked(self, zone: ZoneInfo) -> AskedTime | None:
        if not self.start:
            return None
        try:
            sent = TimeArguments(self.start)
            return asked_time.ahead(time.time(), zone, sent, takes_instants=True)
        except Problem as problem:
            if problem.code == "after_forecast":  # The usual message would promise 16 days.
                raise ToolError(TOO_FAR_AHEAD) from None
            raise


class ReportingStation(TypedDict, total=False):
    id: Required[str]
    name: Required[str]
    distance_km: Required[float]
    elevation_m: int


class AirportRow(TypedDict, total=False):
    conditions: str
    condition_code: str
    wind_speed: float
    wind_gusts: float
    wind_direction: float
    visibility: float
    visibility_bound: VisibilityBound
    ceiling: float
    flight_category: FlightCategory
    raw: str


class Observed(AirportRow, total=False):
    time: Required[str]
    temperature: float
    dew_point: float
    humidity: float
    pressure: float
    precipitation: float


class TafRow(rows.Spanned, AirportRow, total=False):
    change: Change
    probability: int


class AirportUnits(BaseModel):
    temperature: str
    wind_speed: str
    precipitation: str
    pressure: str
    visibility: str
    ceiling: str


class ObservationsAnswer(PlaceAnswer):
    units: AirportUnits
    station: SkipValidation[ReportingStation]
    observed: SkipValidation[Observed]
    forecast: SkipValidation[list[TafRow] | None] = Field(
        None,
        description="Where rows overlap, any may hold. Left out if not known, or in a summary.",
    )

    def details(self) -> Iterator[str]:
        units, observed = self.units, self.observed
        figures = {
            "dew point {}" + units.temperature: observed.get("dew_point"),
            "humidity {}%": observed.get("humidity"),
            "pressure {} " + units.pressure: observed.get("pressure"),
        }
        yield wording.as_sentences([wording.filled_in(figures)])
        if "raw" in observed:
            yield f"Report: {observed['raw']}"
        if groups := dict.fromkeys(row["raw"] for row in self.forecast or () if "raw" in row):
            yield f"Forecast: {' '.join(groups)}"


@tool(
    scope=WEATHER,
    title="Station observations",
    instructions="airport fog, VFR.",
    examples=[{"city": "Heathrow"}, {"city": "KAPA", "start": "tomorrow 10:00", "wind_unit": "kn"}],
)
@errors.as_tool_errors()
def get_observations(arguments: ObservationsArguments, call: Call) -> ObservationsAnswer:
    """What an airport or nearby station last measured (METAR), and its forecast up to 30 hours
    (TAF): fog, visibility, ceiling, VFR or IFR. Not for flight planning."""
    site = arguments.locate(call)
    asked = arguments.asked(site.place.zone)
    report = OBSERVATIONS.get(site.subject, call)
    station = _require_metar(report, site).station
    try:
        forecast = AIRPORT_FORECASTS.get(site.subject, call, station.id)
    except Unavailable:
        forecast = None
    system, detail = arguments.system(call), arguments.level_of_detail(call)
    build = partial(build_answer, site, report, forecast, asked, system, detail)
    return fitted(map(build, ROOMS), detail)


def _require_metar(served: Served[LatestMetar], site: Site) -> Metar:
    """The station's report. Raises a ToolError if no station near the place has one."""
    if served.data.metar:
        return served.data.metar
    if served.is_stale:
        raise Unavailable("Observations are unavailable right now. Try again in a few minutes.")
    raise ToolError(
        wording.sentences(
            f"No station within {aviation.FARTHEST_KM} km of {site.label} has a recent "
            "report. Use get_weather for a model's estimate.",
            choice_notes(site.resolved),
        )
    )


def build_answer(
    site: Site,
    report: Served[LatestMetar],
    forecast: Served[LatestTaf] | None,
    asked: AskedTime | None,
    system: System,
    detail: Detail,
    room: int,
) -> ObservationsAnswer:
    """`forecast` is None if fetching the airport's forecast failed. `room` is one of ROOMS."""
    place, metar, now = site.place, _require_metar(report, site), int(time.time())
    station, taf = metar.station, forecast and forecast.data.taf
    if taf and taf.end <= now:
        taf = None
    # A stale reply that the airport has no forecast does not show that it has none now.
    is_known = forecast is not None and (taf is not None or not forecast.is_stale)
    has_stale_taf = bool(forecast and taf and forecast.is_stale)
    periods = aviation.taf_periods(taf) if taf else []

    if taf:
        outlook = airports.forecast_summary(taf, periods, asked, place.zone, system, now, room)
    else:
        outlook = _without_forecast(station, asked, is_known=is_known)
    if has_stale_taf:
        outlook += " That forecast is stale: a newer one may have been issued."
    is_about_later = bool(asked and asked.span.start > now)
    measured = _measured(metar, place, system, now, is_brief=is_about_later)
    when = (
        wording.asked_time(asked.remaining(now))
        if asked
        else wording.moment(metar.time, place.zone)
    )
    summary = wording.sentences(
        "Stale: no newer report can be had right now." * report.is_stale,
        f"{site.label}, {when}.",
        _which_station(place, station, system),
        *((outlook, wording.caveats(asked), measured) if asked else (measured, outlook)),
        _station_caution(site, station, system),
        NOT_FOR_FLIGHT,
    )
    observed = _observed(metar, place, system)
    if not detail.has_rows:
        observed = rows.known({name: observed.get(name) for name in _BRIEF_FIELDS})
    # The envelope is not given the report, because it would state the age of our cached copy. The
    # summary states the age of the measurement.
    fields = envelope(site, None, summary, detail=detail)
    fields["source"] = source = Provenance.of(report, place)
    source.stale |= has_stale_taf
    return ObservationsAnswer(
        **fields,
        units=AirportUnits(
            temperature=system.temperature.symbol,
            wind_speed=system.wind_speed.symbol,
            precipitation=system.precipitation.symbol,
            pressure=system.pressure.symbol,
            visibility=system.distance.symbol,
            ceiling=system.height.symbol,
        ),
        station=rows.known(
            {
                "id": station.id,
                "name": station.name,
                "distance_km": PLAIN(aviation.km_between(place, station)),
                "elevation_m": station.elevation_m,
            }
        ),
        observed=observed,
        forecast=[_taf_row(period, place, system) for period in periods]
        if is_known and detail.has_rows
        else None,
    )


def _which_station(place: Location, station: Station, system: System) -> str:
    if aviation.is_own_station(place, station):
        return ""
    distance = system.distance.say(1000 * aviation.km_between(place, station))
    named = f"{station.name} ({station.id}), {distance} away"
    if place.kind == "airport":
        return f"It has no recent report. All of this is for another station: {named}."
    return f"From {named}."


def _station_caution(site: Site, station: Station, system: System) -> str:
    """Say why the station's weather may not be the place's."""
    place = site.place
    if aviation.is_own_station(place, station):
        return ""
    higher = aviation.metres_above(place, station)
    reasons = ["far away"] if aviation.km_between(place, station) > aviation.NEAR_KM else []
    if higher and abs(higher) > aviation.SIMILAR_HEIGHT_METRES:
        reasons.append(f"{system.height.say(abs(higher))} {'higher' if higher > 0 else 'lower'}")
    text = f"The station is {' and '.join(reasons)}, so the weather may be quite different."
    # A town is seldom much higher than its airport, but coordinates may be on a mountain.
    may_be_higher = higher is None and place.kind != "town"
    return wording.sentences(
        text if reasons else "", "The difference in height is not known." * may_be_higher
    )


def _measured(metar: Metar, place: Location, system: System, now: int, *, is_brief: bool) -> str:
    weather, age = metar.weather, now - metar.time
    temperature = "" if metar.temperature is None else system.temperature.say(metar.temperature)
    parts = [airports.conditions(weather), temperature]
    if not is_brief:
        parts += [
            airports.wind(weather.wind, system),
            "no fog" * weather.has_no_fog,
            airports.visibility(weather.visibility, system),
            airports.ceiling(weather, system),
        ]
    parts.append(metar.flight_category or "")
    if not is_brief and place.kind == "airport" and metar.altimeter is not None:
        parts.append(f"altimeter {system.pressure.write(metar.altimeter)}")
    if not is_brief and metar.precipitation:
        fallen = system.precipitation.write(metar.precipitation)
        parts.append(f"{fallen} fallen since the last hourly report")
    found = ", ".join(filter(None, parts))
    return wording.sentences(
        f"Measured {_ago(age)}: {found}." if found else "",
        "That report is old, and the weather may have changed since."
        if found and age > aviation.RECENT_SECONDS
        else "",
    )


def _ago(seconds: int) -> str:
    if seconds < 60:
        return "just now"
    return f"{'about ' * (seconds >= 2 * HOUR)}{wording.duration(seconds)} ago"


def _without_forecast(station: Station, asked: AskedTime | None, *, is_known: bool) -> str:
    text = f"{station.id} has no current airport forecast (TAF)"
    if not is_known:
        text = f"{station.id}'s forecast (TAF) could not be fetched right now"
    if asked:
        text += ", so this says nothing of that time"
    return f"{text}."


def _observed(metar: Metar, place: Location, system: System) -> Observed:
    fields = {
        "time": clock.iso(metar.time, place.zone),
        **_row(metar.weather, system),
        "temperature": system.temperature(metar.temperature),
        "dew_point": system.temperature(metar.dew_point),
        "humidity": WHOLE(metar.humidity),
        "pressure": system.pressure(metar.sea_level_pressure or metar.altimeter),
        "precipitation": system.precipitation(metar.precipitation),
        "flight_category": metar.flight_category,
        "raw": metar.raw or None,
    }
    return cast(Observed, rows.known(fields))


def _taf_row(period: TafPeriod, place: Location, system: System) -> TafRow:
    fields = {
        "start": clock.iso(period.interval.start, place.zone),
        "end": clock.iso(period.interval.end, place.zone),
        "change": period.group.change,
        "probability": period.group.probability,
        **_row(period.weather, system),
        "flight_category": period.weather.flight_category,
        "raw": period.group.raw or None,
    }
    return cast(TafRow, rows.known(fields))


def _row(weather: AirportWeather, system: System) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "conditions": airports.conditions(weather).capitalize() or None,
        "condition_code": aviation.condition_of(weather),
    }
    if wind := weather.wind:
        fields["wind_speed"] = system.wind_speed(wind.speed)
        fields["wind_gusts"] = system.wind_speed(wind.gusts)
        fields["wind_direction"] = WHOLE(wind.direction)
    if visibility := weather.visibility:
        fields["visibility"] = system.distance(visibility.metres)
        fields["visibility_bound"] = visibility.bound
    if weather.ceiling and weather.ceiling.feet is not None:
        fields["ceiling"] = system.height(weather.ceiling.feet * METRES_A_FOOT)
    return fields
