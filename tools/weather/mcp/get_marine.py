"""get_marine: waves, swell and tides, now and over the asked days or hours."""

import time
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from typing import Any, Literal, Required, cast

from pydantic import BaseModel, SkipValidation
from typing_extensions import TypedDict

from tools.weather.answers import errors, intervals, phrases, rows, warnings, wording
from tools.weather.answers.all_clear import assess
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, envelope, fitted
from tools.weather.answers.phrases import Calendar
from tools.weather.answers.places import Site, choice_notes
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, warning_checks
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import almanac, clock
from tools.weather.domain.almanac import Tide
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HALF_MINUTE, Interval
from tools.weather.domain.readings import Day, Marine, Moment
from tools.weather.domain.units import PLAIN, WHOLE, System, compass
from tools.weather.mcp.arguments import WEATHER, OutlookArguments
from weathermcp.family import Call, ToolError, tool
from weathermcp.family.datasets import Served

TIDES_A_DAY = 4  # A summary gives the heights of this many.
MAX_DAYS_WITH_SWELL = 3
NOT_FOR_NAVIGATION = "Modelled, from mean sea level; not for navigation."


class SeaHour(TypedDict, total=False):
    time: Required[str]
    wave_height: float
    wave_direction: float
    wave_period: float
    swell_height: float
    swell_direction: float
    swell_period: float
    sea_temperature: float


class SeaDay(TypedDict, total=False):
    date: Required[str]
    wave_height_max: float
    wave_direction: float
    wave_period_max: float
    swell_height_max: float


class TideRow(TypedDict):
    time: str
    kind: Literal["high", "low"]
    height: float


class SeaUnits(BaseModel):
    wave_height: str
    temperature: str
    period: str = "s"
    direction: str = "degrees, coming from"


class MarineAnswer(WithWarnings, PlaceAnswer):
    units: SeaUnits
    current: SkipValidation[SeaHour]
    daily: SkipValidation[list[SeaDay] | None] = None
    hourly: SkipValidation[list[SeaHour] | None] = None
    tides: SkipValidation[list[TideRow] | None] = None

    def details(self) -> Iterator[str]:
        headings = {
            "date": "Day",
            "wave_height_max": f"Highest waves {self.units.wave_height}",
            "wave_direction": "From °",
            "wave_period_max": "Period s",
            "swell_height_max": "Highest swell",
        }
        yield wording.table(self.daily or [], headings)
        hours, height = self.hourly or [], self.units.wave_height
        headings = {
            "time": "Time",
            "wave_height": f"Waves {height}",
            "wave_direction": "From °",
            "wave_period": "Period s",
            "swell_height": "Swell",
            "swell_direction": "From °",
            "swell_period": "Period s",
            "sea_temperature": f"Sea {self.units.temperature}",
        }
        yield wording.table(
            hours, headings, time=rows.short_times([each["time"] for each in hours])
        )
        tides = self.tides or []
        headings = {"time": "Tide at", "kind": "Kind", "height": f"Height {height}"}
        yield wording.table(
            tides, headings, time=rows.short_times([each["time"] for each in tides])
        )


@tool(
    scope=WEATHER,
    title="Sea conditions",
    instructions="waves, tides.",
    examples=[{"city": "Biarritz"}],
)
@errors.as_tool_errors()
def get_marine(arguments: OutlookArguments, call: Call) -> MarineAnswer:
    """Waves, swell, tides and sea temperature, now or up to a week ahead. For wind use
    get_forecast. Not for navigation."""
    site = arguments.locate(call)
    system, detail = arguments.system(call), arguments.level_of_detail(call)
    asked = arguments.asked(site.place.zone, 5, detail)
    check = warning_checks.begin(site.resolved, site.language)
    served = catalogue.MARINE.get(site.subject, call)
    return build_answer(
        site, served, check.finished(), asked, system, detail, is_now=arguments.is_now
    )


