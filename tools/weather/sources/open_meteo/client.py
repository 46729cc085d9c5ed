"""What Open-Meteo's services share: the quota, the errors and the table format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any, TypeVar

from django.conf import settings

from tools.weather.domain import conditions
from tools.weather.domain.coordinates import degrees
from tools.weather.domain.location import Location
from tools.weather.domain.readings import HOUR, Day, Moment, Period
from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.storage.counters import Span
from weathermcp.upstream import budget, client
from weathermcp.upstream.errors import Outage, QuotaSpent
from weathermcp.upstream.services import Quota, Service
from weathermcp.upstream.transport import Reply, Request

T = TypeVar("T")
Json = dict[str, Any]
Names = Mapping[str, str]  # Our names for values, by Open-Meteo's.

FREE_LIMITS: dict[Span, int] = {"minute": 600, "hour": 5000, "day": 10_000, "month": 300_000}
# Paid plans differ, and have no limit for short periods. Use is still counted.
PAID_LIMITS: dict[Span, int] = {"day": 0, "month": 0}
FREE_IN_FLIGHT = 4  # One under their five: a call that we gave up on may still be in their queue.

PERIOD_NAMES = {
    "temperature_2m": "temperature",
    "apparent_temperature": "apparent_temperature",
    "precipitation": "precipitation",
    "precipitation_probability": "precipitation_probability",
    "snowfall": "snowfall",
    "weather_code": "condition",
    "wind_speed_10m": "wind_speed",
    "wind_gusts_10m": "wind_gusts",
    "uv_index": "uv_index",
}
# Open-Meteo stamps these with the end of their hour.
_OF_THE_HOUR_BEFORE = ("precipitation", "precipitation_probability", "snowfall", "wind_gusts")
_SPENT: dict[str, Span] = {"Minutely": "minute", "Hourly": "hour", "Daily": "day"}


def is_paid() -> bool:
    return bool(settings.OPEN_METEO_API_KEY)


def quota() -> Quota:
    if is_paid():
        return Quota("open-meteo-paid", "Open-Meteo", PAID_LIMITS)
    return Quota("open-meteo", "Open-Meteo", FREE_LIMITS, FREE_IN_FLIGHT)


def fetch(
    service: Service,
    path: str,
    places: Sequence[Location],
    parse: Callable[[Json], T],
    *,
    blocks: Mapping[str, Names],
    days: int,
    params: Mapping[str, str | int] | None = None,
    seconds: float = WORK_SECONDS,
    priority: budget.Priority = budget.LIVE,
) -> list[T]:
    """A parsed document for each place. `blocks` holds the variables, by "hourly" and the like."""
    query = {
        "latitude": ",".join(degrees(place.latitude) for place in places),
        "longitude": ",".join(degrees(place.longitude) for place in places),
        "timezone": "auto",
        **{block: ",".join(names) for block, names in blocks.items()},
        **(params or {"forecast_days": days}),
    }
    # In a header, the key stays out of URLs.
    headers = {"X-Api-Key": settings.OPEN_METEO_API_KEY} if is_paid() else {}

    def read(reply: Reply) -> list[T]:
        ensure_success(reply)
        found = reply.json()
        documents = found if isinstance(found, list) else [found]
        return [parse(document) for document, _ in zip(documents, places, strict=True)]

    variables = sum(map(len, blocks.values()))
    weight = len(places) * max(1, variables / 10 * max(1, days / 14))
    request = Request(path, query, headers)
    return client.call(service, request, read, seconds=seconds, weight=weight, priority=priority)


def probe(
    service: Service, path: str, variable: str, params: Mapping[str, str] | None = None
) -> None:
    """One value for one point at sea, which all the services cover."""
    point = Location(id="probe", name="", latitude=54, longitude=4, timezone="UTC")
    blocks = {"hourly": {variable: variable}}
    fetch(
        service, path, [point], lambda found: found["hourly"], blocks=blocks, days=1, params=params
    )


def ensure_success(reply: Reply) -> None:
    reason = ""
    if reply.status >= 400:
        with suppress(ValueError, LookupError, TypeError):
            reason = str(reply.json()["reason"])
    # Only this text tells how long to wait.
    if reply.status == 429 and (period := _SPENT.get(reason.partition(" ")[0])):
        raise QuotaSpent(period)
    if reason.startswith("The supplied API key"):
        raise Outage("it refused our credentials")
    client.ensure_success(reply)


def instant(label: str, document: Json) -> int:
    """One offset covers a whole reply, so after a clock change a label is not the wall clock."""
    as_utc = datetime.fromisoformat(label).replace(tzinfo=UTC)
    return int(as_utc.timestamp() - document["utc_offset_seconds"])


def current(document: Json, names: Names) -> Moment:
    block = document["current"]
    values = _known(block, names)
    condition = _condition(values.pop("condition", None))
    return Moment(time=instant(block["time"], document), values=values, condition=condition)


def hours(document: Json, names: Names) -> list[Moment]:
    rows = _rows(document["hourly"], names)
    return [Moment(time=instant(label, document), values=values) for label, values in rows]


def days(document: Json, names: Names) -> list[Day]:
    rows = _rows(document["daily"], names)
    return [Day(date=date.fromisoformat(label), values=values) for label, values in rows]


def periods(document: Json) -> list[Period]:
    """The hourly rows, each made to describe the hour that starts at its time."""
    block = document["hourly"]
    nothing = [None] * len(block["time"])
    columns = {ours: block.get(theirs, nothing) for theirs, ours in PERIOD_NAMES.items()}
    columns["condition"] = _conditions_by_hour(columns["condition"], columns["precipitation"])
    for name in _OF_THE_HOUR_BEFORE:
        columns[name] = [*columns[name][1:], None]
    first, last = (instant(block["time"][end], document) for end in (0, -1))
    columns["start"], columns["hours"] = range(first, last + 1, HOUR), [1] * len(nothing)
    rows = zip(*(columns.get(name, nothing) for name in Period._fields), strict=True)
    blank = Period(0)[3:]
    return [Period._make(row) for row in rows if row[3:] != blank]


def _conditions_by_hour(codes: list[Any], amounts: list[Any]) -> list[str | None]:
    """A wet code is derived from the amount beside it, so it moves back an hour with it."""
    named = [_condition(code) for code in codes]
    moves = [
        bool(amount) and conditions.is_wet(name)
        for name, amount in zip(named, amounts, strict=True)
    ]
    return [
        named[index + 1] if index + 1 < len(named) and any(moves[index : index + 2]) else name
        for index, name in enumerate(named)
    ]


def _condition(code: Any) -> str | None:
    return conditions.WMO_CODES.get(code)


def _rows(block: Json, names: Names) -> Iterator[tuple[str, dict[str, float]]]:
    for row in zip(*block.values(), strict=True):
        cells = dict(zip(block, row, strict=True))
        yield cells["time"], _known(cells, names)


def _known(cells: Json, names: Names) -> dict[str, float]:
    return {ours: cells[theirs] for theirs, ours in names.items() if cells.get(theirs) is not None}
