"""What has to happen to a request before Django sees it."""

import ipaddress
import threading
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from weathermcp.core.logs import new_request_id
from weathermcp.keys.authentication import PATH_KEY

# A login form needs no key, so a stranger could hold every thread by sending forms slowly.
MAX_OPEN_FORMS = 32


def wrap(django_app: WSGIApplication) -> WSGIApplication:
    forms = threading.BoundedSemaphore(MAX_OPEN_FORMS)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        _move_key_out_of_path(environ)
        _see_through_proxies(environ)
        if environ["PATH_INFO"] == "/mcp":
            return _in_one_piece(django_app, environ, start_response)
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


def _in_one_piece(
    django_app: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse
) -> list[bytes]:
    """granian sends a list in one write, and anything else as a slower stream."""

    def start_with_id(status: str, headers: list[tuple[str, str]], *args: Any) -> Any:
        if environ["REQUEST_METHOD"] == "OPTIONS":  # Answered by the CORS middleware.
            headers.append(("X-Request-ID", new_request_id()))
        return start_response(status, headers, *args)

    response: Any = django_app(environ, start_with_id)
    try:
        return list(response)
    finally:
        response.close()
