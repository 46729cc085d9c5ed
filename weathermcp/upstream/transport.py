"""Sends one HTTP request, bounded in time and size. Every outbound call goes through here.

The stdio relay uses this module without Django. httpx is loaded at the first call, since many
processes never make one.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import IO, Any

from weathermcp import __version__

MAX_REPLY_BYTES = 8 * 1024 * 1024
NO_ANSWER = "it did not answer in time"
USER_AGENT = f"weathermcp/{__version__}"


@dataclass(frozen=True)
class Request:
    path: str
    params: Mapping[str, str | int | float] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    method: str = "GET"
    body: bytes | None = None
    most_reply_bytes: int = MAX_REPLY_BYTES
    # In place of `body`: a form's fields, and its files, each as a name and the contents.
    form: Mapping[str, str] | None = field(default=None, repr=False)
    files: Mapping[str, tuple[str, bytes]] | None = field(default=None, repr=False)
    is_repeatable: bool = False  # For a POST that does no harm if it arrives twice.
    reply_file: IO[bytes] | None = None  # Takes a large reply's body, in place of `Reply.body`.


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # The names are in lower case.
    body: bytes

    def json(self) -> Any:
        # orjson is not used here, because it keeps an 8 MB buffer after reading a large reply.
        from pydantic_core import from_json

        return from_json(self.body, allow_inf_nan=False)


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
