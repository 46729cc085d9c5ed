"""What only the card shows: the hours behind its chart, and the texts of its warnings.

They go in a result's `_meta`, which costs a model no tokens.
"""

from collections.abc import Sequence
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.weather.answers.limits import Finding
from tools.weather.answers.warnings import WarningRow
from tools.weather.domain import clock
from tools.weather.domain.clock import HOUR
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System

META_KEY = "weathermcp/series"
GRID_KEY = "weathermcp/grid"
WARNINGS_KEY = "weathermcp/warnings"
# About a week of hours. For more, the condition codes would make a reply half as large again.
MAX_STEPS_WITH_CONDITIONS = 200
MAX_STEPS_WITH_CHANCES = 25  # A day, even when the clocks go back.

Series = dict[str, Any]
# The type of an answer's field that holds a Series or None, and is left out of the answer's schema
# and JSON.
HiddenSeries = Annotated[Any, Field(exclude=True, repr=False)]


def series(
    steps: Timeline, zone: ZoneInfo, system: System, *, with_conditions: bool = False
) -> Series:
    """The data of the card's chart. Each list but `runs` has a value or None for each step."""
    series: Series = {
        "runs": _runs(steps, zone),
        "temperature": system.temperature.column(steps.column("temperature")),
        "precipitation": system.precipitation.column(steps.column("precipitation")),
    }
    if with_conditions and len(steps) <= MAX_STEPS_WITH_CONDITIONS:
        series["condition_code"] = list(steps.conditions)
    if with_conditions and len(steps) <= MAX_STEPS_WITH_CHANCES:
        chance = "precipitation_probability"
        series[chance] = system.unit_of(chance).column(steps.column(chance))
    return series


def grid_row(finding: Finding, zone: ZoneInfo) -> Series | None:
    """A checked site's hours. `states` has a letter for each: within, breached or unknown."""
    if not (hours := finding.verdict.hours):
        return None
    states = dict.fromkeys(hours, "w") | dict.fromkeys(finding.unknown_hours, "u")
    if not finding.is_stale:
        states |= {hour: "b" for breach in finding.breaches for hour in breach.span.hours}
    steps = Timeline(hours, [hour + HOUR for hour in hours], [], {})
    return {"runs": _runs(steps, zone), "states": "".join(states.values())}


def as_meta(places: Sequence[Series | None]) -> dict[str, Any]:
    """The result's `_meta`, with one series for each place, in the answer's order."""
    return {META_KEY: places} if any(places) else {}


def warning_texts(places: Sequence[Sequence[WarningRow] | None]) -> dict[str, Any]:
    """The `_meta` with each warning's description and instruction.

    Neighbours often share a warning, so each text is given once, and a place has their numbers.
    """
    if not any(places):
        return {}
    texts: dict[tuple[str | None, str | None], int] = {}
    numbers = [[texts.setdefault(row.texts, len(texts)) for row in rows or ()] for rows in places]
    return {WARNINGS_KEY: {"texts": list(map(list, texts)), "places": numbers}}


def _runs(steps: Timeline, zone: ZoneInfo) -> list[dict[str, Any]]:
    """Group the steps into runs: consecutive steps of one length and one UTC offset."""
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
    """The UTC offset, as `+01:00`. It is cut from the hour's label, which is cached."""
    return clock.hour_label(instant, zone)[-6:]
