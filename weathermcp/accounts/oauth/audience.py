"""Every token is for one resource: this server's /mcp."""

from collections.abc import Iterable
from contextlib import suppress

from django.conf import settings
from pydantic import HttpUrl, ValidationError


def resource() -> str:
    return f"{settings.PUBLIC_URL}/mcp"


def refusal_of(named: Iterable[str]) -> str:
    """Why these resources are refused, or "". A client that names none means ours."""
    if all(map(_is_ours, filter(None, named))):
        return ""
    return f"This server gives tokens only for {resource()}."


def _is_ours(url: str) -> bool:
    """With or without a final slash, a default port or capitals in the host."""
    with suppress(ValidationError):
        return HttpUrl(url.removesuffix("/")) == HttpUrl(resource())
    return False
