"""WSGI middleware: what has to happen to a request before Django sees it."""

import ipaddress
import re
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from functools import cache
from typing import Any, cast
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from corsheaders.middleware import CorsMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from weathermcp.core.limiter import Limiter
from weathermcp.core.logs import new_request_id
from weathermcp.gateway import fair_queue
from weathermcp.health.views import ARRIVED_AT
from weathermcp.keys.authentication import PATH_KEY
from weathermcp.storage import availability, connections

View = Callable[[HttpRequest], HttpResponse]
Headers = list[tuple[str, str]]

MACHINE_PATHS = frozenset({"/mcp", "/healthz", "/readyz", "/metrics"})
# A login form needs no key, so without a limit anyone could hold every thread by sending forms
# slowly.
MAX_OPEN_FORMS = 32
# OAuth's forms have a limit of their own, so that neither kind can crowd the other out.
OAUTH_FORM_PATHS = frozenset({"/register", "/token", "/revoke"})
BODY_WAS_READ = "weathermcp.body_was_read"  # The endpoint sets this in the environ.

_ENCODED_PARAMETER = re.compile(r";[^;,=]*\*\s*=[^;,]*")
_UNUSUAL_CHARSET = re.compile(r';\s*charset\s*=(?!"?(utf-8|iso-8859-1)"?(;|$))[^;]*', re.IGNORECASE)


def wrap(django_app: WSGIApplication) -> WSGIApplication:
    page_forms = Limiter(MAX_OPEN_FORMS)
    oauth_forms = Limiter(MAX_OPEN_FORMS)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _move_key_out_of_path(environ)
        _apply_proxy_headers(environ)
        _drop_encoded_parameters(environ)
        _drop_unusual_charset(environ)
        if environ["PATH_INFO"] in MACHINE_PATHS:
            return _call_view_directly(environ, start_response)

        def start_page(status: str, headers: Headers, *error: Any) -> Any:
            return start_response(status, _close_if_body_unread(environ, headers), *error)

        environ[ARRIVED_AT] = time.monotonic()
        # Pages try the database even in an outage, though briefly, because a read-only database can
        # still serve them.
        is_up = availability.is_up()
        with connections.use_partition(
            connections.PAGES if is_up else connections.PAGES_IN_AN_OUTAGE
        ):
            if environ["REQUEST_METHOD"] in ("GET", "HEAD"):
                with fair_queue.Slot(fair_queue.PAGES):
                    return django_app(environ, start_page)
            forms = oauth_forms if environ["PATH_INFO"] in OAUTH_FORM_PATHS else page_forms
            with forms.slot() as has_slot:
                if has_slot:
                    return django_app(environ, start_page)
            start_page("503 Service Unavailable", [("Retry-After", "5")])
            return [b"Too many forms are being sent. Try again in a few seconds."]

    return application


def _drop_encoded_parameters(environ: WSGIEnvironment) -> None:
    """Remove headers' `name*=` parameters, on which Django fails if the charset is unknown."""
    for name in ("CONTENT_TYPE", "HTTP_ACCEPT"):
        if ";" in environ.get(name, ""):
            environ[name] = _ENCODED_PARAMETER.sub("", environ[name])


def _drop_unusual_charset(environ: WSGIEnvironment) -> None:
    """Have a request read as UTF-8 unless it names Latin-1.

    Django decodes the query and the form with any Python codec that Content-Type names. Some of
    those, such as UTF-7, can give half of a surrogate pair, which no database can store.
    """
    if ";" in environ.get("CONTENT_TYPE", ""):
        environ["CONTENT_TYPE"] = _UNUSUAL_CHARSET.sub("", environ["CONTENT_TYPE"])


def _close_if_body_unread(environ: WSGIEnvironment, headers: Headers) -> Headers:
    """Add `Connection: close` if a body is unread, because granian drops such a connection."""
    if environ.get(BODY_WAS_READ):
        return headers
    has_body = (environ.get("CONTENT_LENGTH") or "0") != "0" or "HTTP_TRANSFER_ENCODING" in environ
    return [*headers, ("Connection", "close")] if has_body else headers


def _move_key_out_of_path(environ: WSGIEnvironment) -> None:
    """Turn /mcp/KEY into /mcp, because Django prints the path in its logs and error pages."""
    path = environ["PATH_INFO"]
    if path.startswith("/mcp/"):
        environ["PATH_INFO"], environ[PATH_KEY] = "/mcp", path.removeprefix("/mcp/").strip("/")


def _apply_proxy_headers(environ: WSGIEnvironment) -> None:
    # If PUBLIC_URL is https, a request for its host can only have come through a TLS proxy.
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


def _call_view_directly(environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
    """Serve one of MACHINE_PATHS without Django's handler and middleware.

    Programs use no session, CSRF token or message, and a redirect would lose their key or body.
    Skipping all that saves a fifth of a cached call's time.
    """
    path = environ["PATH_INFO"]
    try:
        with fair_queue.Slot(fair_queue.PAGES) if path == "/metrics" else nullcontext():
            response = _view(path, "HTTP_ORIGIN" in environ)(WSGIRequest(environ))
    finally:
        connections.close()
    if environ["REQUEST_METHOD"] == "OPTIONS":  # The endpoint never sees a preflight.
        response["X-Request-ID"] = new_request_id()
    headers = _close_if_body_unread(environ, list(response.items()))
    start_response(f"{response.status_code} {response.reason_phrase}", headers)
    return [response.content]  # granian sends a list in one write, and anything else as a stream.


@cache
def _view(path: str, has_origin: bool) -> View:
    view = resolve(path).func
    # Only browsers need CORS, and it would cost everyone else a tenth of their call.
    return cast(View, CorsMiddleware(view) if has_origin and path == "/mcp" else view)
