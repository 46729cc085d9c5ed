"""Asks a dataset's sources in order."""

import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from weathermcp.datasets.declarations import D, S, Source
from weathermcp.upstream.errors import UpstreamError

T = TypeVar("T")

USUAL_FAILURE_SECONDS = 180  # For one that does not say when it ends.


def first_to_answer(
    sources: Sequence[Source[S, D]],
    ask: Callable[[Source[S, D]], T],
    *,
    moving_on_after: tuple[type[UpstreamError], ...] = (UpstreamError,),
) -> tuple[Source[S, D], T]:
    """When none answers, the error that is likely to end first is raised."""
    errors: list[UpstreamError] = []
    for source in sources:
        try:
            return source, ask(source)
        except moving_on_after as error:
            errors.append(error)
    unknown = time.time() + USUAL_FAILURE_SECONDS
    briefest = min(reversed(errors), key=lambda error: error.ends_at or unknown)
    briefest.is_the_callers_own |= any(error.is_the_callers_own for error in errors)
    raise briefest
