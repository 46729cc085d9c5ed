"""get_air_quality: pollution and pollen, now and over the asked days or hours."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from tools.weather.answers import errors, intervals, rows, wording
from tools.weather.answers.envelope import Number, PlaceAnswer, envelope
from tools.weather.answers.places import Site
from tools.weather.datasets import catalogue
from tools.weather.domain import air, clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import AirQuality, Moment
from tools.weather.domain.units import PLAIN, WHOLE
from tools.weather.mcp.arguments import WEATHER, OutlookArguments
from tools.weather.sources.open_meteo.air_quality import PLANTS, POLLUTANTS
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served

_TITLES = {"us_aqi": "US AQI", "european_aqi": "European AQI", "pm2_5": "PM2.5", "pm10": "PM10"}


class AirIndexes(BaseModel):
    us_aqi: Number = None
    us_aqi_category: str | None = None
    european_aqi: Number = None
    european_aqi_category: str | None = None


class AirHour(AirIndexes):
    time: str
    pm2_5: Number = None
    pm10: Number = None
    ozone: Number = None
    nitrogen_dioxide: Number = None
    sulphur_dioxide: Number = None
    carbon_monoxide: Number = None
    pollen: dict[str, float] | None = None


class AirDay(AirIndexes):
    """A day's highest value of each index and of each kind of pollen."""

    date: str
    pollen: dict[str, float] | None = None


class AirUnits(BaseModel):
    pollutants: str = "µg/m³"
    pollen: str = "grains/m³"


class AirQualityAnswer(PlaceAnswer):
    units: AirUnits
    current: AirHour
    daily: list[AirDay]
    hourly: list[AirHour] | None = None

    def details(self) -> Iterator[str]:
        now = self.current
        pollutants = _listed(vars(now), POLLUTANTS)
        yield f"Pollutants at {now.time}, in {self.units.pollutants}: {pollutants}."
        if now.pollen:
            yield f"Pollen at {now.time}, in {self.units.pollen}: {_listed(now.pollen, PLANTS)}."
        if self.hourly:
            names = ("time", *air.INDEXES, *POLLUTANTS, "pollen")
            yield wording.table(
                list(map(vars, self.hourly)),
                {name: _title(name) for name in names},
                time=rows.short_times([hour.time for hour in self.hourly]),
                pollen=[
                    _pollen_levels(hour.pollen) if hour.pollen else None for hour in self.hourly
                ],
            )
        yield "\n".join(
            f"{day.date}, at worst: {_indexes(vars(day))}"
            + (f"; pollen {_pollen_levels(day.pollen)}" if day.pollen else "")
            for day in self.daily
        )


@tool(
    scope=WEATHER,
    title="Air quality",
    instructions="pollen too.",
    examples=[{"city": "Delhi"}],
)
@errors.as_tool_errors()
def get_air_quality(arguments: OutlookArguments, call: Call) -> AirQualityAnswer:
    """US and European air quality indexes, pollutants, and in Europe pollen, now or up to five days
    ahead."""
    site = arguments.locate(call, *arguments.unused_units)
    asked = arguments.asked(site.place.zone, 3, arguments.level_of_detail(call))
    served = catalogue.AIR_QUALITY.get(site.subject, call)
    return build_answer(site, served, asked, is_now=arguments.is_now)


def build_answer(
    site: Site, served: Served[AirQuality], asked: AskedTime, *, is_now: bool
) -> AirQualityAnswer:
    """If the caller named no time, `is_now` is set, and the summary leads with the present."""
    place, now, hours = site.place, served.data.current, served.data.hours
    rated = [hour for hour in hours if hour.values.keys() & air.INDEXES]
    this_hour = next((hour.values for hour in hours if 0 <= now.time - hour.time < HOUR), {})
    indexes = _indexes(now.values) or "no index is available"
    present = f"{indexes} on {wording.moment(now.time, place.zone)}"
    if is_now and not any(hour.time + HOUR > now.time for hour in rated):
        summary = f"{site.label}: {present}. There is no outlook right now."
    else:
        reached, note = intervals.covered_time(asked, rated, "air forecast")
        ahead = intervals.hours_within(hours, reached)
        outlook = f"{wording.asked_time(reached)}: {_outlook(ahead, place)}."
        summary = wording.sentences(
            f"{site.label}: {present}. {outlook}" if is_now else f"{site.label}, {outlook}",
            _pollen(ahead, place, has_any=any(_pollen_of(hour.values) for hour in hours)),
            note,
        )
    return AirQualityAnswer(
        **envelope(site, served, summary),
        units=AirUnits(),
        current=_hour(now.time, now.values | _pollen_of(this_hour), place),
        daily=list(_days(hours, asked)),
        hourly=[_hour(h.time, h.values, place) for h in intervals.hours_within(hours, asked)]
        if asked.names_hours
        else None,
    )


