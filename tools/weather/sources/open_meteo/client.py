"""What Open-Meteo's services share: the quota, the request and the errors."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from django.conf import settings

from tools.weather.domain.location import Location, format_degrees, height_of
from tools.weather.sources.open_meteo.parser import Json, Names
from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.family.upstream import (
    LIVE,
    NotInPlan,
    Outage,
    Priority,
    Quota,
    QuotaSpent,
    Rejected,
    Reply,
    Request,
    Service,
    call_service,
    ensure_success,
)
from weathermcp.storage.counters import Span

T = TypeVar("T")

PROVIDER = "open-meteo"
CREDIT = "Open-Meteo.com, GeoNames, CC BY 4.0, adapted"

FREE_LIMITS: dict[Span, int] = {"minute": 600, "hour": 5000, "day": 10_000, "month": 300_000}
# Paid plans differ, and have no limit for short periods. Use is still counted.
PAID_LIMITS: dict[Span, int] = {"day": 0, "month": 0}
# Open-Meteo runs one request for a free address and queues four. We leave one of the five free, as
# a request that timed out may still be there. For a paid key it runs two or more, and queues 250.
FREE_IN_FLIGHT, FREE_RUNNING = 4, 1
PAID_IN_FLIGHT, PAID_RUNNING = 16, 2

_SPENT: dict[str, Span] = {"Minutely": "minute", "Hourly": "hour", "Daily": "day"}
_WRONG_KEY = "The supplied API key"


class UnknownZone(Rejected):
    pass


def is_paid() -> bool:
    return bool(settings.OPEN_METEO_API_KEY)


def quota() -> Quota:
    name, limits, in_flight, running = (
        ("open-meteo-paid", PAID_LIMITS, PAID_IN_FLIGHT, PAID_RUNNING)
        if is_paid()
        else ("open-meteo", FREE_LIMITS, FREE_IN_FLIGHT, FREE_RUNNING)
    )
    return Quota(
        name,
        "Open-Meteo",
        limits,
        in_flight,
        running,
        goes_first="open_meteo_forecast",
        one_at_a_time=("open_meteo_archive",),
    )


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
    priority: Priority = LIVE,
) -> list[T]:
    """A parsed document for each place. `blocks` holds the variables, by "hourly" and the like.

    Either all the places have a height of their own, or none has.
    """
    query = {
        "latitude": ",".join(format_degrees(place.latitude) for place in places),
        "longitude": ",".join(format_degrees(place.longitude) for place in places),
        **{block: ",".join(names) for block, names in blocks.items()},
        **(params or {"forecast_days": days}),
    }
    heights = [height for place in places if (height := height_of(place)) is not None]
    if heights:
        query["elevation"] = ",".join(map(str, heights))
    # In a header, the key stays out of URLs.
    headers = {"X-Api-Key": settings.OPEN_METEO_API_KEY} if is_paid() else {}

    def read(reply: Reply) -> list[T]:
        _ensure_every_place_is_taken(reply, len(places))
        check_status(reply)
        found = reply.json()
        documents = found if isinstance(found, list) else [found]
        return [parse(document) for document, _ in zip(documents, places, strict=True)]

    def ask(zones: str) -> list[T]:
        request = Request(path, query | {"timezone": zones}, headers)
        weight = len(places) * weight_of(blocks, days)
        return call_service(
            service,
            request,
            read,
            seconds=until - time.monotonic(),
            weight=weight,
            priority=priority,
        )

    # We name the zones, as Open-Meteo's map of them has holes. It may not know a new zone's name.
    until, zones = time.monotonic() + seconds, [place.timezone for place in places]
    try:
        return ask(zones[0] if len(set(zones)) == 1 else ",".join(zones))
    except UnknownZone:
        if len(places) > 1:
            raise
        return ask("auto")


def weight_of(blocks: Mapping[str, Names], days: int) -> float:
    """What one place costs of the quota."""
    return max(1, sum(map(len, blocks.values())) / 10 * max(1, days / 14))


def probe(
    service: Service, path: str, variable: str, params: Mapping[str, str] | None = None
) -> None:
    """One value for one point at sea, which all the services cover."""
    point = Location(id="probe", name="", latitude=54, longitude=4, timezone="UTC")
    blocks = {"hourly": {variable: variable}}
    fetch(
        service, path, [point], lambda found: found["hourly"], blocks=blocks, days=1, params=params
    )


def check_status(reply: Reply) -> None:
    reason = _reason(reply)
    # Only this text tells how long to wait.
    if reply.status == 429 and (period := _SPENT.get(reason.partition(" ")[0])):
        raise QuotaSpent(period)
    if reason.startswith(_WRONG_KEY):
        raise Outage("it refused our credentials")
    if reply.status == 403 and reason:  # A proxy's 403 has no reason.
        plan = "Enterprise" if "API Enterprise plan" in reason else "Professional"
        raise NotInPlan(f"Open-Meteo's {plan} plan")
    ensure_success(reply)


def _ensure_every_place_is_taken(reply: Reply, places: int) -> None:
    """One bad place fails a whole request, and says nothing about the service's health."""
    if reply.status != 400:
        return
    reason = _reason(reply)
    if reason.startswith("Invalid timezone"):
        raise UnknownZone("it does not know the place's time zone")
    if reason.startswith("No data is available"):
        raise Rejected("it has no data for the place")
    if places > 1 and not reason.startswith(_WRONG_KEY):
        raise Rejected("it rejected one of the places")


def _reason(reply: Reply) -> str:
    if reply.status >= 400:
        with suppress(ValueError, LookupError, TypeError):
            return str(reply.json()["reason"])
    return ""
