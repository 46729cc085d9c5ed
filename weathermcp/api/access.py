"""Authenticates API calls, ours and the tool families'.

Each call counts against its key's limits, as a tool call does.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from ninja import Router
from ninja.errors import HttpError
from ninja.security import HttpBearer

from weathermcp.audit import trail
from weathermcp.keys import authentication, limits
from weathermcp.keys.scopes import ADMIN_READ, ADMIN_WRITE, admin_scopes_in
from weathermcp.protocol.calls import Caller

# The routers that tool families have added, each with its prefix. `root` mounts them.
FAMILY_ROUTERS: list[tuple[str, Router]] = []


class AdminKey(HttpBearer):
    def __call__(self, request: HttpRequest) -> Any:
        # With no secret, this raises the same refusal as the MCP endpoint's.
        return super().__call__(request) or authentication.owner_of([])

    def authenticate(self, request: HttpRequest, token: str) -> Caller:
        caller = authentication.owner_of(token.split()[:1])
        held = admin_scopes_in(caller.scopes)
        needed = ADMIN_READ if request.method == "GET" else ADMIN_WRITE
        if held.isdisjoint({needed.name, ADMIN_WRITE.name}):
            raise PermissionDenied(needed.refusal)
        if "Transfer-Encoding" in request.headers:  # Django would read a chunked body as empty.
            raise HttpError(411, "Send the body with a Content-Length.")
        limits.charge(caller)
        limits.stamp_last_use(filter(None, [caller.key_id]))
        return caller


def held_by(request: Any) -> set[str]:
    """Return the admin scopes of the key that made the request."""
    return admin_scopes_in(request.auth.scopes)


def as_the_calling_key(operation: Callable[..., Any]) -> Callable[..., Any]:
    """Attribute an operation's changes, and its calls to upstreams, to the key that called it."""

    @wraps(operation)
    def run(request: Any, **arguments: Any) -> Any:
        with trail.acting_as(request.auth.name, via="api"), limits.fair_share(request.auth.key_id):
            return operation(request, **arguments)

    return run


def add_api_routes(prefix: str, router: Router) -> None:
    """Serve a family's router at /api/v1`prefix`, behind `AdminKey` and `as_the_calling_key`."""
    FAMILY_ROUTERS.append((prefix, router))
