"""Our own error pages, each with a way on. The API gets the same words as JSON."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from weathermcp.console.context import service
from weathermcp.core.redaction import redact

SIGN_IN_FORMS = ("admin:login", "account_login", "company_login", "mfa_authenticate")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        advice = "This host name is not allowed. The operator can set PUBLIC_URL or EXTRA_HOSTS."
    else:
        advice = "The request is malformed, or too large. Nothing was changed."
    return _error(request, 400, "Bad request", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = str(exception) or "Your account may not do that. An admin can give it the right."
    return _error(request, 403, "Not allowed", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    advice = "The fault is ours, and the server's log has the details."
    return _error(request, 500, "Something went wrong", advice)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Signing in gives the browser a new CSRF token, which the forms in its other tabs lack."""
    is_sign_in = request.path in map(reverse, SIGN_IN_FORMS)
    if is_sign_in and settings.CSRF_COOKIE_NAME in request.COOKIES:
        if not request.user.is_authenticated:
            messages.warning(request, "That page was out of date. Please sign in again.")
        return redirect(request.get_full_path())
    advice = (
        "Nothing was changed. The page was opened before you last signed in, or your browser "
        "sends this site no cookies. Open the page again."
    )
    is_logout = request.path == reverse("admin:logout")
    again = "" if is_logout else redact(request.get_full_path())
    return _error(request, 403, "That page was out of date", advice, again)


def _error(
    request: HttpRequest, status: int, title: str, advice: str, again: str = ""
) -> HttpResponse:
    """Made without the session, since the database may be what has failed."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": advice}, status=status)
    is_here = url_has_allowed_host_and_scheme(again.partition("?")[0], allowed_hosts=None)
    context = service(request) | {
        "title": title,
        "advice": advice,
        "again": again if is_here else "",
        "is_for_anyone": request.path.startswith(("/accounts/", "/authorize")),
    }
    return HttpResponse(render_to_string("console/error.html", context), status=status)
