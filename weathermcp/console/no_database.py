import structlog
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from weathermcp.health import report
from weathermcp.storage import failures
from weathermcp.storage.connections import UNAVAILABLE

log = structlog.get_logger()


class StatusInsteadOfError(MiddlewareMixin):
    """A page that fails for want of the database shows the status page, which says why."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return status_page(request, error) if isinstance(error, UNAVAILABLE) else None


def status_page(request: HttpRequest, error: Exception) -> HttpResponse:
    log.warning("page not served", reason=failures.explain(error))
    context = {"report": report.without_the_database(error), "is_instead_of_a_page": True}
    return render(request, "health/status.html", context, status=503)
