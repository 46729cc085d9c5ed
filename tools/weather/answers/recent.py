"""Keeps the latest answers until the minute ends, for a question that many callers ask."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from weathermcp.datasets.cache import Served
from weathermcp.protocol import Answer
from weathermcp.protocol.answers import structured_bytes
from weathermcp.storage.memory import Memory

A = TypeVar("A", bound=Answer)

# An answer's objects and its two encoded forms take about seven times its JSON.
_answers: Memory[Hashable, Any] = Memory(
    "answers", megabytes=5, size_of=lambda answer: 7 * structured_bytes(answer)
)


def answer_to(question: Hashable, served: Served[Any], write: Callable[[], A]) -> A:
    key = (question, served.encoded.fetched_at, served.is_stale, time.time() // 60)
    answer: A | None = _answers.get(key)
    if answer is None:
        _answers.put(key, answer := write())
    return answer
