"""MCP over HTTP: one URL for every revision, with no sessions and no streams."""

import re
from contextlib import ExitStack
from functools import lru_cache

import orjson
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from ninja import NinjaAPI

from weathermcp.accounts.oauth import bearer
from weathermcp.gateway import bodies, turns
from weathermcp.gateway.exchange import Exchange, RpcReply
from weathermcp.keys import activity, authentication, limits
from weathermcp.protocol import errors
from weathermcp.protocol.errors import RpcError
from weathermcp.protocol.messages import Headers

METHODS = ["POST", "GET", "DELETE", "PUT", "PATCH", "HEAD"]

api = NinjaAPI(docs_url=None, openapi_url=None, urls_namespace="mcp")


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
    _fill(response, reply, request.META.get("HTTP_ACCEPT", ""))
    response["X-Request-ID"] = exchange.entry.request_id
    return response


def _serve(request: HttpRequest, exchange: Exchange) -> RpcReply:
    _check_host_and_origin(request)
    # Before the body is read, so that a stranger cannot hold a thread by sending it slowly.
    caller = bearer.authenticate(request)
    exchange.identify(caller)
    if caller.key_id:
        activity.note_call(caller.key_id)
    with limits.open_request(caller), ExitStack() as held:
        is_post = request.method == "POST"
        body = exchange.receive(lambda: bodies.read(request, caller, held)) if is_post else None
        with turns.Turn(turns.line_of(caller.key_id)) as turn:
            exchange.step_aside = turn.end
            return exchange.decline(request.method or "") if body is None else exchange.answer(body)


def _refuse(exchange: Exchange, error: Exception) -> RpcReply:
    with turns.Turn(turns.line_of(exchange.caller.key_id)):
        return exchange.refuse(error)


def _check_host_and_origin(request: HttpRequest) -> None:
    """Both, because a page that rebinds its DNS name sends an Origin that matches its Host."""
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
    """As `request.get_host` decides it, which would cost a cached call a fiftieth of its time."""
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


def _fill(response: HttpResponse, reply: RpcReply, accept: str) -> None:
    response.status_code = reply.status
    takes_json = "json" in accept or "*" in accept
    if reply.body is None:
        del response["Content-Type"]  # Some clients would try to parse the empty body.
    elif reply.status == 200 and "text/event-stream" in accept and not takes_json:
        response["Content-Type"] = "text/event-stream"
        response.content = b"event: message\ndata: %s\n\n" % orjson.dumps(reply.body)
    else:
        response["Content-Type"] = "application/json"
        response.content = orjson.dumps(reply.body)
    if reply.status == 405:
        response["Allow"] = "POST"
    if reply.status == 415:
        response["Accept-Encoding"] = "identity"
    if reply.retry_after:
        response["Retry-After"] = str(reply.retry_after)
