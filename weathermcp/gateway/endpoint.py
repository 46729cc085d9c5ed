"""MCP over HTTP: checks the host and the key, reads the body, and writes the reply.

One URL serves every revision, with no sessions and no streams.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from ninja import NinjaAPI

from weathermcp.accounts.oauth import bearer
from weathermcp.core.limiter import Limiter
from weathermcp.gateway import fair_queue
from weathermcp.gateway.exchange import Exchange, RpcReply
from weathermcp.gateway.middleware import BODY_WAS_READ
from weathermcp.keys import authentication, limits
from weathermcp.keys.limits import OverLimit
from weathermcp.protocol import errors, messages
from weathermcp.protocol.errors import RpcError
from weathermcp.protocol.messages import MAX_BODY_BYTES, Headers
from weathermcp.protocol.tools import largest_body
from weathermcp.storage.connections import release

METHODS = ["POST", "GET", "DELETE", "PUT", "PATCH", "HEAD"]

# A process reads only this many bodies over the usual limit at once, to bound its memory.
MAX_LARGE_BODIES = 4
MAX_LARGE_BODIES_PER_KEY = 2  # One key that sends slowly must not keep the others out.
_large_bodies = Limiter(MAX_LARGE_BODIES, per_key=MAX_LARGE_BODIES_PER_KEY)


class JsonAPI(NinjaAPI):
    def create_temporal_response(self, request: HttpRequest) -> HttpResponse:
        """Start each response as plain JSON. ninja's own adds a charset, and then parses it."""
        return HttpResponse(content_type="application/json")


api = JsonAPI(docs_url=None, openapi_url=None, urls_namespace="mcp")


@api.api_operation(METHODS, "mcp")
def mcp(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    exchange = Exchange(
        client=request.META.get("HTTP_USER_AGENT", ""),
        address=request.META.get("REMOTE_ADDR", ""),
        headers=Headers(
            version=_header(request, "HTTP_MCP_PROTOCOL_VERSION"),
            method=_header(request, "HTTP_MCP_METHOD"),
            name=_header(request, "HTTP_MCP_NAME"),
        ),
    )
    try:
        reply = _serve(request, exchange)
    except authentication.KeyRefused as refusal:
        if refusal.caller:
            exchange.identify(refusal.caller)
        reply = _refuse(
            exchange, RpcError(errors.UNAUTHORIZED, str(refusal), status=refusal.status)
        )
        response["WWW-Authenticate"] = refusal.challenge
    except Exception as error:
        if caller := authentication.last_known(request):
            exchange.identify(caller)
        reply = _refuse(exchange, error)
    if reply.needed_scope:
        response["WWW-Authenticate"] = bearer.step_up_challenge(exchange.caller, reply.needed_scope)
    _write_reply(response, reply, request.META.get("HTTP_ACCEPT", ""))
    response["X-Request-ID"] = exchange.entry.request_id
    return response


def _serve(request: HttpRequest, exchange: Exchange) -> RpcReply:
    _check_host_and_origin(request)
    # Authenticate first, so that a caller with no key cannot hold a thread by sending a body
    # slowly.
    caller = bearer.authenticate(request)
    exchange.identify(caller)
    if caller.key_id:
        limits.note_call(caller.key_id)
    with limits.open_request(caller):
        if request.method != "POST":
            with fair_queue.Slot(fair_queue.queue_for(caller.key_id)):
                return exchange.decline(request.method or "")
        body = exchange.receive(lambda: _read_body(request))
        if len(body) <= MAX_BODY_BYTES or (limit := largest_body(caller)) < len(body):
            return _answer(exchange, body)
        with _large_body_slot(request, exchange):
            body += exchange.receive(lambda: _read_past(request, limit - len(body)))
            return _answer(exchange, body)


def _answer(exchange: Exchange, body: bytes) -> RpcReply:
    with fair_queue.Slot(fair_queue.queue_for(exchange.caller.key_id)) as slot:
        exchange.release_slot = slot.release
        return exchange.answer(body)


def _refuse(exchange: Exchange, error: Exception) -> RpcReply:
    with fair_queue.Slot(fair_queue.queue_for(exchange.caller.key_id)):
        return exchange.refuse(error)


def _check_host_and_origin(request: HttpRequest) -> None:
    """Refuse a foreign host or origin. With DNS rebinding, a page's Origin matches its Host."""
    if not _is_allowed(request.META.get("HTTP_HOST") or request.META.get("SERVER_NAME", "")):
        problem = "This host name is not allowed. The operator can set PUBLIC_URL or EXTRA_HOSTS."
        raise RpcError(errors.UNAUTHORIZED, problem, status=403)
    origin = request.META.get("HTTP_ORIGIN")
    if not (
        origin is None
        or settings.CORS_ALLOW_ALL_ORIGINS
        or origin in settings.CORS_ALLOWED_ORIGINS
        or any(re.match(pattern, origin) for pattern in settings.CORS_ALLOWED_ORIGIN_REGEXES)
    ):
        problem = "This origin is not allowed. The operator can add it to MCP_ALLOWED_ORIGINS."
        raise RpcError(errors.UNAUTHORIZED, problem, status=403)


@lru_cache(64)
def _is_allowed(host: str) -> bool:
    """Check a host as `request.get_host` does, but with a cache, which saves 2% of a call."""
    domain, _ = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)


