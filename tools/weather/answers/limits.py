"""Checks a site against limits, and words the limits and their breaches.

check_weather_limits and the watches both take a site's status from `check`.
"""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.answers import wording
from tools.weather.answers.places import Site
from tools.weather.domain import clock, limits
from tools.weather.domain.clock import Interval
from tools.weather.domain.limits import DRY, NO_THUNDER, Breach, Criteria, Limit, Verdict
from tools.weather.domain.readings import Forecast, Hourly
from tools.weather.domain.timeline import NO_STEPS, Timeline, merge_columns
from tools.weather.domain.units import System
from weathermcp.family.datasets import Served

Status = Literal["within", "breached", "unknown"]
# How a time gives its day: not at all, as "Friday", or as "Friday 8 January" for reading later.
Days = Literal["none", "named", "dated"]

MAX_SPANS_SAID = 3
SIX_HOUR_NOTE = (
    "Some hours are judged by their six-hour periods, with a sixth of the precipitation."
)
_TITLES = {
    "wind_speed": "wind",
    "wind_gusts": "gusts",
    "precipitation": "hourly precipitation",
    "precipitation_probability": "chance of precipitation",
    "snowfall": "hourly snowfall",
    "thunderstorm": "thunderstorms",
    "uv_index": "UV index",
}
_NONE_AT_ALL = {DRY: "dry", Limit("snowfall", True, 0): "no snow", NO_THUNDER: "no thunderstorm"}


class SiteWeather(NamedTuple):
    """What could be had for one site."""

    site: Site
    forecast: Served[Forecast] | None = None
    extras: Served[Hourly] | None = None  # Only if a limit needs them.
    failure: str = ""  # Why something is missing, as a sentence.
    is_over_budget: bool = False  # Whether our own budget or queue is why there is no forecast.

    def lacks(self, criteria: Criteria) -> list[str]:
        """The limited variables that have to come from the extras."""
        columns = self.forecast.data.timeline.columns if self.forecast else {}
        return [name for name in criteria.extras if name not in columns]


class Finding(NamedTuple):
    verdict: Verdict
    breaches: Sequence[Breach]  # If the data is stale, they are what it showed.
    unknown_hours: Sequence[int]
    doubt: str = ""  # Why some hours are unknown, as sentences.
    is_stale: bool = False
    is_coarse: bool = False  # Whether some hours were judged by their six-hour periods.

    @property
    def status(self) -> Status:
        if self.breaches and not self.is_stale:
            return "breached"
        return "unknown" if self.doubt else "within"


def check(weather: SiteWeather, intervals: Sequence[Interval], criteria: Criteria) -> Finding:
    """Hold the site's hours against the limits. An hour with no data, or stale data, is unknown."""
    site, forecast = weather.site, weather.forecast
    steps = _timeline(weather, intervals, criteria)
    verdict = limits.judge(steps, intervals, site.place, criteria)
    if forecast is None:
        return Finding(verdict, [], verdict.hours, weather.failure or "There is no forecast.")
    if forecast.is_stale:
        doubt = f"The forecast is stale, {wording.duration(forecast.age)} old."
        doubt = wording.sentences(doubt, weather.failure)
        return Finding(verdict, verdict.breaches(), verdict.hours, doubt, is_stale=True)
    doubts, zone = [], site.place.zone
    if unknown := verdict.unknown_hours():
        doubts += [_gaps(verdict, zone), weather.failure]
    if hidden := limits.hidden_breaches(steps, criteria):
        hidden &= {hour for window in verdict.windows() for hour in window.starts}
    if hidden:
        when = spans(limits.spans_of(sorted(hidden)), zone)
        doubts.append(f"For {when} there are only six-hour amounts, which could fall in one hour.")
    unknown, doubt = sorted({*unknown, *hidden}), wording.sentences(*doubts)
    return Finding(verdict, verdict.breaches(), unknown, doubt, is_coarse=steps.has_long_steps)


def _gaps(verdict: Verdict, zone: ZoneInfo) -> str:
    titles: dict[tuple[int, ...], list[str]] = {}
    if missing := sorted(set(verdict.hours).difference(verdict.steps.starts)):
        titles[tuple(missing)] = ["the weather"]
    for limit, hours in verdict.lacking().items():
        titles.setdefault(tuple(hours), []).append(title(limit))
    parts = (
        f"on {wording.listed(list(dict.fromkeys(names)))} for {spans(limits.spans_of(hours), zone)}"
        for hours, names in titles.items()
    )
    return f"There is no fresh data {', nor '.join(parts)}."


def _timeline(weather: SiteWeather, intervals: Sequence[Interval], criteria: Criteria) -> Timeline:
    if weather.forecast is None or not intervals:
        return NO_STEPS
    forecast, span = weather.forecast.data, Interval(intervals[0].start, intervals[-1].end)
    if forecast.older_end:  # The hours past a fallback's end are left from an older forecast.
        span = span._replace(end=min(span.end, forecast.older_end.edge))
    steps = limits.only_limited(forecast.timeline, criteria)
    steps = steps.overlapping(span) if span.seconds else NO_STEPS
    if weather.extras and not weather.extras.is_stale:
        return merge_columns(weather.extras.data.timeline, criteria.extras, steps)
    return steps


