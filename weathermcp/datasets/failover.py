"""Asks a dataset's sources in order."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from weathermcp.datasets.declarations import D, S, Source
from weathermcp.upstream.errors import UpstreamError

T = TypeVar("T")


def first_to_answer(
    sources: Sequence[Source[S, D]],
    ask: Callable[[Source[S, D]], T],
    *,
    moving_on_after: tuple[type[UpstreamError], ...] = (UpstreamError,),
) -> tuple[Source[S, D], T]:
    """When none answers, the last one's error is raised."""
    *others, last = sources
    for source in others:
        with suppress(*moving_on_after):
            return source, ask(source)
    return last, ask(last)
