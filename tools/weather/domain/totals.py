"""Picks the periods in a window of time, and sums them up."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from tools.weather.domain import conditions
from tools.weather.domain.clock import Stretch
from tools.weather.domain.readings import Period


@dataclass(frozen=True)
class Totals:
    """A value is None when no period has it."""

    temperature_min: float | None
    temperature_max: float | None
    apparent_min: float | None
    apparent_max: float | None
    condition: str | None
    conditions: str | None
    precipitation: float | None
    precipitation_probability: float | None
    snowfall: float | None
    wind_speed_max: float | None
    wind_gusts_max: float | None
    uv_index_max: float | None
    incomplete: bool


def overlapping(periods: Sequence[Period], window: Stretch) -> Sequence[Period]:
    first = bisect_right(periods, window.start, key=attrgetter("end"))
    return periods[first : bisect_left(periods, window.end, key=attrgetter("start"))]


def belonging(periods: Sequence[Period], window: Stretch) -> list[Period]:
    """The periods whose middle is in the window, so that each belongs to exactly one day."""
    return [period for period in overlapping(periods, window) if _is_centred_in(period, window)]


def covering(periods: Sequence[Period], window: Stretch) -> list[Period]:
    """As `belonging`, but with every longer period that touches the window at all."""
    return [
        period
        for period in overlapping(periods, window)
        if period.hours > 1 or _is_centred_in(period, window)
    ]


def is_incomplete(periods: Sequence[Period], window: Stretch) -> bool:
    found = overlapping(periods, window)
    known_seconds = sum(
        min(period.end, window.end) - max(period.start, window.start)
        for period in found
        if None not in (period.temperature, period.precipitation, period.condition)
    )
    # A provider may lack a value altogether. Lacking it in only some hours is a gap.
    has_gaps = any(
        len({getattr(period, name) is None for period in found}) > 1
        for name in ("snowfall", "wind_speed")
    )
    return has_gaps or known_seconds < window.end - window.start


def sum_up(periods: Sequence[Period], *, incomplete: bool) -> Totals:
    def of(combine: Callable[[list[float]], float], *names: str) -> float | None:
        return combined(combine, (getattr(period, name) for period in periods for name in names))

    condition, words = conditions.prevailing(periods) or (None, None)
    return Totals(
        temperature_min=of(min, "temperature", "temperature_min"),
        temperature_max=of(max, "temperature", "temperature_max"),
        apparent_min=of(min, "apparent_temperature"),
        apparent_max=of(max, "apparent_temperature"),
        condition=condition,
        conditions=words,
        precipitation=of(sum, "precipitation"),
        precipitation_probability=of(max, "precipitation_probability"),
        snowfall=of(sum, "snowfall"),
        wind_speed_max=of(max, "wind_speed"),
        wind_gusts_max=of(max, "wind_gusts"),
        uv_index_max=of(max, "uv_index"),
        incomplete=incomplete,
    )


def combined(
    combine: Callable[[list[float]], float], values: Iterable[float | None]
) -> float | None:
    known = [value for value in values if value is not None]
    return combine(known) if known else None


def _is_centred_in(period: Period, window: Stretch) -> bool:
    return window.start < (period.start + period.end) / 2 <= window.end