def build_answer(
    site: Site,
    served: Served[Marine],
    check: WarningCheck,
    asked: AskedTime,
    system: System,
    detail: Detail,
    *,
    is_now: bool,
) -> MarineAnswer:
    """If the caller named no time, `is_now` is set, and the summary leads with the present."""
    place, sea = site.place, served.data
    if not sea.is_covered:
        raise ToolError(
            wording.sentences(
                f"{site.label} is not covered by the marine forecast: it is inland, or in a port "
                "or an estuary. Try a town on the open coast, or a latitude and longitude at sea.",
                choice_notes(site.resolved),
            )
        )
    days = [day for day in sea.days if day.date in asked.days and "wave_height_max" in day.values]
    tides, remaining = _tides_of_days(sea, asked), asked.remaining(time.time())
    if is_now:
        when, note = wording.moment(sea.current.time, place.zone), ""
        outlook = _outlook(sea, days, remaining, system, detail)
        waves = wording.sentences(_sea_state(sea.current, system), outlook)
        told = tides_to_say(tides, [], time.time())
    else:
        with_waves = [hour for hour in sea.hours if "wave_height" in hour.values]
        reached, note = intervals.covered_time(remaining, with_waves, "wave forecast")
        # The present reading is not always its hour's, and must not seem to lie outside the range.
        ahead = intervals.hours_within([*with_waves, sea.current], reached)
        when = wording.asked_time(reached)
        waves = _over_hours(ahead, days if detail.has_rows else [], reached, system)
        told = tides_to_say(tides, reached.intervals, time.time())
    assessed = assess(site, check, remaining.intervals, at_sea=True)
    warning_report = warnings.report(assessed, check, site, with_areas=True)
    present = sea.current
    if not (is_now or detail.has_rows):  # The question is about another time.
        present = Moment(time=present.time, values={})
    has_hours = asked.names_hours and detail.has_rows

    def with_tides(count: int) -> MarineAnswer:
        summary = wording.sentences(
            f"{site.label}, {when}.",
            warning_report.opening,
            waves,
            _tides(told, count, asked, system, detail),
            warning_report.remark_for_a_plan,
            note,
        )
        return MarineAnswer(
            **envelope(site, served, summary, more_credits=warning_report.credits, detail=detail),
            **warning_report.fields,
            units=SeaUnits(
                wave_height=system.wave_height.symbol, temperature=system.temperature.symbol
            ),
            current=_hour(present, site, system),
            daily=[_day(day, system) for day in days] if detail.has_rows else None,
            hourly=[_hour(hour, site, system) for hour in intervals.hours_within(sea.hours, asked)]
            if has_hours
            else None,
            tides=[_tide(tide, site, system) for tide in tides if detail.has_rows] or None,
        )

    counts = range(len(told), TIDES_A_DAY, -TIDES_A_DAY) or [len(told)]
    return fitted(map(with_tides, counts), detail)


def _tides_of_days(sea: Marine, asked: AskedTime) -> list[Tide]:
    """The tides of the whole of each asked day. Their times round to the nearest minute."""
    levels = [
        (hour.time, hour.values["sea_level"]) for hour in sea.hours if "sea_level" in hour.values
    ]
    first, last = (clock.whole_day(asked.days[end], asked.zone) for end in (0, -1))
    tides = (tide._replace(time=tide.time + HALF_MINUTE) for tide in almanac.find_tides(levels))
    return [tide for tide in tides if first.start <= tide.time < max(last.end, asked.span.end)]


def _hour(hour: Moment, site: Site, system: System) -> SeaHour:
    return cast(
        SeaHour, {"time": clock.iso(hour.time, site.place.zone), **_converted(hour, system)}
    )


def _day(day: Day, system: System) -> SeaDay:
    return cast(SeaDay, {"date": day.date.isoformat(), **_converted(day, system)})


def _tide(tide: Tide, site: Site, system: System) -> TideRow:
    at, height = clock.iso(tide.time, site.place.zone), system.wave_height(tide.height)
    return cast(TideRow, {"time": at, "kind": tide.kind, "height": height})


def _converted(readings: Moment | Day, system: System) -> dict[str, Any]:
    """Convert a row's readings, each by its second word, as `height` in `wave_height_max`."""
    units = {"height": system.wave_height, "temperature": system.temperature, "direction": WHOLE}
    row = SeaDay if isinstance(readings, Day) else SeaHour
    return {
        name: units.get(name.split("_")[1], PLAIN)(readings.values[name])
        for name in row.__annotations__
        if name in readings.values
    }


def tides_to_say(tides: Sequence[Tide], asked: Sequence[Interval], now: float) -> list[Tide]:
    """Every tide of the asked hours, and the nearest high or low if they have none.

    With no hours asked, those are the next high and the next low.
    """

    def distance(tide: Tide) -> tuple[bool, float]:
        gaps = (max(start - tide.time, tide.time - end) for start, end in asked)
        return tide.time < now, min(gaps, default=abs(tide.time - now))

    told = [tide for tide in tides if any(start <= tide.time < end for start, end in asked)]
    for kind in {tide.kind for tide in tides} - {tide.kind for tide in told}:
        told.append(min((tide for tide in tides if tide.kind == kind), key=distance))
    return sorted(told)


def _tides(
    tides: Sequence[Tide], count: int, asked: AskedTime, system: System, detail: Detail
) -> str:
    """Word the tides. Of many, give the first few, or without rows the times of `count`."""
    if not tides:
        return "No tides can be told for that time."
    if len(tides) <= TIDES_A_DAY:
        text = f"Tides: {_with_heights(tides, asked, system)}."
    elif detail.has_rows:
        text = f"First tides: {_with_heights(tides[:TIDES_A_DAY], asked, system)}."
    else:
        text = wording.sentences(
            *(_times_of(kind, tides[:count], asked, system) for kind in ("high", "low")),
            "Later tides are left out." if tides[count:] else "",
        )
    return f"{text} {NOT_FOR_NAVIGATION}"


