"""get_observations: what a station measured, where it is, and its airport's forecast."""

import time
from collections.abc import Iterator
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from tools.weather.answers import airports, errors, wording
from tools.weather.answers.envelope import Number, PlaceAnswer, Provenance, envelope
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
from tools.weather.mcp.arguments import WEATHER, PlaceArguments, When, WindUnit
from tools.weather.profiles import profile
from weathermcp.family import Call, ToolError, Unavailable, tool
from weathermcp.family.datasets import Served

NOT_FOR_FLIGHT = "Not for flight planning."
TOO_FAR_AHEAD = "An airport's forecast reaches about 30 hours. Use get_climate for that date."


class ObservationsArguments(PlaceArguments):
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


class ReportingStation(BaseModel):
    id: str
    name: str
    distance_km: Number
    elevation_m: int | None = None


class AirportRow(BaseModel):
    conditions: str | None = None
    condition_code: str | None = None
    wind_speed: Number = None
    wind_gusts: Number = None
    wind_direction: Number = None
    visibility: Number = None
    visibility_bound: VisibilityBound | None = None
    ceiling: Number = None
    flight_category: FlightCategory | None = None
    raw: str | None = None


class Observed(AirportRow):
    time: str
    temperature: Number = None
    dew_point: Number = None
    humidity: Number = None
    pressure: Number = None
    precipitation: Number = None


class TafRow(AirportRow):
    start: str
    end: str
    change: Change | None = None
    probability: int | None = None


class AirportUnits(BaseModel):
    temperature: str
    wind_speed: str
    precipitation: str
    pressure: str
    visibility: str
    ceiling: str


class ObservationsAnswer(PlaceAnswer):
    units: AirportUnits
    station: ReportingStation
    observed: Observed
    forecast: list[TafRow] | None = Field(
        None, description="Where rows overlap, any may hold. Left out if not known."
    )

    def details(self) -> Iterator[str]:
        if self.observed.raw:
            yield f"Report: {self.observed.raw}"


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
    return build_answer(site, report, forecast, asked, arguments.system(call))


def _require_metar(served: Served[LatestMetar], site: Site) -> Metar:
    """The station's report. Raises a ToolError if no station near the place has one."""
    if served.data.metar:
        return served.data.metar
    if served.is_stale:
        raise Unavailable("Observations are unavailable right now. Try again in a few minutes.")
    raise ToolError(
        wording.sentences(
            choice_notes(site.resolved),
            f"No station within {aviation.FARTHEST_KM} km of {site.label} has a recent "
            "report. Use get_weather for a model's estimate.",
        )
    )


def build_answer(
    site: Site,
    report: Served[LatestMetar],
    forecast: Served[LatestTaf] | None,
    asked: AskedTime | None,
    system: System,
) -> ObservationsAnswer:
    """`forecast` is None if fetching the airport's forecast failed."""
    place, metar, now = site.place, _require_metar(report, site), int(time.time())
    station, taf = metar.station, forecast and forecast.data.taf
    if taf and taf.end <= now:
        taf = None
    # A stale reply that the airport has no forecast does not show that it has none now.
    is_known = forecast is not None and (taf is not None or not forecast.is_stale)
    has_stale_taf = bool(forecast and taf and forecast.is_stale)
    periods = aviation.taf_periods(taf) if taf else []

    if taf:
        outlook = airports.forecast_summary(
            station.id, taf, periods, asked, place.zone, system, now
        )
    else:
        outlook = _without_forecast(station, asked, is_known=is_known)
    if has_stale_taf:
        outlook += " That forecast is stale: a newer one may have been issued."
    measured = _measured(metar, place, system, now)
    summary = wording.sentences(
        "Stale: no newer report can be had right now." * report.is_stale,
        _describe_station(site, station, system),
        *((outlook, wording.caveats(asked), measured) if asked else (measured, outlook)),
        NOT_FOR_FLIGHT,
    )
    # The envelope is not given the report, because it would state the age of our cached copy. The
    # summary states the age of the measurement.
    fields = envelope(site, None, summary)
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
        station=ReportingStation(
            id=station.id,
            name=station.name,
            distance_km=PLAIN(aviation.km_between(place, station)),
            elevation_m=station.elevation_m,
        ),
        observed=_observed(metar, place, system),
        forecast=[_taf_row(period, place, system) for period in periods] if is_known else None,
    )


