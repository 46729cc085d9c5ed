"""get_sun_and_moon: the sun's and the moon's times, which are calculated and need no upstream."""

import time
from collections.abc import Iterator
from datetime import date
from typing import Required, cast

from pydantic import Field, SkipValidation

from tools.weather.answers import errors, rows, summaries, wording
from tools.weather.answers.envelope import PlaceAnswer, envelope
from tools.weather.answers.places import Site
from tools.weather.domain import almanac, asked_time, clock
from tools.weather.domain.almanac import DARK_DEGREES, GOLDEN_DEGREES, TWILIGHT_DEGREES
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.location import Location
from tools.weather.domain.units import WHOLE
from tools.weather.mcp.arguments import WEATHER, PointArguments, When
from weathermcp.family import Call, tool

MAX_DAYS = 31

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


class SkyArguments(PointArguments):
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
    daily: SkipValidation[list[SkyDay]]

    def details(self) -> Iterator[str]:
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
    return build_answer(site, asked_time.any_dates(time.time(), site.place.zone, sent, MAX_DAYS))


def build_answer(site: Site, asked: AskedTime) -> SkyAnswer:
    place, first = site.place, asked.days[0]
    daily = [_day(place, day) for day in asked.days]
    opening = f"On {wording.day(first)}: " if len(daily) > 1 else ""
    full, new = (
        almanac.next_moon_phase(phase, first, place.zone) for phase in ("full_moon", "new_moon")
    )
    summary = wording.sentences(
        f"{site.label}, {wording.days(first, asked.days[-1], with_year=True)}.",
        opening + summaries.daylight(daily[0]),
        _length_of_day(place, first),
        _golden_hour(daily[0], place, first),
        _twilight(daily[0], place, first),
        _moon(daily[0]),
        f"The next full moon is on {wording.day(full)}, and new moon on {wording.day(new)}.",
        wording.caveats(asked),
    )
    return SkyAnswer(**envelope(site, None, summary), daily=daily)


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


def _length_of_day(place: Location, day: date) -> str:
    light = almanac.daylight(place, day)
    if light.sunrise is None or light.sunset is None or light.sunset < light.sunrise:
        return ""
    hours, minutes = divmod(int(light.sunset // 60 - light.sunrise // 60), 60)
    return f"That is {hours} h {minutes} min of daylight."


def _golden_hour(day: SkyDay, place: Location, when: date) -> str:
    if day.get("daylight") == "polar_night":
        return "There is no golden hour."
    if day.get("golden_morning_end") or day.get("golden_evening_start"):
        morning = _between(day.get("sunrise"), day.get("golden_morning_end"))
        evening = _between(day.get("golden_evening_start"), day.get("sunset"))
        return f"Golden hour: {' and '.join(filter(None, (morning, evening)))}."
    if almanac.sun_crossings(place, when, GOLDEN_DEGREES).is_above_at_noon:
        return "The sun stays too high for a golden hour."
    whole_day = _between(day.get("sunrise"), day.get("sunset")) or "all day"
    return f"The sun stays low, so the golden hour lasts all of daylight: {whole_day}."


def _twilight(day: SkyDay, place: Location, when: date) -> str:
    events = {
        "dawn": day.get("dawn"),
        "dusk": day.get("dusk"),
        "fully dark until": day.get("dark_end"),
        "fully dark from": day.get("dark_start"),
    }
    parts = [f"{name} {wording.time_in(at)}" for name, at in events.items() if at]
    if not (day.get("dark_start") or day.get("dark_end")):
        is_light = almanac.sun_crossings(place, when, DARK_DEGREES).is_above_at_noon
        parts.append("it never gets fully dark" if is_light else "it is fully dark all day")
    return wording.as_sentence(parts)


def _moon(day: SkyDay) -> str:
    events = {"moonrise": day.get("moonrise"), "moonset": day.get("moonset")}
    parts = [
        f"{name} {wording.time_in(at)}" if at else f"no {name} on that date"
        for name, at in events.items()
    ]
    return wording.as_sentence(
        [f"{day['moon_phase'].replace('_', ' ')}, {day['moon_illumination']}% lit", *parts]
    )


def _between(start: str | None, end: str | None) -> str:
    if start and end:
        return f"{wording.time_in(start)}-{wording.time_in(end)}"
    return (
        f"from {wording.time_in(start)}"
        if start
        else f"until {wording.time_in(end)}"
        if end
        else ""
    )
