"""What has to happen to a request before Django sees it."""

import ipaddress
import threading
from collections.abc import Callable, Iterable
from functools import cache
from typing import cast
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from weathermcp.core.logs import new_request_id
from weathermcp.keys.authentication import PATH_KEY
from weathermcp.storage import connections

View = Callable[[HttpRequest], HttpResponse]

MACHINE_PATHS = frozenset({"/mcp", "/healthz", "/readyz", "/metrics"})
# A login form needs no key, so a stranger could hold every thread by sending forms slowly.
MAX_OPEN_FORMS = 32


def wrap(django_app: WSGIApplication) -> WSGIApplication:
    forms = threading.BoundedSemaphore(MAX_OPEN_FORMS)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _move_key_out_of_path(environ)
        _see_through_proxies(environ)
        if environ["PATH_INFO"] in MACHINE_PATHS:
            return _straight_to_the_view(environ, start_response)
        if environ["REQUEST_METHOD"] in ("GET", "HEAD"):
            return django_app(environ, start_response)
        if not forms.acquire(blocking=False):
            start_response("503 Service Unavailable", [("Retry-After", "5")])
            return [b"Too many forms are being sent. Try again in a few seconds."]
        try:
            return django_app(environ, start_response)
        finally:
            forms.release()

    return application


def _move_key_out_of_path(environ: WSGIEnvironment) -> None:
    """Django prints the path in its logs and error pages."""
    path = environ["PATH_INFO"]
    if path.startswith("/mcp/"):
        environ["PATH_INFO"], environ[PATH_KEY] = "/mcp", path.removeprefix("/mcp/").strip("/")


def _see_through_proxies(environ: WSGIEnvironment) -> None:
    # Nothing but a TLS proxy can bring a request for an https PUBLIC_URL.
    public = urlsplit(settings.PUBLIC_URL)
    if public.scheme == "https" and environ.get("HTTP_HOST") == public.netloc:
        environ["wsgi.url_scheme"] = "https"
    if not settings.TRUSTED_PROXIES:
        return
    # Read from the right: everything before the first untrusted hop is the client's own claim.
    hops = [*environ.get("HTTP_X_FORWARDED_FOR", "").split(","), environ["REMOTE_ADDR"]]
    for hop in reversed(hops):
        try:
            address = ipaddress.ip_address(hop.strip().partition("%")[0])
        except ValueError:
            return
        environ["REMOTE_ADDR"] = str(address)
        if not any(address in network for network in settings.TRUSTED_PROXIES):
            return


def _straight_to_the_view(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    """Programs use no session, CSRF token or message, and a redirect would lose their key or body.

    Going round Django's handler as well as its middleware saves a fifth of a cached call.
    """
    try:
        response = _view(environ["PATH_INFO"], "HTTP_ORIGIN" in environ)(WSGIRequest(environ))
    finally:
        connections.close()
    if environ["REQUEST_METHOD"] == "OPTIONS":  # The endpoint never sees a preflight.
        response["X-Request-ID"] = new_request_id()
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    return [response.content]  # granian sends a list in one write, and anything else as a stream.


@cache
def _view(path: str, has_origin: bool) -> View:
    view = resolve(path).func
    # Only browsers need CORS, and it would cost everyone else a tenth of their call.
    return cast(View, CorsMiddleware(view) if has_origin and path == "/mcp" else view)