def _header(request: HttpRequest, name: str) -> str | None:
    if name not in request.META:
        return None
    value = str(request.META[name]).strip()
    if "," not in value:
        return value
    # A header that was sent twice arrives joined by a comma.
    first, *repeats = (part.strip() for part in value.split(","))
    return first if set(repeats) == {first} else value


def _read_body(request: HttpRequest) -> bytes:
    """Read the body, or only just past the usual limit if it is larger."""
    if request.META.get("HTTP_CONTENT_ENCODING", "").strip().lower() not in ("", "identity"):
        raise messages.invalid("The body must not be compressed. Send no Content-Encoding.", 415)
    release()
    return _read_past(request, MAX_BODY_BYTES)


@contextmanager
def _large_body_slot(request: HttpRequest, exchange: Exchange) -> Iterator[None]:
    """Hold one of the slots for large bodies. Raises OverLimit when none is free."""
    caller = exchange.caller
    subject = limits.subject_of(caller.key_id, caller.person_id)
    with _large_bodies.slot(subject) as has_slot:
        if not has_slot:
            # A client that is cut off while it sends may miss the reply.
            exchange.receive(lambda: _discard(request, largest_body(caller)))
            reason = (
                f"Too many large requests are running: send {MAX_LARGE_BODIES_PER_KEY} at a time."
            )
            raise OverLimit(reason, 2)
        yield


def _discard(request: HttpRequest, limit: int) -> None:
    for _ in range(limit // MAX_BODY_BYTES):
        if len(_read_past(request, MAX_BODY_BYTES)) <= MAX_BODY_BYTES:
            return


def _read_past(request: HttpRequest, count: int) -> bytes:
    """Read up to `count` bytes and one more, which shows whether the body goes on."""
    try:
        # `request.body` is empty when the body is chunked.
        part: bytes = request.META["wsgi.input"].read(count + 1)
    except OSError:
        raise messages.invalid("The body did not arrive whole.") from None
    request.META[BODY_WAS_READ] = len(part) <= count
    return part


def _write_reply(response: HttpResponse, reply: RpcReply, accept: str) -> None:
    response.status_code = reply.status
    takes_json = "json" in accept or "*" in accept
    if reply.body is None:
        del response["Content-Type"]  # Some clients would try to parse the empty body.
    elif reply.status == 200 and "text/event-stream" in accept and not takes_json:
        response["Content-Type"] = "text/event-stream"
        response.content = b"event: message\ndata: %s\n\n" % orjson.dumps(reply.body)
    else:
        response.content = orjson.dumps(reply.body)
    if reply.status == 405:
        response["Allow"] = "POST"
    if reply.status == 415:
        response["Accept-Encoding"] = "identity"
    if reply.retry_after:
        response["Retry-After"] = str(reply.retry_after)
