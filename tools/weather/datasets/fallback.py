"""A fallback's forecast is shorter, so the hours that it lacks are kept from the one before."""

import time
from dataclasses import dataclass

from tools.weather.datasets.storing import WeatherDataset
from tools.weather.domain.clock import DAY, Interval
from tools.weather.domain.readings import Forecast, OlderHours
from tools.weather.domain.timeline import Timeline, concatenate
from weathermcp.datasets.declarations import Encoded

KEPT_PAST_SECONDS = 2 * DAY  # For the whole of today, and the change since yesterday.


@dataclass(frozen=True, eq=False)
class ForecastDataset(WeatherDataset[Forecast]):
    def filled_in(self, fetched: Forecast, kept: Encoded) -> Forecast:
        if not kept.is_younger_than(self.usable_seconds()):
            return fetched
        earlier = self.decode(kept.data)
        own = _own_steps(fetched)  # After a "not modified", it is the kept one itself.
        start, end = own.starts[0], own.ends[-1]
        older_start, older_end = earlier.older_start, earlier.older_end
        if not self.is_from_a_fallback(kept):
            older_start = older_end = OlderHours(
                provider=kept.provider, fetched_at=kept.fetched_at, edge=start
            )
        steps = earlier.timeline
        before = steps.only([start - KEPT_PAST_SECONDS <= at <= start for at in steps.ends])
        # Drop the variables that the fallback lacks, or today's totals of them would cover only
        # the hours that have passed.
        before = before.with_columns({name: before.column(name) for name in own.columns})
        after = steps.only([at >= end for at in steps.starts])
        if after and older_end and time.time() - older_end.fetched_at <= self.usable_seconds():
            older_end = older_end.model_copy(update={"edge": end})
        else:
            older_end, after = None, after[:0]
        changes = {
            "timeline": concatenate([part for part in (before, own, after) if part]),
            "older_start": older_start,
            "older_end": older_end,
            "elevation": earlier.elevation,
        }
        return fetched.model_copy(update=changes)


def _own_steps(forecast: Forecast) -> Timeline:
    if forecast.older_end is None:
        return forecast.timeline
    own = forecast.timeline.overlapping(Interval(0, forecast.older_end.edge))
    return own.with_columns({n: c for n, c in own.columns.items() if set(c) != {None}})
