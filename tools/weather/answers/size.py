"""Keeps an answer small enough for a model to read."""

from weathermcp.protocol import Answer, ToolError
from weathermcp.protocol.answers import structured_bytes

MAX_ROWS = 100
MAX_BYTES = 25_000

FEWER_HOURS = (
    "Ask for fewer days or a shorter time_of_day, or leave time_of_day out for daily rows."
)
FEWER_DAYS = "Ask for a shorter range, or set interval to month."
FEWER_MONTHS = "Ask for a shorter range."


def require_few_rows(count: int, advice: str) -> None:
    if count > MAX_ROWS:
        raise _too_long(advice)


def require_few_bytes(answer: Answer, advice: str) -> None:
    if structured_bytes(answer) > MAX_BYTES:
        raise _too_long(advice)


def _too_long(advice: str) -> ToolError:
    return ToolError(f"That is more than fits in one answer (about {MAX_ROWS} rows). {advice}")
