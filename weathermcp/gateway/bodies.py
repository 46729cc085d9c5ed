"""Reads the body of a request to /mcp."""

from contextlib import ExitStack

from django.http import HttpRequest

from weathermcp.gateway import large_bodies
from weathermcp.gateway.edge import BODY_WAS_READ
from weathermcp.keys.limits import OverLimit
from weathermcp.protocol import messages
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.messages import MAX_BODY_BYTES
from weathermcp.protocol.tools import largest_body
from weathermcp.storage.connections import release


def read(request: HttpRequest, caller: Caller, held: ExitStack) -> bytes:
    """One that is too large is cut just past the limit. A large one's room is added to `held`."""
    if request.META.get("HTTP_CONTENT_ENCODING", "").strip().lower() not in ("", "identity"):
        raise messages.invalid("The body must not be compressed. Send no Content-Encoding.", 415)
    release()
    body = _read_past(request, MAX_BODY_BYTES)
    if len(body) <= MAX_BODY_BYTES or (limit := largest_body(caller.scopes)) < len(body):
        return body
    try:
        held.enter_context(large_bodies.room_for_one(caller))
    except OverLimit:
        _discard(request, limit)  # A client that is cut off while it sends may miss the reply.
        raise
    return body + _read_past(request, limit - len(body))


def _discard(request: HttpRequest, limit: int) -> None:
    for _ in range(limit // MAX_BODY_BYTES):
        if len(_read_past(request, MAX_BODY_BYTES)) <= MAX_BODY_BYTES:
            return


def _read_past(request: HttpRequest, count: int) -> bytes:
    """Up to one byte more than `count`, which tells whether the body goes on."""
    try:
        # `request.body` is empty when the body is chunked.
        part: bytes = request.META["wsgi.input"].read(count + 1)
    except OSError:
        raise messages.invalid("The body did not arrive whole.") from None
    request.META[BODY_WAS_READ] = len(part) <= count
    return part
