"""Reads MET Norway's Locationforecast and MetAlerts."""

import re
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from tools.weather.domain import variables
from tools.weather.domain.alerts import Alert, Alerts, graded, is_actual, moment, read_each
from tools.weather.domain.clock import HOUR
from tools.weather.domain.readings import Forecast, Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import Trait

Json = dict[str, Any]

KMH_PER_MS = 3.6
HIGHEST_PEAK_M = 2469  # A warning for any height has a ceiling above it.

_SKIES = {
    "clearsky": "clear",
    "fair": "mainly_clear",
    "partlycloudy": "partly_cloudy",
    "cloudy": "overcast",
    "fog": "fog",
}
# Two of their symbols are spelt with a doubled s: "lightssleet…" and "lightssnow…".
_FALLING = re.compile(r"(light|heavy)?s?(rain|sleet|snow)(showers)?(andthunder)?")


class _Step(NamedTuple):
    start: int
    end: int
    condition: str | None
    values: dict[str, float]


def forecast(document: Json) -> Forecast:
    entries = document["properties"]["timeseries"]
    steps = list(_steps(entries))
    names = dict.fromkeys(name for step in steps for name in step.values)
    timeline = Timeline(
        [step.start for step in steps],
        [step.end for step in steps],
        [step.condition for step in steps],
        {name: [step.values.get(name) for step in steps] for name in names},
    )
    begun = [entry for entry in entries if _instant(entry) <= time.time()]
    now = begun[-1] if begun else entries[0]
    current = Moment(
        time=_instant(now),
        values=_values(now["data"]["instant"]["details"], Trait.NOW),
        condition=next((step.condition for step in steps if step.start == _instant(now)), None),
    )
    return Forecast(timeline=timeline, current=current)


def alerts(document: Json) -> Alerts:
    found, is_whole = read_each(document["features"], _alert)
    return Alerts(alerts=found, is_whole=is_whole)


def _alert(feature: Json) -> Alert | None:
    properties = feature["properties"]
    awareness = properties.get("awareness_level") or ""
    is_withdrawn = properties.get("type") == "Cancel" or "green" in awareness
    if is_withdrawn or not is_actual(properties.get("status") or "Actual"):
        return None
    starts, ends = map(moment, feature["when"]["interval"])
    ceiling = round(properties.get("ceiling_above_sea_level") or 0)
    return Alert(
        id=properties["id"],
        event=properties.get("eventAwarenessName") or properties["event"],
        **graded(awareness, properties.get("severity")),
        headline=properties.get("title"),
        area=properties.get("area"),
        description=properties.get("description"),
        instruction=properties.get("instruction"),
        starts=starts,
        ends=ends,
        above_m=round(properties.get("altitude_above_sea_level") or 0) or None,
        below_m=ceiling if 0 < ceiling < HIGHEST_PEAK_M else None,
    )


def condition_of(symbol: str) -> str | None:
    base = symbol.partition("_")[0]
    falling = _FALLING.fullmatch(base)
    if falling is None:
        return _SKIES.get(base)
    strength, kind, showers, thunder = falling.groups()
    if thunder:
        return "heavy_thunderstorm" if strength == "heavy" else "thunderstorm"
    return f"{strength or 'moderate'}_{kind}{'_showers' if showers else ''}"


def _steps(entries: list[Json]) -> Iterator[_Step]:
    """Their periods overlap. Take the shortest at each entry, and none that has been counted."""
    counted_until = 0
    for entry in entries:
        start, hours = _instant(entry), 1 if "next_1_hours" in entry["data"] else 6
        period = entry["data"].get(f"next_{hours}_hours")
        if period is None or start < counted_until:
            continue
        counted_until = start + hours * HOUR
        details = entry["data"]["instant"]["details"] | period.get("details", {})
        condition = condition_of(period.get("summary", {}).get("symbol_code", ""))
        yield _Step(start, counted_until, condition, _values(details, Trait.AHEAD | Trait.EXTRA))


def _values(details: Json, trait: Trait) -> dict[str, float]:
    return {
        variable.name: round(value * (KMH_PER_MS if variable.quantity == "wind_speed" else 1.0), 2)
        for variable in variables.having(trait)
        if (value := details.get(variable.met_norway)) is not None
    }


def _instant(entry: Json) -> int:
    return int(datetime.fromisoformat(entry["time"]).timestamp())
