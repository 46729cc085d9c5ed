"""What comes before the routes that anyone may post to: limits on rate and size."""

import math
import time
from collections.abc import Callable
from functools import wraps

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.cache import add_never_cache_headers

from weathermcp.core.addresses import subscriber_of
from weathermcp.storage import connections, counters

MAX_BODY_BYTES = 16 * 1024
COUNTER_PREFIX = "oauth-requests:"


class OAuthRefusal(Exception):
    def __init__(
        self, error: str, description: str, status: int = 400, retry_after: float = 0
    ) -> None:
        body = {"error": error, "error_description": description}
        headers = {"Retry-After": str(math.ceil(retry_after))} if retry_after else {}
        self.response = JsonResponse(body, status=status, headers=headers)


def for_strangers(
    *, per_minute: int
) -> Callable[[Callable[[HttpRequest, bytes], HttpResponse]], Callable[..., HttpResponse]]:
    """The view gets the body, and may raise OAuthRefusal."""

    def guard(view: Callable[[HttpRequest, bytes], HttpResponse]) -> Callable[..., HttpResponse]:
        @wraps(view)
        def guarded(request: HttpRequest) -> HttpResponse:
            try:
                with connections.in_lane(connections.OAUTH_CLIENTS):
                    _count(request, view.__name__, per_minute)
                    response = view(request, _body_of(request))
            except OAuthRefusal as refusal:
                response = refusal.response
            except connections.UNAVAILABLE:
                problem = "The service cannot use its database. Try again in a few seconds."
                response = OAuthRefusal("temporarily_unavailable", problem, 503, 5).response
            add_never_cache_headers(response)
            return response

        return guarded

    return guard


def _count(request: HttpRequest, route: str, limit: int) -> None:
    now, source = time.time(), subscriber_of(request.META.get("REMOTE_ADDR", ""))
    window = counters.window(f"{COUNTER_PREFIX}{route}:{source}", "minute", now)
    # It is read first, so that a flood writes nothing once it is over the limit.
    if counters.read([window])[window] >= limit or counters.add({window: 1})[window] > limit:
        problem = f"This address is over its limit of {limit} requests a minute."
        raise OAuthRefusal("too_many_requests", problem, 429, counters.seconds_left("minute", now))


def _body_of(request: HttpRequest) -> bytes:
    too_large = OAuthRefusal("invalid_request", f"The body is over {MAX_BODY_BYTES} bytes.", 413)
    length = int(request.META.get("CONTENT_LENGTH") or 0)
    if length > MAX_BODY_BYTES:
        raise too_large
    connections.release()
    try:  # `request.body` is empty when the body is chunked.
        body: bytes = request.META["wsgi.input"].read(length or MAX_BODY_BYTES + 1)
    except OSError:
        raise OAuthRefusal("invalid_request", "The body did not arrive whole.") from None
    if len(body) > MAX_BODY_BYTES:
        raise too_large
    return body
