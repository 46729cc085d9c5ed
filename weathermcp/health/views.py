from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from weathermcp.health import checks, report
from weathermcp.health.metrics import DatabaseCollector
from weathermcp.health.models import Status
from weathermcp.health.scopes import METRICS
from weathermcp.keys import authentication
from weathermcp.storage import connections


def alive(request: HttpRequest) -> HttpResponse:
    return _plain("ok")


def ready(request: HttpRequest) -> HttpResponse:
    database = checks.database()
    return _no_database(database.detail) if database.is_failing else _plain("ok")


@never_cache
@require_safe
def status_page(request: HttpRequest) -> HttpResponse:
    current = report.build()
    status = 503 if current.status == Status.DOWN else 200
    if request.get_preferred_type(["text/html", "application/json"]) == "application/json":
        return JsonResponse(current.as_json(), status=status)
    return render(request, "health/status.html", {"report": current}, status=status)


def prometheus(request: HttpRequest) -> HttpResponse:
    try:
        if METRICS.name not in authentication.authenticate(request).scopes:
            return _plain(METRICS.refusal, 403)
        metrics = generate_latest(DatabaseCollector())
    except authentication.KeyRefused as refusal:
        return _plain(str(refusal), 401, {"WWW-Authenticate": authentication.CHALLENGE})
    except connections.UNAVAILABLE:
        return _no_database("it could not be reached")
    return HttpResponse(metrics, content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _no_database(reason: str) -> HttpResponse:
    return _plain(f"The database is down: {reason}.", 503, {"Retry-After": "5"})


def _plain(text: str, status: int = 200, headers: dict[str, str] | None = None) -> HttpResponse:
    return HttpResponse(f"{text}\n", content_type="text/plain", status=status, headers=headers)
