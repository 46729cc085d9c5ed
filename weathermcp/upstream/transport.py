"""Sends one HTTP request, bounded in time and size. Every outbound call goes through here.

The stdio relay uses this module without Django. httpx is loaded at the first call, since many
processes never make one.
"""

from collections.abc import Sequence
from concurrent.futures import Future

from weathermcp.upstream.messages import Reply, Request

__all__ = ["Reply", "Request", "begin", "send"]


def send(
    base_url: str, request: Request, seconds: float, *, only_to: Sequence[str] | None = None
) -> Reply:
    """Wait for the reply, or raise Outage. Release any database connection first.

    `only_to` is for a URL that a stranger chose, and lists the IP addresses that its host was
    checked to have. A direct connection goes to no other, and no redirect is followed.
    """
    return begin(base_url, request, seconds, only_to=only_to).result()


def begin(
    base_url: str, request: Request, seconds: float, *, only_to: Sequence[str] | None = None
) -> Future[Reply]:
    """Send without waiting. The future raises Outage, and cancelling it ends the exchange."""
    from weathermcp.upstream import http_client

    return http_client.begin(base_url, request, seconds, only_to)