def _hour(time: int, values: Mapping[str, float], place: Location) -> AirHour:
    pollutants = {name: PLAIN(values.get(name)) for name in POLLUTANTS}
    return AirHour(time=clock.iso(time, place.zone), **pollutants, **_rated(values))


def _days(hours: Sequence[Moment], asked: AskedTime) -> Iterator[AirDay]:
    for day in asked.days:
        whole = AskedTime(asked.zone, [day], [clock.whole_day(day, asked.zone)])
        worst = _peaks(intervals.hours_within(hours, whole), (*air.INDEXES, *PLANTS))
        if worst.keys() & air.INDEXES:
            yield AirDay(date=day.isoformat(), **_rated(worst))


def _peaks(hours: Sequence[Moment], names: Sequence[str]) -> dict[str, float]:
    return {name: hour.values[name] for name in names if (hour := intervals.peak_hour(hours, name))}


def _rated(values: Mapping[str, float]) -> dict[str, Any]:
    rated: dict[str, Any] = {"pollen": _pollen_of(values) or None}
    for name, index in air.INDEXES.items():
        if name in values:
            rated |= {name: WHOLE(values[name]), f"{name}_category": index.category(values[name])}
    return rated


def _outlook(hours: Sequence[Moment], place: Location) -> str:
    peaks = _peaks(hours, list(air.INDEXES))
    if not peaks:
        return "no index is available"
    leading = next(iter(peaks))
    worst, best = (
        intervals.peak_hour(hours, leading),
        intervals.peak_hour(hours, leading, lowest=True),
    )
    if worst is None or best is None or worst is best:
        return _indexes(peaks) if len(hours) == 1 else f"at worst {_indexes(peaks)}"
    return (
        f"at worst {_indexes(peaks)}. The {_title(leading)} peaks on "
        f"{wording.moment(worst.time, place.zone)}, and is lowest on "
        f"{wording.moment(best.time, place.zone)}, at {WHOLE(best.values[leading])} "
        f"({air.INDEXES[leading].category(best.values[leading])})"
    )


def _pollen(hours: Sequence[Moment], place: Location, *, has_any: bool) -> str:
    peaks = _peaks(hours, PLANTS)
    if not peaks:
        if has_any:
            return "No pollen data for that time: it reaches about four days ahead."
        return (
            "No pollen data: there is none outside Europe, or out of season. "
            "The indexes do not count pollen."
        )
    plant = max(peaks, key=lambda each: peaks[each] / air.POLLEN_THRESHOLDS[each][0])
    worst = intervals.peak_hour(hours, plant)
    day = wording.day(clock.local(worst.time, place.zone).date()) if worst else ""
    peak_day = f", with {plant} highest on {day}" if peaks[plant] else ""
    last = max(hour.time for hour in hours if _pollen_of(hour.values))
    until = (
        "in that time"
        if last == hours[-1].time
        else f"up to {wording.moment(last + HOUR, place.zone)}"
    )
    return f"Pollen {until} is at worst {_pollen_levels(peaks)}{peak_day}."


def _pollen_of(values: Mapping[str, float]) -> dict[str, float]:
    return {plant: values[plant] for plant in PLANTS if plant in values}


def _pollen_levels(grains: Mapping[str, float]) -> str:
    """Word pollen counts, as "high (grass 80, high; birch 45, moderate)", without the low ones."""
    ranks = {plant: air.pollen_rank(plant, count) for plant, count in grains.items()}
    raised = sorted(filter(ranks.get, ranks), key=lambda plant: -ranks[plant])
    each = "; ".join(f"{p} {grains[p]:g}, {air.POLLEN_LEVELS[ranks[p]]}" for p in raised)
    return air.POLLEN_LEVELS[max(ranks.values())] + (f" ({each})" if each else "")


def _indexes(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{_title(name)} {WHOLE(values[name])} ({index.category(values[name])})"
        for name, index in air.INDEXES.items()
        if values.get(name) is not None
    )


def _listed(values: Mapping[str, Any], names: Sequence[str]) -> str:
    return ", ".join(f"{_title(n)} {values[n]:g}" for n in names if values.get(n) is not None)


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))
