"""The forecast for some days or hours."""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from tools.weather.answers import (
    included,
    rows,
    series,
    size,
    stretch,
    summaries,
    tables,
    times,
    warnings,
    wording,
)
from tools.weather.answers.frame import DeepUnits, PlaceAnswer, Site, frame
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import almanac
from tools.weather.domain.aggregates import Aggregate, ByDay
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import normal_over
from tools.weather.domain.clock import Interval
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from weathermcp.datasets.cache import Served
from weathermcp.family import Unavailable


class ForecastAnswer(WithWarnings, PlaceAnswer):
    units: DeepUnits
    totals: rows.TotalsRow | None = None
    daily: list[rows.DeepDayRow]
    hourly: list[rows.DeepHourRow] | None = None
    chart: series.Hidden = None

    def as_meta(self) -> dict[str, Any]:
        return series.as_meta([self.chart])

    def details(self) -> Iterator[str]:
        yield tables.of_hours(self.hourly or [], self.units)
        yield tables.of_days(self.daily, self.units)


def forecast_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    system: System,
) -> ForecastAnswer:
    place, timeline = site.place, extended.timeline
    days, ahead = summed_ahead(extended, asked)
    daily = stretch.day_rows(days, place, system)
    wants_hours = asked.names_hours
    dawn_low, until_sunrise = _low_until_sunrise(timeline, ahead.asked, place, system)
    overview = summaries.of_digest(ahead, system, is_aloft=bool(site.height), next_low=dawn_low)
    is_about_daylight = not wants_hours and (len(daily) == 1 or all(d.daylight for d in daily))
    warned = warnings.during(ahead.asked.intervals, check, site)
    summary = wording.sentences(
        warned.serious,
        f"{place.label}, {times.of_asked(ahead.asked)}: {overview}.",
        until_sunrise,
        included.sentences(extended, ahead, system),
        summaries.wet_hours(ahead),
        summaries.standout_days(ahead, system),
        summaries.highs(days, system) if asked.is_whole_days else "",
        summaries.NO_ROAD_DATA if may_be_icy(ahead) and not site.height else "",
        warned.remark,
        _passed_hours(timeline, asked, ahead.asked, days, system),
        summaries.daylight(daily[0]) if is_about_daylight else "",
        summaries.long_steps(ahead.steps),
        times.caveats(asked),
        beyond_the_forecast(asked, extended, system),
        size.NO_HOURLY_ROWS if wants_hours and not size.hours_fit(asked) else "",
    )
    has_hours = wants_hours and size.hours_fit(asked)
    answer = ForecastAnswer(
        **frame(site, served, summary, asked.span, [*extended.credits, *warned.credits]),
        **warned.fields,
        units=DeepUnits.of(system, extended.include),
        totals=totals_ahead(ahead, system),
        daily=daily,
        hourly=stretch.hour_rows(extended, asked, place, system) if has_hours else None,
        chart=None if has_hours else series.of(ahead, system, with_conditions=True),
    )
    return size.require_few_bytes(answer, not_counting=warned)  # Warnings fail no forecast.


def summed_ahead(extended: Extended, asked: AskedTime) -> tuple[ByDay, Aggregate]:
    """The whole days, and a digest of the asked hours that have not passed."""
    days, ahead = stretch.summed_up(extended, asked, asked.remaining(time.time()))
    if not ahead.steps:
        raise Unavailable(
            "The forecast at hand does not cover that time, as the main source is unavailable "
            "or has no data for it. Ask for another time, or try again in a few minutes."
        )
    return days, ahead


def totals_ahead(ahead: Aggregate, system: System) -> rows.TotalsRow | None:
    """A time that has passed altogether leaves no hour to total."""
    return None if "already_passed" in ahead.asked.caveats else rows.totals(ahead, system)


def may_be_icy(ahead: Aggregate) -> bool:
    low = ahead.totals.figures.get("temperature_min")
    return not ahead.is_long and summaries.may_be_icy(low, ahead.recent_low)


def beyond_the_forecast(asked: AskedTime, extended: Extended, system: System) -> str:
    if not asked.beyond:
        return ""
    ends = "The forecast ends there; get_climate covers later dates."
    if failure := extended.failures.get("normal"):
        return f"{ends} Typical weather for them is missing. {failure}"
    if not extended.typical_year:
        return ends
    first, last = asked.beyond
    later = DateRange(first, min(last, first + timedelta(days=90)))
    normal = normal_over(later.days, extended.typical_year)
    return (
        f"The forecast ends there. Typical of {wording.days(*later)}, and not a forecast: "
        f"{summaries.span(system.temperature, normal.low, normal.high)}, with "
        f"{summaries.fallen(normal.precipitation, system.precipitation, 'precipitation')} and "
        f"{normal.wet_share:.0%} of days wet."
    )


def _low_until_sunrise(
    timeline: Timeline, asked: AskedTime, place: Location, system: System
) -> tuple[float | None, str]:
    """In winter a night is coldest well after its asked hours end."""
    if len(asked.days) > 1 or not asked.is_overnight:
        return None, ""
    sunrise = almanac.daylight(place, asked.days[0] + timedelta(days=1)).sunrise
    if sunrise is None or sunrise <= asked.span.end:
        return None, ""
    night = Interval(asked.span.start, int(sunrise))
    lows = (timeline.lowest(name, night) for name in ("temperature", "temperature_min"))
    if (low := min((each for each in lows if each is not None), default=None)) is None:
        return None, ""
    return low, (
        f"Up to sunrise at {times.time(sunrise, place.zone)}, the low is "
        f"{system.temperature.write(low)}{summaries.frost(low)}."
    )


def _passed_hours(
    timeline: Timeline, asked: AskedTime, remaining: AskedTime, days: ByDay, system: System
) -> str:
    """What is left out of the summary but is in the rows, told as past."""
    if remaining is asked:
        return ""
    gone = asked.inside(Interval(asked.span.start, remaining.span.start))
    steps = timeline.within(gone.intervals)
    said = [times.passed_hours(asked, remaining)]
    if any(steps.column("precipitation")):
        said.append(summaries.what_fell("Earlier", steps, asked.zone, system))
    today = days[asked.days[0]]
    if len(days) == 1 and asked.is_whole_days and not today.incomplete:
        low, high = today.figures["temperature_min"], today.figures["temperature_max"]
        said.append(f"The whole day has {summaries.span(system.temperature, low, high)}.")
    return wording.sentences(*said)
