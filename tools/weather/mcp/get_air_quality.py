"""get_air_quality: pollution and pollen, now and over the asked days or hours."""

import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Required, cast

from pydantic import BaseModel, SkipValidation
from typing_extensions import TypedDict

from tools.weather.answers import errors, intervals, rows, wording
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, envelope, fitted
from tools.weather.answers.phrases import Calendar
from tools.weather.answers.places import Site
from tools.weather.datasets import catalogue
from tools.weather.domain import air, clock
from tools.weather.domain.air import PLANTS
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import AirQuality, Moment
from tools.weather.domain.units import PLAIN, WHOLE
from tools.weather.mcp.arguments import WEATHER, OutlookArguments
from tools.weather.sources.open_meteo.air_quality import POLLUTANTS
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served

# An index that varies by this much has a best and a worst time, even within one category.
NOTABLE_SPREAD = 20
_TITLES = {"us_aqi": "US AQI", "european_aqi": "European AQI", "pm2_5": "PM2.5", "pm10": "PM10"}


class AirIndexes(TypedDict, total=False):
    us_aqi: float
    us_aqi_category: str
    european_aqi: float
    european_aqi_category: str


class AirHour(AirIndexes, total=False):
    time: Required[str]
    pm2_5: float
    pm10: float
    ozone: float
    nitrogen_dioxide: float
    sulphur_dioxide: float
    carbon_monoxide: float
    pollen: dict[str, float]


class AirDay(AirIndexes, total=False):
    """A day's highest value of each index and of each kind of pollen."""

    date: Required[str]
    pollen: dict[str, float]


class AirUnits(BaseModel):
    pollutants: str = "µg/m³"
    pollen: str = "grains/m³"


class AirQualityAnswer(PlaceAnswer):
    units: AirUnits
    current: SkipValidation[AirHour]
    daily: SkipValidation[list[AirDay] | None] = None
    hourly: SkipValidation[list[AirHour] | None] = None

    def details(self) -> Iterator[str]:
        now = self.current
        pollutants = _listed(now, POLLUTANTS)
        yield f"Pollutants now ({now['time']}), in {self.units.pollutants}: {pollutants}."
        if "pollen" in now:
            yield f"Pollen then, in {self.units.pollen}: {_listed(now['pollen'], PLANTS)}."
        if self.hourly:
            names = ("time", *air.INDEXES, *POLLUTANTS, "pollen")
            yield wording.table(
                self.hourly,
                {name: _title(name) for name in names},
                time=rows.short_times([hour["time"] for hour in self.hourly]),
                pollen=[_pollen_levels(hour.get("pollen", {})) for hour in self.hourly],
            )
        yield "\n".join(
            f"{day['date']}, at worst: {_indexes(day)}"
            + (f"; pollen {_pollen_levels(day['pollen'])}" if "pollen" in day else "")
            for day in self.daily or ()
        )


class Course(NamedTuple):
    """How one index goes over the asked hours."""

    name: str
    best: Moment
    worst: Moment
    highest_of_days: float  # Over the whole days, which is what the daily rows show.

    @property
    def low(self) -> float:
        return self.best.values[self.name]

    @property
    def high(self) -> float:
        return self.worst.values[self.name]


@tool(
    scope=WEATHER,
    title="Air quality",
    instructions="pollen too.",
    examples=[{"city": "Delhi"}],
)
@errors.as_tool_errors()
def get_air_quality(arguments: OutlookArguments, call: Call) -> AirQualityAnswer:
    """US and European air quality indexes, pollutants, dust, and in Europe pollen, now or up to
    five days ahead."""
    site = arguments.locate(call, *arguments.unused_units)
    detail = arguments.level_of_detail(call)
    asked = arguments.asked(site.place.zone, 3, detail)
    served = catalogue.AIR_QUALITY.get(site.subject, call)
    return build_answer(site, served, asked, detail, is_now=arguments.is_now)


