"""The pages that need no sign-in: the landing page and the error pages."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from weathermcp.core.redaction import redact
from weathermcp.keys import snippets
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import usable_tools
from weathermcp.storage.models import is_demo

SIGN_IN_FORMS = ("admin:login", "account_login", "company_login", "mfa_authenticate")


def service_context(request: HttpRequest) -> dict[str, object]:
    """The context processor that gives every template the service's name and modes."""
    return {
        "service_name": settings.MCP_SERVER_NAME,
        "is_demo": is_demo(),
        "oauth_enabled": settings.OAUTH_ENABLED,
        "has_company_sign_in": bool(settings.OIDC_ISSUER),
    }


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def landing_page(request: HttpRequest) -> HttpResponse:
    url = snippets.endpoint_url(request)
    # An MCP client was given the wrong URL. It would hide the body of a 404 or a 405.
    if request.method == "POST":
        return JsonResponse({"detail": f"The address for an MCP client is {url}"}, status=400)
    context = {
        "url": url,
        "snippets": snippets.client_snippets(url, "YOUR_KEY"),
        "tools": usable_tools(SCOPES),
    }
    return render(request, "console/landing.html", context)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = f"{settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes"
        advice = f"What was sent is over the limit of {limit}. Nothing was changed."
        return _error(request, 413, "Too large", advice)
    if isinstance(exception, DisallowedHost):
        advice = "This host name is not allowed. The operator can set PUBLIC_URL or EXTRA_HOSTS."
    else:
        advice = "The request is malformed, or has too many fields. Nothing was changed."
    return _error(request, 400, "Bad request", advice)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = str(exception) or "Your account may not do that. An admin can give it the right."
    return _error(request, 403, "Not allowed", advice)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    advice = "The fault is ours, and the server's log has the details."
    return _error(request, 500, "Something went wrong", advice)


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Explain a failed CSRF check, or show a sign-in form again.

    The usual cause is harmless: signing in replaces the CSRF token, which makes the forms in the
    browser's other tabs stale.
    """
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
    """Render an error page, or JSON for the API. It reads no session: the database may be down."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": advice}, status=status)
    is_here = url_has_allowed_host_and_scheme(again.partition("?")[0], allowed_hosts=None)
    context = service_context(request) | {
        "title": title,
        "advice": advice,
        "again": again if is_here else "",
        "is_for_anyone": request.path.startswith(("/accounts/", "/authorize")),
    }
    return HttpResponse(render_to_string("console/error.html", context), status=status)
