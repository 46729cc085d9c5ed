"""The forecast for some days or hours."""

from collections.abc import Iterator

from tools.weather.answers import rows, size, summaries, wording
from tools.weather.answers.frame import PlaceAnswer, Units, frame
from tools.weather.domain import clock, totals
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import Stretch
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Unavailable


class ForecastAnswer(PlaceAnswer):
    units: Units
    daily: list[rows.DayRow]
    hourly: list[rows.HourRow] | None = None

    def details(self) -> Iterator[str]:
        yield rows.hours_as_text(self.hourly or [], self.units)
        yield rows.days_as_text(self.daily, self.units)


def forecast_answer(
    resolved: Resolved, served: Served[Forecast], asked: AskedTime, system: System
) -> ForecastAnswer:
    place = resolved.place
    first, last = (clock.whole_day(asked.days[end], place.zone) for end in (0, -1))
    needed = Stretch(first.start, max(last.end, asked.stretches[-1].end))
    timeline = served.data.timeline.overlapping(needed)

    # The daily rows are always of whole days, but days are compared over the hours asked about.
    days = [rows.day_totals(timeline, day, place) for day in asked.days]
    compared = days if asked.is_whole_days else _asked_hours_by_day(timeline, asked)
    steps = asked_steps(timeline, asked)
    summed = totals.sum_up(steps, incomplete=any(day.totals.incomplete for day in compared))
    daily = [rows.day(day, place, system) for day in days]
    is_about_daylight = asked.hours is None and (len(daily) == 1 or all(d.daylight for d in daily))
    summary = wording.sentences(
        f"{place.label}, {wording.asked_time(asked)}: {summaries.overview(summed, system)}.",
        summaries.standout_days(compared, system),
        summaries.daylight(daily[0]) if is_about_daylight else "",
        summaries.long_steps(steps),
        wording.caveat(asked),
    )
    answer = ForecastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        daily=daily,
        hourly=rows.hours(steps, place, system) if asked.hours else None,
    )
    size.require_few_bytes(answer, size.FEWER_HOURS)
    return answer


def asked_steps(timeline: Timeline, asked: AskedTime) -> Timeline:
    """A question about certain hours also gets each six-hour step that touches them."""
    steps = timeline.within(asked.stretches, with_long_steps=not asked.is_whole_days)
    if not steps:
        raise Unavailable(
            "The forecast at hand does not cover that time, as the main source is unavailable "
            "or has no data for it. Ask for another time, or try again in a few minutes."
        )
    return steps


def _asked_hours_by_day(timeline: Timeline, asked: AskedTime) -> list[rows.DayTotals]:
    return [
        rows.DayTotals(day, totals.over(timeline, stretch, with_long_steps=True))
        for day, stretch in zip(asked.days, asked.stretches, strict=True)
    ]
