"""Calls the upstreams that real traffic has not vouched for lately."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from weathermcp.core.deadline import Deadline
from weathermcp.health import checks
from weathermcp.storage import threads
from weathermcp.upstream import client, evidence
from weathermcp.upstream.errors import UpstreamError
from weathermcp.upstream.services import SERVICES, Service

PROBE_SECONDS = 5.0


def due_services() -> list[Service]:
    interval = timedelta(seconds=settings.HEALTH_INTERVAL_SECONDS)
    return [
        SERVICES[result.name]
        for result in checks.upstreams()
        if result.is_failing
        or result.seen_at is None
        or abs(timezone.now() - result.seen_at) > interval * SERVICES[result.name].probe_every
        or evidence.failing_parts(SERVICES[result.name])  # It may be the whole service that fails.
    ]


def probe_all(services: list[Service]) -> dict[Service, str]:
    """Return why each service failed, or "". The client stores what it saw."""
    return dict(zip(services, threads.run_all(_probe, services), strict=True))


def _probe(service: Service) -> str:
    try:
        with Deadline.after(PROBE_SECONDS), client.probing():
            if service.probe:
                service.probe()
    except UpstreamError as error:
        return str(error)
    return ""
