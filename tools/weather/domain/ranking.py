"""Makes several places' totals comparable."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from typing import NamedTuple

from tools.weather.domain import clock, merging, totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import Totals


class SharedHours(NamedTuple):
    hours: int
    totals: list[Totals]  # For each place.
    span: Stretch | None  # From the first of them to the last, as the first place has them.


def shared_hours(places: Sequence[tuple[AskedTime, Timeline]]) -> SharedHours | None:
    """The totals over the hours that every place has. None if they all have the same ones.

    A place that lacks days, or whose day is further on, would otherwise seem the driest.
    """
    # "The next 24 hours" are the same instants everywhere. Other hours go by each wall clock.
    is_same_instants = len({asked.span.start // HOUR for asked, _ in places}) == 1

    def position(instant: int, asked: AskedTime) -> int:
        if is_same_instants:
            return (instant - asked.span.start) // HOUR
        wall_clock = clock.local(instant, asked.zone).replace(tzinfo=None)
        hours = (wall_clock - datetime.combine(asked.days[0], time())).total_seconds() / HOUR
        # In India, the hour from 14:30 is the fifteenth of a day, but stands for 15:00 if named.
        return math.floor(hours) if asked.is_whole_days else math.ceil(hours)

    hourly, wanted = [], []
    for asked, steps in places:
        known = _known_hours(steps).within(asked.stretches)
        hourly.append((known, [position(start, asked) for start in known.starts]))
        starts = (start for stretch in asked.stretches for start in stretch.hours)
        wanted.append({position(start, asked) for start in starts})
    # "From now until tomorrow" is longer in one zone than in another.
    common = range(max(map(min, wanted)), min(map(max, wanted)) + 1)
    beyond = {at for each in wanted for at in each if at not in common}
    lacking = [each - set(has) for each, (_, has) in zip(wanted, hourly, strict=True)]
    if not beyond and all(each == lacking[0] for each in lacking):
        return None
    left_out = beyond.union(*lacking)
    shared = [known.only([at not in left_out for at in positions]) for known, positions in hourly]
    summed = [totals.sum_up(steps, incomplete=False) for steps in shared]
    span = Stretch(shared[0].starts[0], shared[0].ends[-1]) if all(shared) else None
    return SharedHours(min(map(len, shared)), summed, span)


def _known_hours(steps: Timeline) -> Timeline:
    """Those with a temperature and an amount."""
    main = zip(steps.column("temperature"), steps.column("precipitation"), strict=True)
    return merging.by_the_hour(steps.only([None not in values for values in main]))
