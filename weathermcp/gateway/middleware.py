from collections.abc import Callable
from functools import cache

from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve

View = Callable[[HttpRequest], HttpResponseBase]

MACHINE_PATHS = frozenset({"/mcp", "/healthz", "/readyz", "/metrics"})


def skip_page_middleware(get_response: View) -> View:
    """Send the routes that programs call straight to their views.

    They use no session, CSRF token or message, and a redirect would lose a client's key or body.
    """

    @cache
    def view_for(path: str) -> View:
        return resolve(path).func

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info in MACHINE_PATHS:
            return view_for(request.path_info)(request)
        return get_response(request)

    return middleware
