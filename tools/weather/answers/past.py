"""Past weather, by day or by month."""

import calendar
from collections.abc import Iterator

from tools.weather.answers import rows, size, summaries, wording
from tools.weather.answers.frame import PlaceAnswer, Units, frame
from tools.weather.answers.months import MonthRow, month_row, months_as_text
from tools.weather.domain import clock, totals
from tools.weather.domain.clock import Stretch
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly, Months
from tools.weather.domain.totals import combined
from tools.weather.domain.units import System
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Unavailable


class PastAnswer(PlaceAnswer):
    units: Units
    daily: list[rows.DayRow] | None = None
    monthly: list[MonthRow] | None = None

    def details(self) -> Iterator[str]:
        yield rows.days_as_text(self.daily or [], self.units)
        yield months_as_text(self.monthly or [], self.units)


def by_day(
    resolved: Resolved, served: Served[Hourly], asked: DateRange, system: System
) -> PastAnswer:
    place, days = resolved.place, asked.days
    whole = Stretch(
        clock.whole_day(asked.first, place.zone).start, clock.whole_day(asked.last, place.zone).end
    )
    timeline = served.data.timeline.overlapping(whole)
    steps = timeline.within([whole])
    if not steps:
        raise Unavailable("The archive has no data for those dates yet. It can lag by a few days.")
    summed = totals.sum_up(steps, incomplete=totals.is_incomplete(timeline, whole))
    daily = [rows.day_totals(timeline, day, place) for day in days]
    summary = wording.sentences(
        f"{_subject(place, asked)}: {summaries.overview(summed, system)}.",
        summaries.standout_days(daily, system),
    )
    answer = PastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        daily=[rows.day(day, place, system, with_sun=len(days) <= 31) for day in daily],
    )
    size.require_few_bytes(answer, size.FEWER_DAYS)
    return answer


def by_month(
    resolved: Resolved, served: Served[Months], asked: DateRange, system: System
) -> PastAnswer:
    months = served.data.months
    known = [month for month in months if month.days]
    low = combined(min, (month.temperature_min for month in known))
    high = combined(max, (month.temperature_max for month in known))
    wettest = max(known, key=lambda month: month.precipitation or 0)
    phrases = [summaries.span(system.temperature, low, high)]
    for name, unit, what in (
        ("precipitation", system.precipitation, "precipitation"),
        ("snowfall", system.snowfall, "snow"),
    ):
        if (amount := combined(sum, (getattr(month, name) for month in months))) is not None:
            phrases.append(summaries.fallen(amount, unit, what))
    if sum(month.days for month in months) <= (asked.last - asked.first).days:
        phrases.append("some days are missing, so the totals are incomplete")
    summary = f"{_subject(resolved.place, asked)}: {'; '.join(phrases)}."
    if len(known) > 1 and wettest.precipitation:
        amount_text = system.precipitation.write(wettest.precipitation)
        summary += f" Wettest: {calendar.month_name[wettest.month]} {wettest.year} ({amount_text})."
    return PastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        monthly=[
            month_row(
                f"{month.year}-{month.month:02}", month, system, incomplete=not month.is_whole
            )
            for month in months
        ],
    )


def _subject(place: Location, asked: DateRange) -> str:
    return f"{place.label}, {wording.days(asked.first, asked.last, with_year=True)}"
