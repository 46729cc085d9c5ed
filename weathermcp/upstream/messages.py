"""An outbound HTTP request and its reply. `transport` sends them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any

from weathermcp import __version__

MAX_REPLY_BYTES = 8 * 1024 * 1024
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