def _with_heights(tides: Sequence[Tide], asked: AskedTime, system: System) -> str:
    parts = []
    for day, of_day in _by_day(tides, asked):
        name = "" if [day] == asked.days else Calendar.for_asked(asked).day(day)
        each = (
            f"{kind} {wording.time(at, asked.zone)} "
            f"({system.wave_height.write(height)}{', past' * (at < time.time())})"
            for at, kind, height in of_day
        )
        parts.append(wording.sentences(name, ", ".join(each)))
    return "; ".join(parts)


def _times_of(kind: str, tides: Sequence[Tide], asked: AskedTime, system: System) -> str:
    """As "High tides (to 1.5 m): Sun 05:27 17:52, Mon 06:18 18:43."."""
    if not (own := [tide for tide in tides if tide.kind == kind]):
        return ""
    extreme = (max if kind == "high" else min)(tide.height for tide in own)
    parts = (
        f"{day:%a} {' '.join(wording.time(tide.time, asked.zone) for tide in of_day)}"
        for day, of_day in _by_day(own, asked)
    )
    return f"{kind.title()} tides (to {system.wave_height.write(extreme)}): {', '.join(parts)}."


def _by_day(tides: Sequence[Tide], asked: AskedTime) -> Iterator[tuple[date, Iterator[Tide]]]:
    return groupby(tides, lambda tide: clock.local(tide.time, asked.zone).date())


def coming_peaks(sea: Marine, days: Sequence[Day], asked: AskedTime) -> dict[date, float]:
    """The highest waves of each day. Of the first, only the hours that are asked for count."""
    peaks = {day.date: day.values["wave_height_max"] for day in days}
    first = asked._replace(intervals=asked.intervals[:1])
    if hour := intervals.peak_hour(intervals.hours_within(sea.hours, first), "wave_height"):
        peaks[asked.days[0]] = hour.values["wave_height"]
    return peaks


def _outlook(
    sea: Marine, days: Sequence[Day], asked: AskedTime, system: System, detail: Detail
) -> str:
    """Say how high the waves get from now on, and account for a higher row for today."""
    unit, peaks = system.wave_height, coming_peaks(sea, days, asked)
    if not peaks:
        return ""
    roughest, present = max(peaks, key=peaks.__getitem__), sea.current.values.get("wave_height", 0)
    highest = max(peaks[roughest], present)
    when = Calendar.for_asked(asked)
    text = f"No higher through {when.day(max(peaks))}"
    if unit.spoken(highest) > unit.spoken(present):
        text = f"Building to {unit.say(highest)} on {when.day(roughest)}"
    earlier = max((day.values["wave_height_max"] for day in days), default=0)
    if detail.has_rows and unit.spoken(earlier) > unit.spoken(highest):
        text += f", after {unit.say(earlier)} earlier today"
    return f"{text}."


def _over_hours(
    hours: Sequence[Moment], days: Sequence[Day], asked: AskedTime, system: System
) -> str:
    """Word the waves of the asked hours. `days` are the daily rows, which cover whole days."""
    highest = intervals.peak_hour(hours, "wave_height")
    lowest = intervals.peak_hour(hours, "wave_height", lowest=True)
    if highest is None or lowest is None:
        return "No data on waves for that time."
    unit = system.wave_height
    low, high = lowest.values["wave_height"], highest.values["wave_height"]
    height = phrases.value_range(unit, low, high)
    if unit.spoken(low) != unit.spoken(high):
        height += f", highest {Calendar.for_asked(asked).at(highest.time)},"
    if len(asked.days) > MAX_DAYS_WITH_SWELL:  # One hour's swell says little of so many days.
        kept = {name: n for name, n in highest.values.items() if not name.startswith("swell")}
        highest = Moment(time=highest.time, values=kept)
    of_days = max((day.values["wave_height_max"] for day in days), default=0)
    is_higher = unit.spoken(of_days) > unit.spoken(high)
    return wording.sentences(
        _sea_state(highest, system, height),
        f"Outside these hours, waves reach {unit.say(of_days)}." if is_higher else "",
    )


def _sea_state(hour: Moment, system: System, wave_height: str = "") -> str:
    """Word an hour's waves, swell and temperature. `wave_height` replaces the hour's own."""
    values, parts, last_direction = hour.values, [], ""
    for kind, noun, height in (("wave", "waves", wave_height), ("swell", "swell", "")):
        if f"{kind}_height" not in values:
            continue
        phrase = f"{noun} {height or system.wave_height.say(values[f'{kind}_height'])}"
        degrees = values.get(f"{kind}_direction")
        if degrees is not None and compass(degrees) != last_direction:
            last_direction = compass(degrees)
            phrase += f" from the {last_direction}"
        if f"{kind}_period" in values:
            phrase += f" every {PLAIN.spoken(values[f'{kind}_period'])} s"
        parts.append(phrase.rstrip(","))
    if "sea_temperature" in values:
        parts.append(f"sea {system.temperature.say(values['sea_temperature'])}")
    return wording.as_sentence(parts) or "There is no current reading."