def build_answer(
    site: Site, served: Served[AirQuality], asked: AskedTime, detail: Detail, *, is_now: bool
) -> AirQualityAnswer:
    """If the caller named no time, `is_now` is set, and the summary leads with the present."""
    place, now, hours = site.place, served.data.current, served.data.hours
    days = {day: _hours_of(hours, clock.whole_day(day, place.zone)) for day in asked.days}
    whole_days = [hour for each in days.values() for hour in each] if detail.has_rows else []
    summary = _summary(site, served.data, asked, whole_days, is_now=is_now)
    this_hour = next((hour.values for hour in hours if 0 <= now.time - hour.time < HOUR), {})
    pollen = _pollen_of(this_hour) if detail.has_rows else {}
    peaks = {day: _peaks(days[day], (*air.INDEXES, *PLANTS)) for day in days if detail.has_rows}
    answer = AirQualityAnswer(
        **envelope(site, served, summary, detail=detail),
        units=AirUnits(),
        current=_hour(now.time, now.values | pollen, place),
        daily=[
            cast(AirDay, {"date": day.isoformat(), **_rated(worst)})
            for day, worst in peaks.items()
            if worst.keys() & air.INDEXES
        ]
        if detail.has_rows
        else None,
        hourly=[_hour(h.time, h.values, place) for h in intervals.hours_within(hours, asked)]
        if asked.names_hours and detail.has_rows
        else None,
    )
    return fitted([answer], detail)


def _hours_of(hours: Sequence[Moment], span: clock.Interval) -> list[Moment]:
    return [hour for hour in hours if span.start <= hour.time < span.end]


def _hour(instant: int, values: Mapping[str, float], place: Location) -> AirHour:
    pollutants = {name: PLAIN(values[name]) for name in POLLUTANTS if name in values}
    return cast(AirHour, {"time": clock.iso(instant, place.zone), **_rated(values), **pollutants})


def _peaks(hours: Sequence[Moment], names: Sequence[str]) -> dict[str, float]:
    return {name: hour.values[name] for name in names if (hour := intervals.peak_hour(hours, name))}


def _rated(values: Mapping[str, float]) -> dict[str, Any]:
    rated: dict[str, Any] = {}
    for name, index in air.INDEXES.items():
        if name in values:
            rated |= {name: WHOLE(values[name]), f"{name}_category": index.category(values[name])}
    return rated | ({"pollen": pollen} if (pollen := _pollen_of(values)) else {})


def _pollen_of(values: Mapping[str, float]) -> dict[str, float]:
    return {plant: values[plant] for plant in PLANTS if plant in values}


def indexes_to_say(place: Location, hours: Sequence[Moment]) -> list[str]:
    """The indexes for a summary. In Europe its own leads, and elsewhere it is only a stand-in."""
    known = [name for name in air.INDEXES if any(name in hour.values for hour in hours)]
    return known[::-1] if place.timezone.startswith("Europe/") else known[:1]


def course_of(name: str, hours: Sequence[Moment], whole_days: Sequence[Moment]) -> Course:
    """The best and the worst of the hours, of which at least one must have the index."""
    rated = [hour for hour in hours if name in hour.values]
    best, worst = (pick(rated, key=lambda hour: hour.values[name]) for pick in (min, max))
    return Course(name, best, worst, _peaks([worst, *whole_days], [name])[name])


def _summary(
    site: Site, data: AirQuality, asked: AskedTime, whole_days: Sequence[Moment], *, is_now: bool
) -> str:
    """`whole_days` are the hours behind the daily rows, which may be more than were asked for."""
    place, now = site.place, data.current
    rated = [hour for hour in data.hours if hour.values.keys() & air.INDEXES]
    remaining = asked.remaining(time.time())
    if is_now and not any(hour.time + HOUR > remaining.span.start for hour in rated):
        opening = f"{site.label}, {wording.moment(now.time, place.zone)}."
        return f"{opening} {_present(now, place)} There is no outlook right now."
    reached, note = intervals.covered_time(remaining, rated, "air forecast")
    ahead = intervals.hours_within(data.hours, reached)
    # The present reading is not always its hour's, and must not seem to lie outside the range.
    counted = [*ahead, *intervals.hours_within([now], reached)]
    courses = [course_of(name, counted, whole_days) for name in indexes_to_say(place, counted)]
    return wording.sentences(
        f"{site.label}, {wording.asked_time(reached)}.",
        _present(now, place) if is_now else "",
        _outlook(courses, reached, opening="Outlook" if is_now else "Air quality"),
        _particles(ahead, courses[0]) if courses else "",
        _pollen(ahead, whole_days, reached, has_any=bool(_peaks(data.hours, PLANTS))),
        note,
    )


def _present(now: Moment, place: Location) -> str:
    names = indexes_to_say(place, [now])
    if not names:
        return "No index is available for the present."
    name, value = names[0], now.values[names[0]]
    when = "now" if time.time() - now.time < HOUR else f"at {wording.time(now.time, place.zone)}"
    return (
        f"Air quality {air.INDEXES[name].category(value)} {when} ({_title(name)} {WHOLE(value)})."
    )