# Wording


def names_of(sites: Sequence[Site]) -> list[str]:
    """Short names. A place that shares its name gets its label, and so does one that is alone."""
    counts = Counter(site.name for site in sites)
    is_short = [counts[site.name] == 1 and bool(sites[1:] or site.saved_as) for site in sites]
    return [site.name if short else site.label for site, short in zip(sites, is_short, strict=True)]


def title(limit: Limit) -> str:
    return _TITLES.get(limit.variable, limit.variable.replace("_", " "))


def amount(limit: Limit, value: float, system: System) -> str:
    unit = "" if limit.variable == "uv_index" else limit.unit(system).suffix or "%"
    return f"{value:.15g}{unit}"


def describe(criteria: Criteria) -> list[str]:
    """Repeat the caller's limits exactly, as "dry", "gusts at most 20 mph" and "in daylight"."""
    parts = []
    for limit in sorted(criteria.limits, key=lambda each: each != DRY):
        subject = "" if limit.variable == "temperature" else title(limit)
        value = amount(limit, limit.value, criteria.system)
        bound = f"at {'most' if limit.is_upper else 'least'} {value}"
        parts.append(_NONE_AT_ALL.get(limit) or wording.sentences(subject, bound))
    return [*parts, "in daylight"] if criteria.daylight_only else parts


def excess(limit: Limit, value: float, system: System, *, by_how_much: bool = False) -> str:
    """Word a value that breaks a limit, as "gusts as high as 62 km/h (12 over)"."""
    if limit == NO_THUNDER:
        return "a thunderstorm"
    if limit.forbids_any and not value:
        return f"a trace of {limit.variable}"
    # Beside a limit with decimals, a rounded value would give a false excess.
    said = value if by_how_much and limit.value % 1 else limits.rounded_past(limit, value)
    text = f"{title(limit)} {'as high' if limit.is_upper else 'as low'} as "
    text += amount(limit, said, system)
    if by_how_much and not limit.forbids_any:
        text += f" ({round(abs(said - limit.value), 6):g} {'over' if limit.is_upper else 'under'})"
    return text


def breaches(
    found: Sequence[Breach], zone: ZoneInfo, system: System, *, days: Days = "named"
) -> str:
    """Say how far and when each limit is broken: "gusts as high as …, Friday 13:00-17:00"."""
    by_limit: dict[Limit, list[Breach]] = {}
    for breach in found:
        by_limit.setdefault(breach.limit, []).append(breach)
    parts = []
    for limit, own in by_limit.items():
        worst = max(own, key=lambda breach: breach.excess)
        text = excess(limit, worst.peak, system, by_how_much=True)
        text += f", {spans([worst.span], zone, days=days)}"
        if others := [each.span for each in own if each is not worst]:
            text += f", and also out of limits {spans(others, zone, days=days)}"
        parts.append(text)
    return "; ".join(parts)


def spans(intervals: Sequence[Interval], zone: ZoneInfo, *, days: Days = "named") -> str:
    shown = intervals if len(intervals) <= MAX_SPANS_SAID else intervals[: MAX_SPANS_SAID - 1]
    said = [_span(each, zone, days) for each in shown]
    if more := len(intervals) - len(shown):
        said.append(f"{more} more times up to {_end(intervals[-1], zone, days)}")
    return wording.listed(said)


def gusts_note(criteria: Criteria) -> str:
    """Say that winds are forecast for 10 m, since a crane's jib is far higher."""
    limited = {limit.variable for limit in criteria.limits}
    winds = [_TITLES[name] for name in ("wind_speed", "wind_gusts") if name in limited]
    if not winds:
        return ""
    verb = "is" if winds == ["wind"] else "are"
    return f"{wording.listed(winds).capitalize()} {verb} at 10 m, and stronger higher up."


def _span(span: Interval, zone: ZoneInfo, days: Days) -> str:
    start = _moment(span.start, zone, days)
    first, last = (clock.local(at, zone).date() for at in (span.start, span.end - 1))
    if first == last or days == "none":
        return f"{start}-{_end(span, zone, 'none')}"
    return f"{start} to {_end(span, zone, days)}"


def _moment(instant: int, zone: ZoneInfo, days: Days) -> str:
    if days == "named":
        return wording.soon(instant, zone, time.time())
    return wording.moment(instant, zone) if days == "dated" else wording.time(instant, zone)


def _end(span: Interval, zone: ZoneInfo, days: Days) -> str:
    """An end at midnight is 24:00 of the day that it closes."""
    if wording.time(span.end, zone) == "00:00":
        return _moment(span.end - 60, zone, days).replace("23:59", "24:00")
    return _moment(span.end, zone, days)
