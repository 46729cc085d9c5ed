from collections.abc import Callable
from functools import cache
from typing import cast

from corsheaders.middleware import CorsMiddleware
from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve

View = Callable[[HttpRequest], HttpResponseBase]

MACHINE_PATHS = frozenset({"/mcp", "/healthz", "/readyz", "/metrics"})


def skip_page_middleware(get_response: View) -> View:
    """Send the routes that programs call straight to their views.

    They use no session, CSRF token or message, and a redirect would lose a client's key or body.
    """

    @cache
    def view_for(path: str, has_origin: bool) -> View:
        view = resolve(path).func
        # Only browsers need CORS, and it would cost everyone else a tenth of their call.
        return cast(View, CorsMiddleware(view)) if has_origin and path == "/mcp" else view

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info in MACHINE_PATHS:
            return view_for(request.path_info, "HTTP_ORIGIN" in request.META)(request)
        return get_response(request)

    return middleware
