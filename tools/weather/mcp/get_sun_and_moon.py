"""get_sun_and_moon: the sun's and the moon's times, which are calculated and need no upstream."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Required, cast
from zoneinfo import ZoneInfo

from pydantic import Field, SkipValidation

from tools.weather.answers import errors, phrases, rows, wording
from tools.weather.answers.detail import FULL, NORMAL, Detail
from tools.weather.answers.envelope import PlaceAnswer, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.domain import almanac, asked_time, clock
from tools.weather.domain.almanac import DARK_DEGREES, GOLDEN_DEGREES, TWILIGHT_DEGREES, Daylight
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.location import Location
from tools.weather.domain.units import WHOLE
from tools.weather.mcp.arguments import WEATHER, DetailArgument, PointArguments, When
from weathermcp.family import Call, ToolError, tool

MAX_DAYS = FULL.max_rows
MAX_NORMAL_DAYS = 31  # A row here is larger than a forecast's.
# A summary gives each day's sunrise and sunset for this many days: beside rows, and without them.
DAYS_BESIDE_ROWS, DAYS_WITHOUT_ROWS = 3, 31

_ONE_POLAR_STATE = ({"polar_night"}, {"midnight_sun"})
_TIMES = {
    "dark_end": "Dark until",
    "dawn": "Dawn",
    "sunrise": "Sunrise",
    "golden_morning_end": "Golden until",
    "golden_evening_start": "Golden from",
    "sunset": "Sunset",
    "dusk": "Dusk",
    "dark_start": "Dark from",
    "moonrise": "Moonrise",
    "moonset": "Moonset",
}


class SkyArguments(DetailArgument, PointArguments):
    start: When = Field(None, description="YYYY-MM-DD, today (default) or friday.")
    days: int | None = Field(None, ge=1, le=MAX_DAYS, description="Default: 1.")


class SkyDay(rows.Dated, rows.SunTimes, total=False):
    dawn: str
    dusk: str
    golden_morning_end: str
    golden_evening_start: str
    dark_start: str
    dark_end: str
    moon_phase: Required[almanac.Phase]
    moon_illumination: Required[float]
    moonrise: str
    moonset: str


class SkyAnswer(PlaceAnswer):
    daily: SkipValidation[list[SkyDay] | None] = None

    def details(self) -> Iterator[str]:
        if not self.daily:
            return
        others = {"daylight": "Daylight", "moon_phase": "Moon", "moon_illumination": "Lit %"}
        yield wording.table(
            self.daily,
            {"date": "Day"} | _TIMES | others,
            date=rows.short_dates(self.daily),
            **{
                name: [wording.time_in(cast(str | None, day.get(name))) for day in self.daily]
                for name in _TIMES
            },
        )


@tool(
    scope=WEATHER,
    title="Sun and moon",
    instructions="sunset.",
    examples=[{"city": "Reykjavik", "days": 7}],
)
@errors.as_tool_errors()
def get_sun_and_moon(arguments: SkyArguments, call: Call) -> SkyAnswer:
    """Sunrise, sunset, twilight, golden hour, darkness, and the moon's phases and times, on any
    date."""
    site, sent = arguments.locate(call), TimeArguments(arguments.start, days=arguments.days)
    detail = arguments.level_of_detail(call)
    asked = asked_time.any_dates(time.time(), site.place.zone, sent, MAX_DAYS)
    if detail is NORMAL and len(asked.days) > MAX_NORMAL_DAYS:
        raise ToolError(
            f"That is more than fits in one answer. Ask for at most {MAX_NORMAL_DAYS} days, or set "
            f"detail to summary or full for up to {MAX_DAYS}."
        )
    return build_answer(site, asked, detail)


def build_answer(site: Site, asked: AskedTime, detail: Detail) -> SkyAnswer:
    place, days = site.place, asked.days
    daily = [_day(place, day) for day in days if detail.has_rows]
    first_day = ""
    if len(days) <= 7 and len(daily) < 2:  # Beside several rows, one day's details say little.
        row = daily[0] if daily else _day(place, days[0])
        first_day = wording.sentences(
            _golden_hour(row, place, days[0]),
            _twilight(row, place, days[0], is_whole=not daily),
            _moon(row),
        )
    if first_day and len(days) > 1:
        first_day = f"On {days[0]:%A}: {first_day[0].lower()}{first_day[1:]}"
    summary = wording.sentences(
        f"{site.label}, {wording.days(days[0], days[-1], with_year=True)}.",
        _sun(place, days, DAYS_BESIDE_ROWS if daily else DAYS_WITHOUT_ROWS),
        first_day,
        _moon_dates(days, place.zone),
        wording.caveats(asked),
    )
    answer = SkyAnswer(**envelope(site, None, summary, detail=detail), daily=daily or None)
    return fitted([answer], detail)


def _day(place: Location, day: date) -> SkyDay:
    twilight, golden, dark = (
        almanac.sun_crossings(place, day, degrees)
        for degrees in (TWILIGHT_DEGREES, GOLDEN_DEGREES, DARK_DEGREES)
    )
    lunar = almanac.moon_on(place, day)
    instants = {
        "dark_end": dark.rising,
        "dawn": twilight.rising,
        "golden_morning_end": golden.rising,
        "golden_evening_start": golden.setting,
        "dusk": twilight.setting,
        "dark_start": dark.setting,
        "moonrise": lunar.rises,
        "moonset": lunar.sets,
    }
    times = {name: clock.iso(at, place.zone) for name, at in instants.items() if at is not None}
    moon = {"moon_phase": lunar.phase, "moon_illumination": WHOLE(lunar.illumination)}
    return cast(SkyDay, {**rows.dated(day), **rows.sun_times(place, day), **times, **moon})


def _sun(place: Location, days: Sequence[date], most_listed: int) -> str:
    """Sunrise and sunset: of one day, of each day, or else their earliest and latest."""
    lights = {day: almanac.daylight(place, day) for day in days}
    lengths = {day: n for day, light in lights.items() if (n := minutes_of_daylight(light))}
    if len(days) == 1 or {light.polar for light in lights.values()} in _ONE_POLAR_STATE:
        length = f"{_length(lengths[days[0]])} of daylight." if lengths else ""
        return wording.sentences(phrases.daylight(rows.sun_times(place, days[0])), length)
    if len(days) <= most_listed:
        parts = (
            f"{_brief_date(day, days)} {_span(light, place.zone)}" for day, light in lights.items()
        )
        times = f"Sunrise to sunset: {', '.join(parts)}."
    else:
        times = wording.sentences(
            _extremes("Sunrise", {day: each.sunrise for day, each in lights.items()}, place.zone),
            _extremes("Sunset", {day: each.sunset for day, each in lights.items()}, place.zone),
            _polar_spells(lights),
        )
    if len(days) <= 7 or len(lengths) < len(days):
        return times
    shortest, longest = (_length(pick(lengths.values())) for pick in (min, max))
    return f"{times} Daylight lasts {' to '.join(dict.fromkeys((shortest, longest)))}."


def minutes_of_daylight(light: Daylight) -> int | None:
    if light.sunrise is None or light.sunset is None or light.sunset < light.sunrise:
        return None
    return int(light.sunset // 60 - light.sunrise // 60)


def earliest_and_latest(times: Mapping[date, float], zone: ZoneInfo) -> tuple[date, date]:
    """The dates of the earliest and the latest clock time. A sunset after midnight is late."""

    def on_the_clock(day: date) -> timedelta:
        wall = clock.local(times[day], zone).replace(tzinfo=None)
        return wall - datetime(day.year, day.month, day.day)  # noqa: DTZ001

    return min(times, key=on_the_clock), max(times, key=on_the_clock)


def _extremes(event: str, times: Mapping[date, float | None], zone: ZoneInfo) -> str:
    known = {day: at for day, at in times.items() if at is not None}
    if not known:
        return ""
    ends = {wording.time(known[day], zone): day for day in earliest_and_latest(known, zone)}
    if len(ends) == 1:
        return f"{event} at {next(iter(ends))}."
    earliest, latest = (f"{at} ({day.day} {day:%B})" for at, day in ends.items())
    return f"{event} between {earliest} and {latest}."


def _polar_spells(lights: Mapping[date, Daylight]) -> str:
    parts = []
    for state, spell in groupby(lights, lambda day: lights[day].polar):
        days = list(spell)
        ends = dict.fromkeys(f"{day.day} {day:%B}" for day in (days[0], days[-1]))
        parts += [f"{state.replace('_', ' ')} {' to '.join(ends)}"] if state else []
    return wording.as_sentence(parts)


def _span(light: Daylight, zone: ZoneInfo) -> str:
    if light.polar:
        return light.polar.replace("_", " ")
    return _between(*(None if at is None else clock.iso(at, zone) for at in light[:2]))


def _length(minutes: int) -> str:
    return f"{minutes // 60} h {minutes % 60} min"


def _brief_date(day: date, days: Sequence[date]) -> str:
    return f"{day:%A}" if len(days) <= 7 else f"{day.day} {day:%b}"


def moon_dates(phase: almanac.Phase, days: Sequence[date], zone: ZoneInfo) -> list[date]:
    """Each of the days that has the phase, or else the next date that has it."""
    found = [almanac.next_moon_phase(phase, days[0], zone)]
    while (soonest := found[-1] + timedelta(days=28)) <= days[-1]:  # A lunar month is over 29.
        found.append(almanac.next_moon_phase(phase, soonest, zone))
    return [day for day in found if day <= days[-1]] or found


def _moon_dates(days: Sequence[date], zone: ZoneInfo) -> str:
    phases: tuple[almanac.Phase, ...] = ("full_moon", "new_moon")
    found = sorted((moon_dates(phase, days, zone), phase) for phase in phases)
    month = "%B" if len(days) <= MAX_NORMAL_DAYS else "%b"
    return wording.as_sentence(
        f"{phase.replace('_', ' ')} {wording.listed([f'{day.day} {day:{month}}' for day in dates])}"
        for dates, phase in found
    )


def _golden_hour(day: SkyDay, place: Location, when: date) -> str:
    if day.get("daylight") == "polar_night":
        return ""  # The summary has said that the sun does not rise.
    if day.get("golden_morning_end") or day.get("golden_evening_start"):
        morning = _between(day.get("sunrise"), day.get("golden_morning_end"))
        evening = _between(day.get("golden_evening_start"), day.get("sunset"))
        return f"Golden hour {' and '.join(filter(None, (morning, evening)))}."
    if almanac.sun_crossings(place, when, GOLDEN_DEGREES).is_above_at_noon:
        return "The sun stays too high for a golden hour."
    whole_day = _between(day.get("sunrise"), day.get("sunset")) or "all day"
    return f"The sun stays low, so the golden hour lasts all of daylight: {whole_day}."


def _twilight(day: SkyDay, place: Location, when: date, *, is_whole: bool) -> str:
    """When it gets light and dark. With `is_whole`, also when full darkness ends."""
    events = {
        "dawn": day.get("dawn"),
        "dusk": day.get("dusk"),
        "fully dark from": day.get("dark_start"),
    }
    if is_whole:
        events = {"fully dark until": day.get("dark_end"), **events}
    parts = [f"{name} {wording.time_in(at)}" for name, at in events.items() if at]
    if not (day.get("dark_start") or day.get("dark_end")):
        is_light = almanac.sun_crossings(place, when, DARK_DEGREES).is_above_at_noon
        parts.append("it never gets fully dark" if is_light else "it is fully dark all day")
    return wording.as_sentence([", ".join(parts)])


def _moon(day: SkyDay) -> str:
    phase = day["moon_phase"].removesuffix("_moon").replace("_", " ")
    events = {"rise": day.get("moonrise"), "set": day.get("moonset")}
    in_order = sorted(events.items(), key=lambda event: (not event[1], event[1]))
    parts = (
        f"{verb}s {wording.time_in(at)}" if at else f"does not {verb} that day"
        for verb, at in in_order
    )
    times = ", ".join(parts) if any(events.values()) else "neither rises nor sets that day"
    return f"Moon {phase}, {day['moon_illumination']}% lit, {times}."


def _between(start: str | None, end: str | None) -> str:
    if start and end:
        return f"{wording.time_in(start)}-{wording.time_in(end)}"
    if start:
        return f"from {wording.time_in(start)}"
    return f"until {wording.time_in(end)}" if end else ""
