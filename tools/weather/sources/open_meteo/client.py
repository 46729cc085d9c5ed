"""What all of Open-Meteo's services share: the quota, the request and the handling of errors."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from tools.weather.domain.location import Location, format_degrees, height_of
from tools.weather.sources.open_meteo.parser import Json, Names
from weathermcp.family import Setting, secret_setting, url_setting
from weathermcp.family.upstream import (
    LIVE,
    WORK_SECONDS,
    NotInPlan,
    Outage,
    Period,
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

T = TypeVar("T")

API_KEY = secret_setting("OPEN_METEO_API_KEY")

PROVIDER = "open-meteo"
CREDIT = "Open-Meteo.com, GeoNames, CC BY 4.0, adapted"

FREE_LIMITS: dict[Period, int] = {"minute": 600, "hour": 5000, "day": 10_000, "month": 300_000}
FREE_TERMS = (
    "Open-Meteo's free tier is for non-commercial use only. "
    "For anything else, buy a plan and set OPEN_METEO_API_KEY."
)
# Paid plans have no limit per minute or hour, and their other limits vary. Calls are only counted.
PAID_LIMITS: dict[Period, int] = {"day": 0, "month": 0}
# For a free IP address, Open-Meteo runs one request and queues four. We use four of those five
# slots, since a request that timed out may still hold one. For a paid key it runs two or more, and
# queues 250.
FREE_IN_FLIGHT, FREE_RUNNING = 4, 1
PAID_IN_FLIGHT, PAID_RUNNING = 16, 2

_SPENT: dict[str, Period] = {"Minutely": "minute", "Hourly": "hour", "Daily": "day"}
_WRONG_KEY = "The supplied API key"


class UnknownZone(Rejected):
    """Open-Meteo does not know the time zone that the request named."""


def is_paid() -> bool:
    return bool(API_KEY.value)


def declare_url(name: str, host: str) -> Setting[str]:
    """Declare the setting for one service's URL. A paid key changes its default host."""
    return url_setting(name, f"https://{'customer-' if is_paid() else ''}{host}.open-meteo.com/v1")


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
        terms="" if is_paid() else FREE_TERMS,
    )


def fetch(
    service: Service,
    path: str,
    places: Sequence[Location],
    parse: Callable[[Json], T],
    *,
    blocks: Mapping[str, Names],
    days: int,
    priority: Priority,
    params: Mapping[str, str | int] | None = None,
    seconds: float = WORK_SECONDS,
) -> list[T]:
    """Request several places at once, and return the parsed document of each.

    `blocks` holds the variables to request under each block's name, such as "hourly". Either
    all the places must have an explicit height, or none.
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
    # The key goes in a header, so that it never appears in a logged URL.
    headers = {"X-Api-Key": API_KEY.value} if is_paid() else {}

    def read(reply: Reply) -> list[T]:
        _check_places(reply, len(places))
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

    # Open-Meteo's map of time zones has holes, so we name each zone. If it does not know a new
    # zone's name, we ask again and let it choose.
    until, zones = time.monotonic() + seconds, [place.timezone for place in places]
    try:
        return ask(zones[0] if len(set(zones)) == 1 else ",".join(zones))
    except UnknownZone:
        if len(set(places)) > 1:
            raise
        return ask("auto")


def weight_of(blocks: Mapping[str, Names], days: int) -> float:
    """How many calls Open-Meteo charges for one place with those variables and days."""
    return max(1, sum(map(len, blocks.values())) / 10 * max(1, days / 14))


PROBED_POINT = (54, 4)  # In the North Sea.


def probe(
    service: Service, path: str, variable: str, params: Mapping[str, str] | None = None
) -> None:
    """Check a service by requesting one value for a point at sea, which every service covers."""
    latitude, longitude = PROBED_POINT
    point = Location(id="probe", name="", latitude=latitude, longitude=longitude, timezone="UTC")
    fetch(
        service,
        path,
        [point],
        lambda found: found["hourly"],
        blocks={"hourly": {variable: variable}},
        days=1,
        priority=LIVE,
        params=params,
    )


def check_status(reply: Reply) -> None:
    """Raise the UpstreamError that matches an error reply."""
    reason = _reason(reply)
    # Only the text of the reason says which limit was reached, and so how long to wait.
    if reply.status == 429 and (period := _SPENT.get(reason.partition(" ")[0])):
        raise QuotaSpent(period)
    if reason.startswith(_WRONG_KEY):
        raise Outage("it refused our credentials")
    if reply.status == 403 and reason:  # A 403 with no reason comes from a proxy.
        plan = "Enterprise" if "API Enterprise plan" in reason else "Professional"
        raise NotInPlan(f"Open-Meteo's {plan} plan")
    ensure_success(reply)


def _check_places(reply: Reply, places: int) -> None:
    """Raise Rejected if the reply blames a place. That is not an outage of the service."""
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
