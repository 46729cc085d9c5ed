"""Calls the upstreams that real traffic has not vouched for lately."""

import contextvars
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django import db
from django.conf import settings
from django.utils import timezone

from weathermcp.health import checks
from weathermcp.protocol import trace
from weathermcp.upstream import client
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
        or timezone.now() - result.seen_at > interval * SERVICES[result.name].probe_every
    ]


def probe_all(services: list[Service]) -> dict[Service, str]:
    """Return why each service failed, or "". The client stores what it saw."""
    with ThreadPoolExecutor(max_workers=8) as pool:
        probes = {
            each: pool.submit(contextvars.copy_context().run, _probe, each) for each in services
        }
    return {service: probe.result() for service, probe in probes.items()}


def _probe(service: Service) -> str:
    try:
        with trace.tracing(time.monotonic() + PROBE_SECONDS), client.probing():
            service.probe()
    except UpstreamError as error:
        return str(error)
    finally:
        db.connection.close()
    return ""
