"""Past weather, by hour, by day or by month."""

import calendar
from collections.abc import Iterator, Sequence

from tools.weather.answers import included, rows, size, stretch, summaries, tables, times, wording
from tools.weather.answers.frame import DeepUnits, PlaceAnswer, Site, frame
from tools.weather.answers.months import MonthRow, month_row, months_as_text
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.past import LATEST_HOURS
from tools.weather.domain import clock
from tools.weather.domain.aggregates import Aggregate, Totals, combined, wet_spells
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.dates import DateRange
from tools.weather.domain.readings import Hourly, Month, Months
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from tools.weather.domain.variables import Combine
from weathermcp.datasets.cache import Served
from weathermcp.family import Unavailable

_OF_MONTHS: dict[str, Combine] = {
    "temperature_min": min,
    "temperature_max": max,
    "precipitation": sum,
    "snowfall": sum,
}


class PastAnswer(PlaceAnswer):
    units: DeepUnits
    totals: rows.TotalsRow
    hourly: list[rows.DeepHourRow] | None = None
    daily: list[rows.DeepDayRow] | None = None
    monthly: list[MonthRow] | None = None

    def details(self) -> Iterator[str]:
        yield tables.of_hours(self.hourly or [], self.units)
        yield tables.of_days(self.daily or [], self.units)
        yield months_as_text(self.monthly or [], self.units)


def by_day(
    site: Site,
    served: Served[Hourly],
    extended: Extended,
    asked: AskedTime,
    system: System,
    *,
    with_hours: bool,
    today: Timeline | None,
) -> PastAnswer:
    place = site.place
    days, past = stretch.summed_up(extended, asked, asked)
    failure = extended.failures.get(LATEST_HOURS, "")
    if not past.steps:
        raise Unavailable(
            failure or "The archive has no data for those dates yet. It can lag by a few days."
        )
    overview = summaries.of_digest(past, system, is_aloft=bool(site.height))
    summary = wording.sentences(
        f"{place.label}, {times.of_asked(asked, with_year=True)}: {overview}.",
        f"The latest hours are missing. {failure}" if failure and past.totals.incomplete else "",
        included.sentences(extended, past, system),
        summaries.wet_hours(past),
        _last_precipitation(past, system),
        summaries.standout_days(past, system),
        times.caveats(asked),
        _since(today, asked, system) if today else "",
    )
    answer = PastAnswer(
        **frame(site, served, summary, more_credits=extended.credits),
        units=DeepUnits.of(system, extended.include),
        totals=rows.totals(past, system),
        hourly=stretch.hour_rows(extended, asked, place, system) if with_hours else None,
        daily=stretch.day_rows(days, place, system),
    )
    return size.require_few_bytes(answer)


def by_month(
    site: Site,
    served: Served[Months],
    months: Sequence[Month],
    asked: DateRange,
    system: System,
    unused: Sequence[str],
) -> PastAnswer:
    place = site.place
    figures = {
        name: value
        for name, combine in _OF_MONTHS.items()
        if (value := combined(combine, (getattr(month, name) for month in months))) is not None
    }
    known_days = sum(month.days for month in months)
    summed = Totals(figures, None, incomplete=known_days <= (asked.last - asked.first).days)
    wet_days = round(sum(month.wet_days or 0 for month in months))
    lead = f"{wording.counted(wet_days, 'wet day')} of {known_days}"
    overview = summaries.overview(summed, system, lead, is_aloft=bool(site.height))
    wettest = max(months, key=lambda month: month.precipitation or 0)
    amount = system.precipitation.write(wettest.precipitation)
    summary = wording.sentences(
        f"{place.label}, {wording.days(*asked, with_year=True)}: {overview}.",
        f"Wettest: {calendar.month_name[wettest.month]} {wettest.year} ({amount})."
        if len(months) > 1 and wettest.precipitation
        else "",
        f"Not used with interval month: {', '.join(unused)}." if unused else "",
    )
    first, last = (clock.whole_day(day, place.zone) for day in asked)
    return PastAnswer(
        **frame(site, served, summary),
        units=DeepUnits.of(system),
        totals=rows.TotalsRow(
            start=clock.iso(first.start, place.zone),
            end=clock.iso(last.end, place.zone),
            wet_days=wet_days,
            **rows.figures(summed, system),
        ),
        monthly=[
            month_row(f"{each.year}-{each.month:02}", each, system, incomplete=not each.is_whole)
            for each in months
        ],
    )


def _last_precipitation(past: Aggregate, system: System) -> str:
    """For "when did it last rain?". A shorter stretch has its wet hours listed."""
    if not (past.is_long and (spells := wet_spells(past.steps))):
        return ""
    day = next(day for day in reversed(past.days) if past.days[day].figures.get("precipitation"))
    amount = summaries.fallen(past.days[day].figures["precipitation"], system.precipitation, "it")
    until = times.time(spells[-1].end, past.asked.zone).replace("00:00", "24:00")
    night = "the night of " if past.asked.is_overnight else ""
    return (
        f"The last precipitation in that time was on {night}{wording.day(day, with_year=True)}, "
        f"when {amount} fell, until {until}."
    )


def _since(today: Timeline, asked: AskedTime, system: System) -> str:
    """What has fallen today, without the hours that the totals hold, as for "last night"."""
    later = today.only([start >= asked.span.end for start in today.starts])
    when = "Today so far" if len(later) == len(today) else "Since then"
    return summaries.what_fell(when, later, asked.zone, system) if later else ""
