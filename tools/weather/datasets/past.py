"""Gets past weather from the archive, and the hours that it lacks so far from the forecast."""

import time
from contextlib import suppress
from datetime import timedelta

from tools.weather.datasets import catalogue
from tools.weather.datasets.extras import Extended, Extras
from tools.weather.domain import aggregates, clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import monthly_totals
from tools.weather.domain.clock import DAY, Interval
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly, Month, Months
from tools.weather.domain.timeline import NO_STEPS, Timeline, fill_gaps
from tools.weather.domain.variables import EXTRAS
from tools.weather.sources.open_meteo.forecast import LAST_DAYS
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import Served

LATEST_HOURS = "latest hours"  # The name in `Extended.failures` for hours not yet archived.


def hours(
    place: Location, asked: AskedTime, include: tuple[str, ...], call: Call
) -> tuple[Served[Hourly], Extended]:
    """Return the data to name as the source, and the hours.

    The source is the archive's data, unless only the forecast's past hours are stale.
    """
    now = time.time()
    today = clock.local(now, place.zone).date()
    midnight = clock.whole_day(today, place.zone).start
    last = clock.local(asked.span.end - 1, place.zone).date()
    dates = DateRange(asked.days[0], min(last, today - timedelta(days=1)))
    is_recent = (today - last).days <= catalogue.REVISED_FOR_DAYS

    extras = Extras(place, call)
    archived, latest, timeline = None, None, NO_STEPS
    if dates.first < today:
        try:
            dataset = catalogue.RECENT_DAYS if is_recent else catalogue.PAST_DAYS
            archived = dataset.get(place, call, dates)
            timeline = aggregates.relevant_steps(archived.data.timeline, asked)
        except Unavailable:
            if (today - dates.first).days > LAST_DAYS:
                raise
    lacks_hours = aggregates.has_gaps(timeline.overlapping(asked.span), asked.span)
    if archived is None:
        latest = catalogue.LAST_HOURS.get(place, call)
    elif is_recent and (last == today or lacks_hours):
        latest = extras.get(catalogue.LAST_HOURS, [LATEST_HOURS])
        extras.used.clear()  # Its age and credit are the answer's own, and not an extra's.
    if latest:
        timeline = fill_gaps(
            timeline, aggregates.relevant_steps(latest.data.timeline, asked), midnight
        )
    # Both datasets include forecasts for the rest of today, which are cut off here.
    timeline = timeline.within([Interval(asked.span.start - 2 * DAY, clock.hour_of(now))])

    names = [name for name in include if name in EXTRAS]
    # Only the forecast has visibility and the freezing level, so it serves where it can.
    if (today - dates.first).days < LAST_DAYS:
        timeline = extras.from_the_models(timeline, catalogue.LAST_EXTRAS, names)
    else:
        timeline = extras.added_to(timeline, catalogue.PAST_EXTRAS, names, dates)
    source = max(filter(None, (archived, latest)), key=lambda each: each.is_stale)
    return source, extras.extended(timeline, include, asked.days if "normal" in include else ())


def by_month(place: Location, dates: DateRange, call: Call) -> tuple[Served[Months], list[Month]]:
    """Return the data to name as the source, and the months.

    A month whose last days are not archived yet is summed again from its hours.
    """
    today = clock.local(time.time(), place.zone).date()
    is_recent = (today - dates.last).days <= catalogue.REVISED_FOR_DAYS
    dataset = catalogue.RECENT_MONTHS if is_recent else catalogue.PAST_MONTHS
    served = dataset.get(place, call, dates)
    found = served.data.months
    if is_recent and sum(month.days for month in found) < len(dates.days):
        first = min(today - timedelta(days=LAST_DAYS), dates.last).replace(day=1)
        latest = DateRange(max(first, dates.first), dates.last)
        with suppress(Unavailable):  # The months then stay marked as incomplete.
            _, extended = hours(place, AskedTime.of_past_days(latest.days, place.zone), (), call)
            again = monthly_totals(extended.timeline, latest, place.zone)
            found = [*found[: -len(again)], *again]
    return served, found


def today_so_far(place: Location, call: Call) -> Timeline | None:
    """The hours since the place's midnight, or None if they cannot be had fresh."""
    now = time.time()
    midnight = clock.whole_day(clock.local(now, place.zone).date(), place.zone).start
    served = Extras(place, call).get(catalogue.LAST_HOURS, [])
    if served is None or served.is_stale:
        return None
    return served.data.timeline.within([Interval(midnight, clock.hour_of(now))])
