"""A record while its request is being served: a plain object, since a model is slow to make."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson
import structlog

from weathermcp.core.logs import new_request_id
from weathermcp.core.redaction import redact
from weathermcp.history.models import Outcome
from weathermcp.keys.limits import Claim
from weathermcp.storage.models import is_demo

MAX_ARGUMENTS = 2000
MAX_ERROR = 1000
MAX_NAME = 120

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

log = structlog.get_logger()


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
    is_metered: bool = False  # It did work, so it counts in the latency figures.
    is_charged: bool = False  # It counts against its key's limits.
    is_stored: bool = True  # False when it is only counted.
    times: int = 1  # How many like requests it stands for in the totals, with all their durations.

    @property
    def used_its_key(self) -> bool:
        return self.key_id is not None and self.outcome != Outcome.UNAUTHORIZED


def claims_of(entries: Iterable[Entry]) -> list[Claim]:
    return [(each.key_id, each.request_id) for each in entries if each.key_id and each.is_charged]


def log_request(entry: Entry, **more: object) -> None:
    log.info(
        "request",
        request_id=entry.request_id,
        key=entry.key_name,
        method=entry.method,
        tool=entry.tool,
        outcome=entry.outcome,
        cache=entry.cache,
        duration_ms=entry.duration_ms,
        **more,
    )


def storable(text: str, limit: int = MAX_NAME) -> str:
    """A caller's text, capped, with no secret and nothing that a database would refuse."""
    text = _cleaned_name(text) if len(text) <= MAX_NAME else _cleaned(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _cleaned(text: str) -> str:
    return redact(_UNSTORABLE.sub("\ufffd", text))


_cleaned_name = lru_cache(256)(_cleaned)  # Clients, methods and revisions come again and again.


def storable_arguments(arguments: Any) -> str:
    return "" if arguments is None else storable(orjson.dumps(arguments).decode(), MAX_ARGUMENTS)
