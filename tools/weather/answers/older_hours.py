"""Says which hours of a fallback's forecast are left from the one before it."""

import time
from typing import Any

from tools.weather.answers import times, wording
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, OlderHours
from weathermcp.datasets.cache import Served


def within(
    served: Served[Any], span: Interval | None
) -> tuple[OlderHours | None, OlderHours | None]:
    """The older hours before the fallback's own and after them. None where the span has none."""
    if span is None or not isinstance(served.data, Forecast):
        return None, None
    past, later = served.data.older_start, served.data.older_end
    return (
        past if past and span.start < past.edge else None,
        later if later and span.end > later.edge else None,
    )


def in_words(served: Served[Any], place: Location, span: Interval) -> str:
    past, later = within(served, span)
    said = []
    if past:
        edge = times.moment(past.edge, place.zone)
        said.append(f"Hours before {edge} are from an older forecast for {place.name}.")
    if later:
        edge, age = times.moment(later.edge, place.zone), time.time() - later.fetched_at
        said.append(
            f"{'This' if span.start >= later.edge else f'From {edge} on, this'} is an older "
            f"forecast for {place.name}, fetched {wording.duration(age)} ago, as the newer one "
            "does not reach so far."
        )
    return " ".join(said)
