"""Middleware that names the actor of audited changes, and that reports a database outage."""

from collections.abc import Callable

import structlog
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from weathermcp.audit import trail
from weathermcp.health import report
from weathermcp.keys import limits
from weathermcp.storage import availability
from weathermcp.storage.connections import UNAVAILABLE

log = structlog.get_logger()

View = Callable[[HttpRequest], HttpResponse]


class DatabaseDownMiddleware(MiddlewareMixin):
    """Shows the status page in place of a page that fails because the database is down."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return _status_page(request, error) if isinstance(error, UNAVAILABLE) else None


def audit_actor(view: View) -> View:
    """Attribute a posted form's changes, and its calls to upstreams, to the signed-in user."""

    def with_an_actor(request: HttpRequest) -> HttpResponse:
        if request.method != "POST" or not request.path.startswith(("/admin/", "/accounts/")):
            return view(request)
        try:
            name = request.user.get_username()
        # `DatabaseDownMiddleware` sees only the errors that views raise.
        except UNAVAILABLE as error:
            return _status_page(request, error)
        with trail.acting_as(name, via="console"), limits.fair_share(person_id=request.user.pk):
            return view(request)

    return with_an_actor


def _status_page(request: HttpRequest, error: Exception) -> HttpResponse:
    log.warning("page not served", reason=availability.explain(error))
    context = {"report": report.without_the_database(error), "is_instead_of_a_page": True}
    return render(request, "health/status.html", context, status=503)
