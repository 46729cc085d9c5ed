"""get_marine: waves, swell and tides, now and over the asked days or hours."""

import time
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from tools.weather.answers import errors, intervals, rows, summaries, warnings, wording
from tools.weather.answers.all_clear import assess
from tools.weather.answers.envelope import Number, PlaceAnswer, envelope
from tools.weather.answers.places import Site, choice_notes
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, warning_checks
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import almanac, clock
from tools.weather.domain.almanac import Tide
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HALF_MINUTE
from tools.weather.domain.readings import Day, Marine, Moment
from tools.weather.domain.units import PLAIN, WHOLE, System, compass
from tools.weather.mcp.arguments import WEATHER, OutlookArguments
from weathermcp.family import Call, ToolError, tool
from weathermcp.family.datasets import Served

TIDES_IN_SUMMARY = 4


class SeaHour(BaseModel):
    time: str
    wave_height: Number = None
    wave_direction: Number = None
    wave_period: Number = None
    swell_height: Number = None
    swell_direction: Number = None
    swell_period: Number = None
    sea_temperature: Number = None


class SeaDay(BaseModel):
    date: str
    wave_height_max: Number = None
    wave_direction: Number = None
    wave_period_max: Number = None
    swell_height_max: Number = None


class TideRow(BaseModel):
    time: str
    kind: Literal["high", "low"]
    height: Number


class SeaUnits(BaseModel):
    wave_height: str
    temperature: str
    period: str = "s"
    direction: str = "degrees, coming from"