def _outlook(courses: Sequence[Course], asked: AskedTime, opening: str) -> str:
    """Word the leading index's range and when it turns, and the highest value of any other."""
    if not courses:
        return "No index is available for that time."
    leading, *others = courses
    ends = (leading.low, leading.high)
    grades = list(dict.fromkeys(map(air.INDEXES[leading.name].category, ends)))
    figures = " to ".join(dict.fromkeys(str(WHOLE(value)) for value in ends))
    text = f"{opening} {' to '.join(grades)} ({_title(leading.name)} {figures}{_elsewhen(leading)})"
    if len(grades) > 1 or leading.high - leading.low >= NOTABLE_SPREAD:
        worst, best = (
            Calendar.for_asked(asked).at(hour.time) for hour in (leading.worst, leading.best)
        )
        text += f", worst {worst} and best {best}"
    return wording.sentences(
        f"{text}.",
        *(
            f"{_title(each.name)} {'up to ' * (each.low < each.high)}{WHOLE(each.high)} "
            f"({air.INDEXES[each.name].category(each.high)}{_elsewhen(each)})."
            for each in others
        ),
    )


def _particles(hours: Sequence[Moment], course: Course) -> str:
    """An index does not tell smoke from dust, so give both kinds unless the air stays good."""
    index, peaks = air.INDEXES[course.name], _peaks(hours, ("pm2_5", "pm10"))
    if not peaks or index.category(course.high) == index.categories[0]:
        return ""
    figures = (f"{_title(name)} {WHOLE(value)}" for name, value in peaks.items())
    return f"Particles reach {wording.listed(list(figures))} µg/m³."


def _elsewhen(course: Course) -> str:
    """Account for a daily row that is higher than the asked hours, so that the two agree."""
    highest = WHOLE(course.highest_of_days)
    return "" if highest == WHOLE(course.high) else f"; {highest} outside these hours"


def _pollen(
    hours: Sequence[Moment], whole_days: Sequence[Moment], asked: AskedTime, *, has_any: bool
) -> str:
    peaks = _peaks(hours, PLANTS)
    if not peaks:
        if has_any:
            return "No pollen data for that time: it reaches about four days ahead."
        return "No pollen data (only in Europe, in season); the index ignores pollen."
    rank = _pollen_rank(peaks)
    counted = [hour for hour in hours if _pollen_of(hour.values)]
    at_worst = [hour for hour in counted if _pollen_rank(_pollen_of(hour.values)) == rank]
    text = f"Pollen {_pollen_levels(peaks)}"
    if len(at_worst) < len(counted):
        text += f" at times, first {Calendar.for_asked(asked).at(at_worst[0].time)}"
    if (of_days := _pollen_rank(_peaks(whole_days, PLANTS))) > rank:
        text += f", but {air.POLLEN_LEVELS[of_days]} outside these hours"
    if (last := counted[-1].time) < hours[-1].time:
        text += f"; its forecast ends {Calendar.for_asked(asked).at(last + HOUR)}"
    return f"{text}."


def _pollen_rank(grains: Mapping[str, float]) -> int:
    return max((air.pollen_rank(plant, count) for plant, count in grains.items()), default=0)


def _pollen_levels(grains: Mapping[str, float]) -> str:
    """Word pollen counts, as "high (grass; birch moderate)", without the low ones."""
    ranks = {plant: air.pollen_rank(plant, count) for plant, count in grains.items()}
    raised = sorted(set(ranks.values()) - {0}, reverse=True)
    if not raised:
        return air.POLLEN_LEVELS[0] if grains else ""
    top, *lower = (wording.listed([p for p in ranks if ranks[p] == rank]) for rank in raised)
    others = [f"{p} {air.POLLEN_LEVELS[rank]}" for p, rank in zip(lower, raised[1:], strict=True)]
    return f"{air.POLLEN_LEVELS[raised[0]]} ({'; '.join([top, *others])})"


def _indexes(day: Mapping[str, Any]) -> str:
    known = filter(day.__contains__, air.INDEXES)
    return ", ".join(f"{_title(name)} {day[name]} ({day[f'{name}_category']})" for name in known)


def _listed(values: Mapping[str, Any], names: Sequence[str]) -> str:
    return ", ".join(f"{_title(name)} {values[name]:g}" for name in names if name in values)


def _title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))
