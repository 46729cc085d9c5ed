"""Limits and filters what an OAuth client sends, before django-oauth-toolkit sees it.

Anyone may post to /register, /token and /revoke, so `public_endpoint` limits their rate and size.
The toolkit is then given a new request with only the parameters that we expect, because oauthlib
turns every parameter into an attribute, even those that it sets itself, such as `user`.
"""

import io
import math
import time
from collections.abc import Callable, Collection
from functools import wraps
from urllib.parse import urlencode

from django.contrib.auth.models import AnonymousUser
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.utils.cache import add_never_cache_headers

from weathermcp.storage import connections, counters
from weathermcp.storage.counters import address_subject

MAX_BODY_BYTES = 16 * 1024
COUNTER_PREFIX = "oauth-requests:"

FORM = "application/x-www-form-urlencoded"


class OAuthError(Exception):
    """Carries the JSON error response that OAuth defines."""

    def __init__(
        self, error: str, description: str, status: int = 400, retry_after: float = 0
    ) -> None:
        body = {"error": error, "error_description": description}
        headers = {"Retry-After": str(math.ceil(retry_after))} if retry_after else {}
        self.response = JsonResponse(body, status=status, headers=headers)


def public_endpoint(
    *, per_minute: int
) -> Callable[[Callable[[HttpRequest, bytes], HttpResponse]], Callable[..., HttpResponse]]:
    """Limit a view's rate for each address. The view gets the body, and may raise OAuthError."""

    def guard(view: Callable[[HttpRequest, bytes], HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest) -> HttpResponse:
            try:
                with connections.use_partition(connections.OAUTH_CLIENTS):
                    _check_rate_limit(request, view.__name__, per_minute)
                    response = view(request, _read_body(request))
            except OAuthError as refusal:
                response = refusal.response
            except connections.UNAVAILABLE:
                problem = "The service cannot use its database. Try again in a few seconds."
                response = OAuthError("temporarily_unavailable", problem, 503, 5).response
            add_never_cache_headers(response)
            return response

        return guarded

    return guard


def _check_rate_limit(request: HttpRequest, route: str, limit: int) -> None:
    now, source = time.time(), address_subject(request.META.get("REMOTE_ADDR", ""))
    window = counters.window(f"{COUNTER_PREFIX}{route}:{source}", "minute", now)
    # The counter is read first, so that a flood writes nothing once it is over the limit.
    if counters.read([window])[window] >= limit or counters.add({window: 1})[window] > limit:
        problem = f"This address is over its limit of {limit} requests a minute."
        raise OAuthError("too_many_requests", problem, 429, counters.seconds_left("minute", now))


def _read_body(request: HttpRequest) -> bytes:
    too_large = OAuthError("invalid_request", f"The body is over {MAX_BODY_BYTES} bytes.", 413)
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length > MAX_BODY_BYTES:
        raise too_large
    connections.release()
    try:  # `request.body` is empty when the body is chunked.
        body: bytes = request.META["wsgi.input"].read(length or MAX_BODY_BYTES + 1)
    except OSError:
        raise OAuthError("invalid_request", "The body did not arrive whole.") from None
    if len(body) > MAX_BODY_BYTES:
        raise too_large
    return body


def keep_only(names: Collection[str], sent: QueryDict) -> dict[str, str]:
    """Return the named parameters, leaving out those that are empty or not printable."""
    values = {name: str(sent.get(name, "")) for name in names}
    return {name: value for name, value in values.items() if value and value.isprintable()}


def as_get(request: HttpRequest, query: dict[str, str]) -> HttpRequest:
    """Return a GET request by the same user, with this query in place of the one sent."""
    changes = {"REQUEST_METHOD": "GET", "QUERY_STRING": urlencode(query)}
    rewritten = WSGIRequest(request.META | changes)
    rewritten.user = request.user
    return rewritten


def as_post(request: HttpRequest, body: bytes, content_type: str = FORM) -> HttpRequest:
    """Return an anonymous request with this body, and no query."""
    changes = {"CONTENT_TYPE": content_type, "CONTENT_LENGTH": str(len(body)), "QUERY_STRING": ""}
    rewritten = WSGIRequest(request.META | changes | {"wsgi.input": io.BytesIO(body)})
    rewritten.user = AnonymousUser()
    return rewritten