class MarineAnswer(WithWarnings, PlaceAnswer):
    units: SeaUnits
    current: SeaHour
    daily: list[SeaDay]
    hourly: list[SeaHour] | None = None
    tides: list[TideRow] | None = None

    def details(self) -> Iterator[str]:
        headings = {
            "date": "Day",
            "wave_height_max": f"Highest waves {self.units.wave_height}",
            "wave_direction": "From °",
            "wave_period_max": "Period s",
            "swell_height_max": "Highest swell",
        }
        yield wording.table(list(map(vars, self.daily)), headings)
        hours, height = self.hourly or [], self.units.wave_height
        headings = {
            "time": "Time",
            "wave_height": f"Waves {height}",
            "wave_direction": "From °",
            "wave_period": "Period s",
            **{"swell_height": "Swell", "swell_direction": "From °", "swell_period": "Period s"},
            "sea_temperature": f"Sea {self.units.temperature}",
        }
        yield wording.table(
            list(map(vars, hours)), headings, time=rows.short_times([each.time for each in hours])
        )
        tides = self.tides or []
        headings = {"time": "Tide at", "kind": "Kind", "height": f"Height {height}"}
        yield wording.table(
            list(map(vars, tides)), headings, time=rows.short_times([each.time for each in tides])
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
    asked = arguments.asked(site.place.zone, 5, arguments.level_of_detail(call))
    check = warning_checks.begin(site.place, site.language, site.resolved.area)
    served = catalogue.MARINE.get(site.subject, call)
    return build_answer(
        site, served, check.finished(), asked, arguments.system(call), is_now=arguments.is_now
    )


def build_answer(
    site: Site,
    served: Served[Marine],
    check: WarningCheck,
    asked: AskedTime,
    system: System,
    *,
    is_now: bool,
) -> MarineAnswer:
    """If the caller named no time, `is_now` is set, and the summary leads with the present."""
    place, sea = site.place, served.data
    if not sea.is_covered:
        raise ToolError(
            wording.sentences(
                choice_notes(site.resolved),
                "That place is not covered by the marine forecast: it is inland, or in a port "
                "or an estuary. Try a town on the open coast, or a latitude and longitude at sea.",
            )
        )
    days = [day for day in sea.days if day.date in asked.days and "wave_height_max" in day.values]
    levels = [
        (hour.time, hour.values["sea_level"]) for hour in sea.hours if "sea_level" in hour.values
    ]
    first, last = (clock.whole_day(asked.days[end], place.zone) for end in (0, -1))
    end = max(last.end, asked.span.end)
    tides = [
        tide for tide in almanac.find_tides(levels) if first.start <= tide.time + HALF_MINUTE < end
    ]
    if is_now:
        waves, note = _present(sea.current, days, site, system), ""
    else:
        with_waves = [hour for hour in sea.hours if "wave_height" in hour.values]
        reached, note = intervals.covered_time(asked, with_waves, "wave forecast")
        ahead = intervals.hours_within(with_waves, reached)
        waves = f"{site.label}, {wording.asked_time(reached)}: {_over_hours(ahead, site, system)}."
    assessed = assess(site, check, asked.remaining(time.time()).intervals, at_sea=True)
    warning_report = warnings.report(assessed, check, site, with_areas=True)
    summary = wording.sentences(
        warning_report.serious,
        waves,
        warning_report.remark_for_a_plan,
        _tides(tides, asked, system),
        note,
    )
    return MarineAnswer(
        **envelope(site, served, summary, more_credits=warning_report.credits),
        **warning_report.fields,
        units=SeaUnits(
            wave_height=system.wave_height.symbol, temperature=system.temperature.symbol
        ),
        current=_hour(sea.current, site, system),
        daily=[SeaDay(date=day.date.isoformat(), **_converted(day, system)) for day in days],
        hourly=[_hour(hour, site, system) for hour in intervals.hours_within(sea.hours, asked)]
        if asked.names_hours
        else None,
        tides=[
            TideRow(
                time=clock.iso(at + HALF_MINUTE, place.zone),
                kind=kind,
                height=system.wave_height(height),
            )
            for at, kind, height in tides
        ]
        or None,
    )


def _present(now: Moment, days: list[Day], site: Site, system: System) -> str:
    place = site.place
    summary = f"{site.label}, {wording.moment(now.time, place.zone)}: {_sea_state(now, system)}."
    if not days:
        return summary
    roughest = max(days, key=lambda day: day.values["wave_height_max"])
    height = system.wave_height.write(roughest.values["wave_height_max"])
    return (
        f"{summary} Highest waves of {wording.days(days[0].date, days[-1].date)}: {height} on "
        f"{wording.day(roughest.date)}."
    )


def _over_hours(hours: Sequence[Moment], site: Site, system: System) -> str:
    highest, lowest = (
        intervals.peak_hour(hours, "wave_height"),
        intervals.peak_hour(hours, "wave_height", lowest=True),
    )
    if highest is None or lowest is None:
        return "no data"
    if highest is lowest:
        return _sea_state(highest, system)
    heights = (hour.values["wave_height"] for hour in (lowest, highest))
    return (
        f"waves of {summaries.value_range(system.wave_height, *heights)}. At their highest, on "
        f"{wording.moment(highest.time, site.place.zone)}: {_sea_state(highest, system)}"
    )


def _tides(tides: list[Tide], asked: AskedTime, system: System) -> str:
    """Describe the tides nearest to the asked time, preferring those that are still to come."""
    if not tides:
        return "No tides can be told for that time."
    now = time.time()
    coming = [tide for tide in tides if tide.time >= now] or tides

    def distance(tide: Tide) -> float:
        return min(max(start - tide.time, tide.time - end, 0) for start, end in asked.intervals)

    nearest = sorted(sorted(coming, key=distance)[:TIDES_IN_SUMMARY])
    parts = (
        f"{kind} on {wording.moment(at + HALF_MINUTE, asked.zone)} "
        f"({system.wave_height.write(height)})"
        for at, kind, height in nearest
    )
    return (
        f"Tides{' (all past)' * (coming[-1].time < now)}: {'; '.join(parts)}. They are a model's, "
        "above mean sea level and not chart datum, and not for navigation."
    )


def _hour(hour: Moment, site: Site, system: System) -> SeaHour:
    return SeaHour(time=clock.iso(hour.time, site.place.zone), **_converted(hour, system))


def _converted(readings: Moment | Day, system: System) -> dict[str, float | None]:
    """Convert each reading by the second word of its name, as `height` in `wave_height_max`."""
    units = {"height": system.wave_height, "temperature": system.temperature, "direction": WHOLE}
    return {
        name: units.get(name.split("_")[1], PLAIN)(value) for name, value in readings.values.items()
    }


def _sea_state(now: Moment, system: System) -> str:
    values, phrases = now.values, []
    for kind, noun in (("wave", "waves"), ("swell", "swell")):
        if f"{kind}_height" in values:
            phrase = f"{noun} of {system.wave_height.write(values[f'{kind}_height'])}"
            if f"{kind}_direction" in values:
                phrase += f" from the {compass(values[f'{kind}_direction'])}"
            if f"{kind}_period" in values:
                phrase += f" every {PLAIN(values[f'{kind}_period'])} s"
            phrases.append(phrase)
    if "sea_temperature" in values:
        phrases.append(f"sea at {system.temperature.write(values['sea_temperature'])}")
    return "; ".join(phrases) or "no current reading"
