"""Makes several places' totals comparable."""

from collections.abc import Sequence
from datetime import datetime, time
from typing import NamedTuple

from tools.weather.domain import clock, totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Stretch
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import Totals
from tools.weather.domain.variables import TOTAL, VARIABLES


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
        return int((wall_clock - datetime.combine(asked.days[0], time())).total_seconds()) // HOUR

    hourly, lacking = [], []
    for asked, steps in places:
        known = _known_hours(steps).within(asked.stretches)
        positions = [position(start + HOUR // 2 - 1, asked) for start in known.starts]
        wanted = (start for stretch in asked.stretches for start in range(*stretch, HOUR))
        hourly.append((known, positions))
        lacking.append({position(start, asked) for start in wanted} - set(positions))
    if all(each == lacking[0] for each in lacking):
        return None
    left_out = set().union(*lacking)
    shared = [known.only([at not in left_out for at in positions]) for known, positions in hourly]
    summed = [totals.sum_up(steps, incomplete=False) for steps in shared]
    span = Stretch(shared[0].starts[0], shared[0].ends[-1]) if all(shared) else None
    return SharedHours(min(map(len, shared)), summed, span)


def _known_hours(steps: Timeline) -> Timeline:
    """Those with a temperature and an amount. A six-hour step is shared out over six."""
    main = zip(steps.column("temperature"), steps.column("precipitation"), strict=True)
    steps = steps.only([None not in values for values in main])
    lengths = [seconds // HOUR for seconds in steps.seconds]
    of_hour = [step for step, length in enumerate(lengths) for _ in range(length)]
    starts = [
        at for ends in zip(steps.starts, steps.ends, strict=True) for at in range(*ends, HOUR)
    ]
    columns = {}
    for name, column in steps.columns.items():
        if VARIABLES[name].sums is TOTAL:
            column = [each and each / length for each, length in zip(column, lengths, strict=True)]
        columns[name] = [column[step] for step in of_hour]
    conditions = [steps.conditions[step] for step in of_hour]
    return Timeline(starts, [start + HOUR for start in starts], conditions, columns)
