"""A fallback's forecast is shorter, so the hours that it lacks are kept from the one before."""

import time
from dataclasses import dataclass

from tools.weather.datasets.storing import WeatherDataset
from tools.weather.domain.clock import DAY, Stretch
from tools.weather.domain.readings import Forecast, OlderHours
from tools.weather.domain.timeline import Timeline, joined
from weathermcp.datasets.declarations import Encoded

KEPT_PAST_SECONDS = 2 * DAY  # For the whole of today, and the change since yesterday.


@dataclass(frozen=True, eq=False)
class ForecastDataset(WeatherDataset[Forecast]):
    def filled_in(self, fetched: Forecast, kept: Encoded) -> Forecast:
        earlier = self.decode(kept.data)
        own = _own_steps(fetched)  # After a "not modified", it is the kept one itself.
        start, end = own.starts[0], own.ends[-1]
        older: OlderHours | None
        if kept.provider == self.sources[0].provider:
            older = OlderHours(provider=kept.provider, fetched_at=kept.fetched_at, start=end)
        else:
            older = earlier.older and earlier.older.model_copy(update={"start": end})
        steps = earlier.timeline
        before = steps.only([start - KEPT_PAST_SECONDS <= at <= start for at in steps.ends])
        # Or today's figures for what the fallback lacks would come from the past hours alone.
        before = before.with_columns({name: before.column(name) for name in own.columns})
        after = steps.only([at >= end for at in steps.starts])
        if not (after and older and time.time() - older.fetched_at <= self.usable_seconds()):
            older, after = None, after[:0]
        changes = {
            "timeline": joined([part for part in (before, own, after) if part]),
            "older": older,
            "elevation": earlier.elevation,
        }
        return fetched.model_copy(update=changes)


def _own_steps(forecast: Forecast) -> Timeline:
    if forecast.older is None:
        return forecast.timeline
    own = forecast.timeline.overlapping(Stretch(0, forecast.older.start))
    return own.with_columns({n: c for n, c in own.columns.items() if set(c) != {None}})
