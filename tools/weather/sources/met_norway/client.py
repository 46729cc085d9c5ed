"""Fetches and parses MET Norway's forecasts (Locationforecast) and warnings (MetAlerts).

Its terms forbid asking again before a reply expires, and require conditional requests.
"""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

import structlog

from tools.weather.domain import variables
from tools.weather.domain.alerts import (
    Alert,
    Alerts,
    is_actual,
    parse_each,
    parse_grade,
    parse_time,
)
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location, country_code_of, format_degrees, height_of
from tools.weather.domain.readings import Expiring, Forecast, Moment
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import Trait
from tools.weather.sources.registry import LocalLanguage, WarningSource
from weathermcp.family import url_setting
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import (
    Busy,
    Quota,
    Rejected,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

Json = dict[str, Any]
E = TypeVar("E", bound=Expiring)

PROVIDER = "met-norway"
CREDIT = "MET Norway, GeoNames, CC BY 4.0, adapted"
ALERT_COUNTRIES = {"NO", "SJ"}

# MET Norway's names for our variables. A variable that is not listed is not read from it.
VARIABLE_NAMES = {
    "temperature": "air_temperature",
    "temperature_min": "air_temperature_min",
    "temperature_max": "air_temperature_max",
    "apparent_temperature": "apparent_air_temperature",
    "precipitation": "precipitation_amount",
    "precipitation_probability": "probability_of_precipitation",
    "wind_speed": "wind_speed",
    "wind_gusts": "wind_speed_of_gust",
    "wind_direction": "wind_from_direction",
    "uv_index": "ultraviolet_index_clear_sky",
    "humidity": "relative_humidity",
    "dew_point": "dew_point_temperature",
    "cloud_cover": "cloud_area_fraction",
    "pressure": "air_pressure_at_sea_level",
}

# MET Norway allows fewer than 20 requests in any second. We count by whole seconds, and its second
# can overlap two of ours, so we allow half.
QUOTA = Quota("met-norway", "MET Norway", {"second": 9, "day": 0})

log = structlog.get_logger()

URL = url_setting("MET_NO_URL", "https://api.met.no/weatherapi")

SERVICE: Service = declare(
    Service(
        name="met_norway",
        title="MET Norway",
        serves=("forecasts", "warnings in Norway"),
        url_setting=URL.name,
        simulator="tools.weather.sources.met_norway.simulator.respond",
        probe=lambda: call_service(
            SERVICE,
            Request("/locationforecast/2.0/compact", {"lat": 60, "lon": 11}),
            lambda reply: parse_forecast(_document(reply)),
        ),
        probe_every=35,  # By default, just after the last reply has expired.
        quota=lambda: QUOTA,
    )
)
# Warnings have their own circuit breaker, so that their failure does not block forecasts.
_ALERTS = replace(SERVICE, part="/metalerts")


def fetch_forecast(wanted: Wanted[Location, Forecast]) -> Forecast:
    place, earlier = wanted.subject, wanted.earlier
    if earlier and time.time() < earlier.expires:
        raise Busy("it has nothing newer yet")

    def read(reply: Reply) -> Forecast:
        if reply.status == 422:
            raise Rejected("it does not cover the place")
        return read_if_modified(reply, earlier, parse_forecast).reaching_now()

    # MET Norway's terrain model is coarse, so it asks clients to send the height.
    height = next(
        (each for each in (height_of(place), place.elevation_m) if each is not None), None
    )
    params = point(place) | ({} if height is None else {"altitude": str(height)})
    request = Request("/locationforecast/2.0/complete", params, if_modified(earlier))
    return call_service(SERVICE, request, read)


def fetch_alerts(wanted: Wanted[Location, Alerts], language: str = "en") -> Alerts:
    """Fetch the warnings at a point, or with a variant those of all Norway."""
    where, earlier = {} if wanted.variant else point(wanted.subject), wanted.earlier
    params = where | {"lang": language}
    request = Request("/metalerts/2.0/current.json", params, if_modified(earlier))
    read = partial(read_if_modified, earlier=earlier, parse=parse_alerts)
    return call_service(_ALERTS, request, read, priority=wanted.priority)


FORECAST_SOURCE = Source(PROVIDER, CREDIT, fetch_forecast)
# It names no `territory`, since Norway is one of the 39 members that MeteoAlarm's entry counts.
WARNING_SOURCE = WarningSource(
    provider=PROVIDER,
    credit=CREDIT,
    service=SERVICE,
    # Outside Norway the service returns an empty list, which would look like an all-clear.
    covers=lambda place: country_code_of(place) in ALERT_COUNTRIES,
    fetch=fetch_alerts,
    countries={"NO"},
    local_language=LocalLanguage(
        "Norwegian", {"no", "nb", "nn"}, partial(fetch_alerts, language="no")
    ),
)


def point(place: Location) -> dict[str, str]:
    return {"lat": format_degrees(place.latitude), "lon": format_degrees(place.longitude)}


def if_modified(earlier: Expiring | None) -> dict[str, str]:
    return {"If-Modified-Since": earlier.last_modified} if earlier and earlier.last_modified else {}


def read_if_modified(reply: Reply, earlier: E | None, parse: Callable[[Json], E]) -> E:
    """Parse the reply, or reuse the earlier data after a 304, and note the new cache headers."""
    readings = earlier if earlier and reply.status == 304 else parse(_document(reply))
    validators = {
        "expires": _expiry(reply.headers),
        "last_modified": reply.headers.get("last-modified", readings.last_modified),
    }
    return readings.model_copy(update=validators)


def _document(reply: Reply) -> Json:
    ensure_success(reply)
    if reply.status == 203:
        log.warning("MET Norway has marked this version of its API as beta or deprecated")
    document: Json = reply.json()
    return document


def _expiry(headers: Mapping[str, str]) -> float:
    try:
        return parsedate_to_datetime(headers["expires"]).timestamp()
    except (KeyError, ValueError):
        return 0


KMH_PER_MS = 3.6
HIGHEST_PEAK_M = 2469  # A warning that holds at all heights has a ceiling above this.

_SKIES = {
    "clearsky": "clear",
    "fair": "mainly_clear",
    "partlycloudy": "partly_cloudy",
    "cloudy": "overcast",
    "fog": "fog",
}
# Two symbols are spelt with a doubled s: "lightssleet…" and "lightssnow…".
_FALLING = re.compile(r"(light|heavy)?s?(rain|sleet|snow)(showers)?(andthunder)?")


class _Step(NamedTuple):
    start: int
    end: int
    condition: str | None
    values: dict[str, float]


def parse_forecast(document: Json) -> Forecast:
    entries = document["properties"]["timeseries"]
    steps = list(_steps(entries))
    names = dict.fromkeys(name for step in steps for name in step.values)
    timeline = Timeline(
        [step.start for step in steps],
        [step.end for step in steps],
        [step.condition for step in steps],
        {name: [step.values.get(name) for step in steps] for name in names},
    )
    begun = [entry for entry in entries if instant(entry) <= time.time()]
    now = begun[-1] if begun else entries[0]
    current = Moment(
        time=instant(now),
        values=_values(now["data"]["instant"]["details"], Trait.NOW),
        condition=next((step.condition for step in steps if step.start == instant(now)), None),
    )
    return Forecast(timeline=timeline, current=current)


def parse_alerts(document: Json) -> Alerts:
    found, is_whole = parse_each(document["features"], _parse_alert)
    return Alerts(alerts=found, is_whole=is_whole)


def _parse_alert(feature: Json) -> Alert | None:
    properties = feature["properties"]
    awareness = properties.get("awareness_level") or ""
    is_withdrawn = properties.get("type") == "Cancel" or "green" in awareness
    if is_withdrawn or not is_actual(properties.get("status") or "Actual"):
        return None
    starts, ends = map(parse_time, feature["when"]["interval"])
    ceiling = round(properties.get("ceiling_above_sea_level") or 0)
    return Alert(
        id=properties["id"],
        event=properties.get("eventAwarenessName") or properties["event"],
        **parse_grade(awareness, properties.get("severity")),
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
    """Translate a symbol such as "lightrainshowers_day" into our name for the condition."""
    base = symbol.partition("_")[0]
    falling = _FALLING.fullmatch(base)
    if falling is None:
        return _SKIES.get(base)
    strength, kind, showers, thunder = falling.groups()
    if thunder:
        return "heavy_thunderstorm" if strength == "heavy" else "thunderstorm"
    return f"{strength or 'moderate'}_{kind}{'_showers' if showers else ''}"


def _steps(entries: list[Json]) -> Iterator[_Step]:
    """Yield steps that do not overlap, by taking each entry's shortest period."""
    counted_until = 0
    for entry in entries:
        start, hours = instant(entry), 1 if "next_1_hours" in entry["data"] else 6
        period = entry["data"].get(f"next_{hours}_hours")
        if period is None or start < counted_until:
            continue
        counted_until = start + hours * HOUR
        details = entry["data"]["instant"]["details"] | period.get("details", {})
        condition = condition_of(period.get("summary", {}).get("symbol_code", ""))
        yield _Step(start, counted_until, condition, _values(details, Trait.AHEAD | Trait.EXTRA))


def _values(details: Json, trait: Trait) -> dict[str, float]:
    return {
        variable.name: round(
            value * (KMH_PER_MS if variable.quantity == "wind_speed" else 1.0),
            0 if variable.quantity == "whole" else 2,  # So that 59.6% counts as the 60% it shows.
        )
        for variable in variables.with_any_trait(trait)
        if (value := details.get(VARIABLE_NAMES.get(variable.name, ""))) is not None
    }


def instant(entry: Json) -> int:
    return int(datetime.fromisoformat(entry["time"]).timestamp())
