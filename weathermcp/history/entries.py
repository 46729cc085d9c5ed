"""A record while its request is being served: a plain object, since a model is slow to make."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import orjson

from weathermcp.core.logs import new_request_id
from weathermcp.core.redaction import redact
from weathermcp.history.models import Outcome
from weathermcp.storage.models import is_demo

MAX_ARGUMENTS = 2000
MAX_ERROR = 1000
MAX_NAME = 120

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass
class Entry:
    request_id: str = field(default_factory=new_request_id)
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    simulated: bool = field(default_factory=is_demo)
    key_id: int | None = None
    key_name: str = ""
    client: str = ""
    address: str = ""
    revision: str = ""
    method: str = ""
    tool: str = ""
    arguments: str = ""
    place: str = ""
    cache: str = ""
    upstream_ms: float = 0.0
    outcome: str = Outcome.OK.value
    status: int = 200
    error: str = ""
    unanswered: bool = False
    duration_ms: float = 0.0

    # These are not columns.
    places: dict[str, str] = field(default_factory=dict)  # Labels by id.
    is_metered: bool = False  # It did work, so it counts against limits and in latency figures.
    is_reserved: bool = False  # It holds a claim on its key's limits.
    is_stored: bool = True  # False when it is only counted.
    was_refused: bool = False  # The database has refused it, and the log says why.


def storable(text: str, limit: int = MAX_NAME) -> str:
    """A caller's text, capped, with no secret and nothing that a database would refuse."""
    text = redact(_UNSTORABLE.sub("\ufffd", text))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def storable_arguments(arguments: Any) -> str:
    return "" if arguments is None else storable(orjson.dumps(arguments).decode(), MAX_ARGUMENTS)
