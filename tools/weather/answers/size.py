"""Keeps an answer small enough for a model to read."""

from typing import TypeVar

from pydantic_core import to_json

from tools.weather.domain.asked_time import AskedTime
from weathermcp.family import Answer, ToolError
from weathermcp.protocol.answers import structured_bytes

A = TypeVar("A", bound=Answer)

MAX_ROWS = 100
MAX_BYTES = 30_000  # What fitted version 1.0's 25,000 must still fit, with the newer fields.

FEWER_HOURS = (
    "Ask for fewer days or a shorter time_of_day, or leave time_of_day out for daily rows."
)
FEWER_PAST_HOURS = "Ask for a shorter range, or set interval to day: totals are given either way."
FEWER_MONTHS = "Ask for a shorter range."
FEWER_EXTRAS = "Ask for a shorter time, or for less in include."
NO_HOURLY_ROWS = "That is too long for hourly rows."


def hours_fit(asked: AskedTime) -> bool:
    return asked.hour_count <= MAX_ROWS


def require_few_rows(count: int, advice: str) -> None:
    if count > MAX_ROWS:
        raise _too_long(advice)


def require_few_hours(asked: AskedTime) -> None:
    """For a forecast, whose `time_of_day` asks for hourly rows."""
    if asked.hours:
        require_few_rows(asked.hour_count, FEWER_HOURS)


def require_few_bytes(answer: A, *, not_counting: object = None) -> A:
    excess = structured_bytes(answer) - MAX_BYTES
    if excess > 0 and (not_counting is None or excess > len(to_json(not_counting))):
        raise _too_long(FEWER_EXTRAS)
    return answer


def _too_long(advice: str) -> ToolError:
    return ToolError(f"That is more than fits in one answer (about {MAX_ROWS} rows). {advice}")