def _describe_station(site: Site, station: Station, system: System) -> str:
    place = site.place
    km, higher = aviation.km_between(place, station), aviation.metres_above(place, station)
    distance = f"{PLAIN(system.distance(km * 1000))} {system.distance.symbol}"
    height = "of unknown height"
    if station.elevation_m is not None:
        height = f"elevation {system.height.write(station.elevation_m)}"
    named = f"{station.name} ({station.id}), {distance} away, {height}"
    if aviation.is_own_station(place, station):
        return f"{site.label}: station {named}."
    if place.kind == "airport":
        text = f"{site.label} has no recent report. All of this is for another station: {named}."
    else:
        text = f"For {site.label}, this is from the station {named}."
    reasons = ["far away"] if km > aviation.NEAR_KM else []
    if higher and abs(higher) > aviation.SIMILAR_HEIGHT_METRES:
        reasons.append(f"{system.height.write(abs(higher))} {'higher' if higher > 0 else 'lower'}")
    if reasons:
        text += (
            f" That is {' and '.join(reasons)}, so the weather at {site.name} may be quite "
            "different; get_weather has a model's estimate for it."
        )
    if place.elevation_m is None:
        text += " The place's own height is not known."
    return text


def _measured(metar: Metar, place: Location, system: System, now: int) -> str:
    weather, age = metar.weather, now - metar.time
    figures = {
        "temperature {}": (system.temperature, metar.temperature),
        "dew point {}": (system.temperature, metar.dew_point),
        "humidity {}": (system.percent, metar.humidity),
        "sea-level pressure {}": (system.pressure, metar.sea_level_pressure),
        "altimeter {}": (system.pressure, metar.altimeter),
        "{} fallen since the last hourly report": (system.precipitation, metar.precipitation),
    }
    parts = (
        airports.conditions(weather),
        "no fog" * weather.has_no_fog,
        airports.visibility(weather.visibility, system),
        airports.ceiling(weather, system),
        metar.flight_category,
        airports.wind(weather.wind, system),
        *(
            template.format(unit.write(n))
            for template, (unit, n) in figures.items()
            if n is not None
        ),
    )
    text = (
        f"Measured at {metar.station.id} on {wording.moment(metar.time, place.zone)}, {_ago(age)}: "
        f"{', '.join(filter(None, parts))}."
    )
    if age > aviation.RECENT_SECONDS:
        text += " That report is old, and the weather may have changed since."
    return text


def _ago(seconds: int) -> str:
    if seconds < 60:
        return "just now"
    return f"{'about ' * (seconds >= 2 * HOUR)}{wording.duration(seconds)} ago"


def _without_forecast(station: Station, asked: AskedTime | None, *, is_known: bool) -> str:
    text = f"{station.id} has no current airport forecast (TAF)"
    if not is_known:
        text = f"{station.id}'s forecast (TAF) could not be fetched right now"
    if asked:
        text += f", so this says nothing of {wording.asked_time(asked)}"
    return f"{text}. {airports.TRY_GET_FORECAST}"


def _observed(metar: Metar, place: Location, system: System) -> Observed:
    return Observed(
        **_row(metar.weather, system),
        time=clock.iso(metar.time, place.zone),
        temperature=system.temperature(metar.temperature),
        dew_point=system.temperature(metar.dew_point),
        humidity=WHOLE(metar.humidity),
        pressure=system.pressure(metar.sea_level_pressure or metar.altimeter),
        precipitation=system.precipitation(metar.precipitation),
        flight_category=metar.flight_category,
        raw=metar.raw or None,
    )


def _taf_row(period: TafPeriod, place: Location, system: System) -> TafRow:
    return TafRow(
        **_row(period.weather, system),
        start=clock.iso(period.interval.start, place.zone),
        end=clock.iso(period.interval.end, place.zone),
        change=period.group.change,
        probability=period.group.probability,
        flight_category=period.weather.flight_category,
        raw=period.group.raw or None,
    )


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
