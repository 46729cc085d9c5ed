"""What a tool family declares about each service that it calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from django.conf import settings

from weathermcp.protocol.registry import Registry
from weathermcp.storage.counters import Period
from weathermcp.storage.models import is_demo


@dataclass(frozen=True)
class Quota:
    """Limits that one or more services share. A limit of 0 is counted but not enforced."""

    name: str
    title: str
    limits: Mapping[Period, int]
    in_flight: int = 0  # How many calls all processes may have sent at once.
    running: int = 1  # How many of those the provider works on. The rest wait there.
    goes_first: str = ""  # The name of a service for which one slot in flight is reserved.
    one_at_a_time: tuple[str, ...] = ()  # The names of slow services, which get one call at a time.
    terms: str = ""  # If this tier restricts its use: how, and what to do. `doctor` says it.


@dataclass(frozen=True, eq=False)
class Service:
    """An upstream service: where it is, how to check its health, and what limits it has."""

    name: str
    title: str
    url_setting: str  # If it is empty, each request's `path` is a whole URL.
    simulator: str  # The dotted path of the function that stands in for it under `--demo`.
    probe: Callable[[], object] | None  # The cheapest real call. With None, health leaves it out.
    probe_every: int = 30  # While it is up, probe it after this many health intervals with no call.
    quota: Callable[[], Quota | None] = field(default=lambda: None)
    has_breaker: bool = True
    is_configured: Callable[[], bool] = field(default=lambda: True)
    # What callers lack while it is down, as the status page says it. Services that name the same
    # thing stand in for one another.
    serves: tuple[str, ...] = ()
    part: str = ""  # Names a part of the service that can fail alone, and has its own breaker.
    watched_once_used: bool = False  # Health leaves it out until its first call.
    has_many_parts: bool = False  # If so, one part's failure leaves the service itself healthy.

    @property
    def base_url(self) -> str:
        if not self.url_setting:
            return f"{settings.SIMULATOR_URL}/{self.name}/" if is_demo() else ""
        if is_demo():
            return f"{settings.SIMULATOR_URL}/{self.name}"
        return str(getattr(settings, self.url_setting))


SERVICES: Registry[Service] = Registry()


def declare(service: Service) -> Service:
    return SERVICES.add(service.name, service)


def configured_services() -> list[Service]:
    return [service for service in SERVICES.values() if service.is_configured()]


def quotas() -> list[Quota]:
    found = (service.quota() for service in configured_services())
    return list({quota.name: quota for quota in found if quota}.values())
