"""What a token looks like, which resource it is for, and which scopes it can have."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.utils.crypto import get_random_string
from oauth2_provider.scopes import BaseScopes
from pydantic import HttpUrl, ValidationError

from weathermcp.core.redaction import ACCESS_TOKEN_PREFIX, REFRESH_TOKEN_PREFIX
from weathermcp.keys.issuing import SECRET_LENGTH
from weathermcp.keys.models import Allowance
from weathermcp.keys.scopes import admin_scopes_in
from weathermcp.protocol.methods import offered_scopes
from weathermcp.protocol.scopes import SCOPES

# Clients ask for this scope to get a refresh token. We issue one whether or not they ask.
OFFLINE_ACCESS = "offline_access"

# The characters that RFC 6749 allows in a scope's name.
_SCOPE_TOKEN = re.compile(r"[!#-\[\]-~]+")


def new_access_token(request: object) -> str:
    """Return a random token. Its prefix lets the logs and the history redact it."""
    return ACCESS_TOKEN_PREFIX + get_random_string(SECRET_LENGTH)


def new_refresh_token(request: object) -> str:
    return REFRESH_TOKEN_PREFIX + get_random_string(SECRET_LENGTH)


def resource_url() -> str:
    """Return the audience of every token, which is this server's MCP endpoint."""
    return f"{settings.PUBLIC_URL}/mcp"


def resource_error(named: Iterable[str]) -> str:
    """Return why these `resource` parameters are refused, or "". Sending none is allowed."""
    if all(map(_is_ours, filter(None, named))):
        return ""
    return f"This server gives tokens only for {resource_url()}."


def _is_ours(url: str) -> bool:
    """Compare with our URL, ignoring a final slash, a default port and the host's case."""
    with suppress(ValidationError):
        return HttpUrl(url.removesuffix("/")) == HttpUrl(resource_url())
    return False


def connectable_scopes() -> list[str]:
    """Return the scopes that a token can have: the tools', but not the admin API's or metrics."""
    offered = set(offered_scopes()) - admin_scopes_in(SCOPES)
    return [name for name in SCOPES if name in offered and _SCOPE_TOKEN.fullmatch(name)]


def allowed_scopes(allowance: Allowance) -> list[str]:
    """Return the scopes that a person with this allowance may grant to a client."""
    return [name for name in connectable_scopes() if name in allowance.scopes]


class ToolScopes(BaseScopes):  # type: ignore[misc]
    def get_available_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return [*connectable_scopes(), OFFLINE_ACCESS]

    def get_default_scopes(self, *args: Any, **kwargs: Any) -> list[str]:
        return []  # The consent page chooses.
