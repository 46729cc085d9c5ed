"""The monitoring endpoints: /healthz, /readyz, /health and /metrics."""

import threading
import time
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from weathermcp.health import checks, report
from weathermcp.health.metrics import DatabaseCollector
from weathermcp.health.models import Status
from weathermcp.health.scopes import METRICS
from weathermcp.history import spool
from weathermcp.keys import authentication
from weathermcp.storage import availability, connections

HTML, JSON = "text/html", "application/json"
# The WSGI middleware stores a request's arrival time under this key, before the request is queued.
ARRIVED_AT = "weathermcp.arrived_at"


class _Page(NamedTuple):
    begun_at: float
    content: bytes
    content_type: str
    status: int


_latest: dict[str, _Page] = {}
_render_lock = threading.Lock()


def alive(request: HttpRequest) -> HttpResponse:
    return _plain("ok")


def ready(request: HttpRequest) -> HttpResponse:
    """Answer a readiness probe. A process that is serving from memory still counts as ready."""
    database = checks.database()
    if not database.is_failing:
        return _plain("ok")
    if availability.state() is availability.State.FROM_MEMORY and not spool.problem():
        return _plain(f"Answering from memory. The database is down: {database.detail}.")
    return _no_database(database.detail)


@never_cache
@require_safe
def status_page(request: HttpRequest) -> HttpResponse:
    """Serve the status page, as HTML or JSON.

    Requests that arrive during one rendering all share the next, so a flood costs little.
    """
    form = request.get_preferred_type([HTML, JSON]) or HTML
    arrived_at = request.META.get(ARRIVED_AT, time.monotonic())
    with _render_lock:
        page = _latest.get(form)
        if page is None or page.begun_at < arrived_at:
            page = _latest[form] = _render_page(request, form)
            connections.release()
    return HttpResponse(page.content, content_type=page.content_type, status=page.status)


def prometheus(request: HttpRequest) -> HttpResponse:
    try:
        if METRICS.name not in authentication.authenticate(request).scopes or METRICS.is_replaced:
            return _plain(METRICS.refusal, 403)
        with connections.use_partition(connections.BOOKKEEPING):
            metrics = generate_latest(DatabaseCollector())
    except authentication.KeyRefused as refusal:
        return _plain(str(refusal), 401, {"WWW-Authenticate": authentication.CHALLENGE})
    except connections.UNAVAILABLE as error:
        return _no_database(availability.cause() or availability.public_cause(error))
    return HttpResponse(metrics, content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _render_page(request: HttpRequest, form: str) -> _Page:
    begun_at, current = time.monotonic(), report.build()
    made = (
        JsonResponse(current.as_json())
        if form == JSON
        else render(request, "health/status.html", {"report": current})
    )
    status = 503 if current.status == Status.DOWN else 200
    return _Page(begun_at, made.content, made["Content-Type"], status)


def _no_database(reason: str) -> HttpResponse:
    return _plain(f"The database is down: {reason}.", 503, {"Retry-After": "5"})


def _plain(text: str, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status, headers=headers)
