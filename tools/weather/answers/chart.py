"""The hours behind a card's chart. They go in a result's `_meta`, which costs a model no tokens."""

from collections.abc import Sequence
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.weather.domain import clock
from tools.weather.domain.aggregates import Aggregate
from tools.weather.domain.clock import HOUR
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System

META_KEY = "weathermcp/series"
MAX_STEPS_WITH_CONDITIONS = 200  # A week's. Beyond it, the names would add half to a reply.

Series = dict[str, Any]
# A field of an answer that is in neither its schema nor its JSON. It holds a Series, or None.
HiddenSeries = Annotated[Any, Field(exclude=True, repr=False)]


def series(ahead: Aggregate, system: System, *, with_conditions: bool = False) -> Series:
    """Each list but `runs` has a value for every step, and null for one that is not known."""
    steps = ahead.steps
    series: Series = {
        "runs": _runs(steps, ahead.asked.zone),
        "temperature": system.temperature.column(steps.column("temperature")),
        "precipitation": system.precipitation.column(steps.column("precipitation")),
    }
    if with_conditions and len(steps) <= MAX_STEPS_WITH_CONDITIONS:
        series["condition_code"] = list(steps.conditions)
    return series


def as_meta(places: Sequence[Series | None]) -> dict[str, Any]:
    """One entry for each place of the answer, in its order."""
    return {META_KEY: places} if any(places) else {}


def _runs(steps: Timeline, zone: ZoneInfo) -> list[dict[str, Any]]:
    """Steps of one length that follow one another, with no change of the clocks between them."""
    first, last = steps.starts[0], steps.starts[-1]
    is_hourly = last - first == (len(steps) - 1) * HOUR and steps.ends[-1] - last == HOUR
    if is_hourly and _offset(first, zone) == _offset(last, zone):
        return [_run(first, HOUR, len(steps), zone)]
    runs: list[dict[str, Any]] = []
    expected = None
    for start, end in zip(steps.starts, steps.ends, strict=True):
        seconds, offset = end - start, _offset(start, zone)
        if (start, seconds, offset) == expected:
            runs[-1]["steps"] += 1
        else:
            runs.append(_run(start, seconds, 1, zone))
        expected = (end, seconds, offset)
    return runs


def _run(start: int, seconds: int, steps: int, zone: ZoneInfo) -> dict[str, Any]:
    return {"start": clock.hour_label(start, zone), "minutes": seconds // 60, "steps": steps}


def _offset(instant: int, zone: ZoneInfo) -> str:
    """From the label, which is kept in memory: `2026-12-30T14:00+01:00` gives `+01:00`."""
    return clock.hour_label(instant, zone)[-6:]
