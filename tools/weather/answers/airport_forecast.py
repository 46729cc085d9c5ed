"""What a summary says about an airport's forecast: all that is left of it, or the asked time."""

from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.answers import airport_wording, times, wording
from tools.weather.domain import aviation, clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.aviation import WORST_FIRST, Taf, TafPeriod
from tools.weather.domain.clock import Interval
from tools.weather.domain.units import System

MOST_CHARACTERS = 900  # For the periods. More would take the text past 2,500 bytes.
ELSEWHERE = (
    'get_forecast with include: ["visibility"] has a model\'s forecast, but not of ceilings.'
)


class _Told(NamedTuple):
    interval: Interval
    qualifier: str
    weather: str


def in_words(
    station_id: str,
    taf: Taf,
    resolved: Sequence[TafPeriod],
    asked: AskedTime | None,
    zone: ZoneInfo,
    system: System,
    now: int,
) -> str:
    issued = f"{clock.local(taf.issued, zone):%a %H:%M}"
    name = f"{station_id}'s forecast (TAF, issued {issued})"
    ahead = [Interval(now, taf.end)] if asked is None else asked.remaining(now).intervals
    periods = aviation.periods_during(resolved, ahead)
    if asked is None:
        return f"{name} to {times.moment(taf.end, zone)}: {_periods(periods, zone, system)}"

    when = times.of_asked(asked.remaining(now))
    reach = f"runs from {times.moment(taf.start, zone)} to {times.moment(taf.end, zone)}"
    if not periods:
        is_later = asked.span.start >= taf.end
        said = f"{name} does not {'reach' if is_later else 'cover'} {when}: it {reach}."
        return wording.sentences(said, ELSEWHERE * is_later)
    if ahead[0].start < taf.start or ahead[-1].end > taf.end:
        covered = asked.remaining(now).inside(Interval(taf.start, taf.end))
        lead = f"{name} {reach}, so it covers only part of {when}. For {times.of_asked(covered)}"
    else:
        lead = f"{name} for {when}"
    if len(periods) == 1:
        return f"{lead}: {_qualifier(periods[0], zone)}{_weather(periods[0], system)}."
    return f"{lead}: {_periods(periods, zone, system)}"


def _periods(periods: Sequence[TafPeriod], zone: ZoneInfo, system: System) -> str:
    """Shortens the periods, then drops the last, until they fit. The categories cover them all."""
    text = _listed(periods, zone, system, is_brief=False)
    note = ""
    count = len(periods)
    while len(text) > MOST_CHARACTERS:
        text = _listed(periods[:count], zone, system, is_brief=True)
        note = "Give start for the full figures of one time."
        if count < len(periods):
            cut = clock.local(periods[count].interval.start, zone)
            note = (
                f"More periods follow from {cut:%a %H:%M}: {_categories(periods[count:])}. {note}"
            )
        count -= 1
    overlap = "Until a change is complete, either state may hold." * ("becoming" in text)
    return wording.sentences(f"{_categories(periods)}.", text and f"{text}.", overlap, note)


def _categories(periods: Sequence[TafPeriod]) -> str:
    """As "VFR to MVFR, possibly IFR at times"."""
    found = [(period.weather.flight_category, period.group.is_temporary) for period in periods]
    ranks = [(WORST_FIRST.index(name), is_temporary) for name, is_temporary in found if name]
    lasting = [rank for rank, is_temporary in ranks if not is_temporary]
    said = []
    if lasting:
        said.append(
            " to ".join(WORST_FIRST[n] for n in dict.fromkeys((max(lasting), min(lasting))))
        )
    if ranks and (worst := min(ranks)[0]) not in lasting:
        said.append(f"possibly {WORST_FIRST[worst]} at times")
    if len(ranks) < len(found):
        said.append("flight category not always known" if ranks else "flight category not known")
    return ", ".join(said)


def _listed(periods: Sequence[TafPeriod], zone: ZoneInfo, system: System, *, is_brief: bool) -> str:
    """Periods that meet, and read the same, are told as one."""
    told: list[_Told] = []
    last_prevailing = None
    for period in periods:
        weather = _briefly(period, system) if is_brief else _weather(period, system)
        new = _Told(period.interval, _qualifier(period, zone), weather)
        if period.group.is_temporary:
            alike = [n for n, old in enumerate(told) if old.qualifier == new.qualifier]
        else:
            alike = [] if last_prevailing is None else [last_prevailing]
        for index in alike:
            old = told[index]
            if old.weather == new.weather and old.interval.end >= new.interval.start:
                end = max(old.interval.end, new.interval.end)
                told[index] = old._replace(interval=Interval(old.interval.start, end))
                break
        else:
            last_prevailing = last_prevailing if period.group.is_temporary else len(told)
            told.append(new)
    return ". ".join(
        f"{_when(each.interval, zone)} {each.qualifier}{each.weather}" for each in told
    )


def _when(stretch: Interval, zone: ZoneInfo) -> str:
    start, end = (clock.local(instant, zone) for instant in stretch)
    return f"{start:%a %H:%M}-{end:{'%H:%M' if start.date() == end.date() else '%a %H:%M'}}"


def _qualifier(period: TafPeriod, zone: ZoneInfo) -> str:
    group = period.group
    if group.change == "BECMG" and period.interval.start < group.end:
        return f"becoming (by {times.time(group.end, zone)}) "
    if not group.is_temporary:
        return ""
    if group.probability:
        return f"{group.probability}% chance{' at times' * (group.change == 'TEMPO')} of "
    return "at times " if group.change == "TEMPO" else "possibly "


def _weather(period: TafPeriod, system: System) -> str:
    weather, group = period.weather, period.group
    parts = (
        weather.flight_category,
        airport_wording.ceiling(weather, system),
        airport_wording.visibility(weather.visibility, system),
        airport_wording.happening(weather),
        airport_wording.wind(group.weather.wind if group.is_temporary else weather.wind, system),
    )
    return ", ".join(filter(None, parts))


def _briefly(period: TafPeriod, system: System) -> str:
    """The category, with only what lowers it, and any weather and gusts."""
    weather, category = period.weather, period.weather.flight_category
    gusts = weather.wind and weather.wind.gusts
    parts = (
        category,
        weather.category_of_ceiling != "VFR" and airport_wording.ceiling(weather, system),
        weather.category_of_visibility != "VFR"
        and airport_wording.visibility(weather.visibility, system),
        airport_wording.happening(weather),
        gusts and f"gusts {system.wind_speed.write(gusts)}",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part)
