"""Chooses what a summary tells: what happens, when it changes, and which figures matter.

There are no words here. `answers.summaries` words what these functions find. Thresholds are in °C,
km/h, mm, hPa and percent.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import accumulate, compress, pairwise
from typing import Literal, NamedTuple, get_args

from tools.weather.domain import aggregates, almanac, clock
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals, makes_a_wet_day
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import FREEZING
from tools.weather.domain.clock import DAY, HOUR, Interval
from tools.weather.domain.conditions import is_wet
from tools.weather.domain.location import Location
from tools.weather.domain.timeline import Timeline

MAX_SPELLS = 2  # A listener keeps no more in mind. Further ones are joined, as "on and off".
SHORT_BREAK_SECONDS = 2 * HOUR
UNSURE_STEPS = 3
HOURS_OF_A_PART_OF_DAY = 6  # In so short a time, a chance of a shower needs no hour.
REAL_CHANCE, LIKELY, NEAR_CERTAIN = 30, 60, 80
MOST, NEARLY_ALL = 0.6, 0.85  # Shares of an amount, or of the time.
# A millimetre of water makes about 0.7 cm of snow. With under half of that, much of it is rain.
LEAST_CM_A_MM = 0.35
SNOW_UP_TO = 1

GROUND_FROST_UP_TO = 3  # On a clear night the ground is about this much colder than the air.
ICE_LINGERS_UP_TO = 5  # After a frost, ice can last while the air is this warm.
NO_FROST_MATTERS_BELOW = 8
NEAR_FROST = 2  # °C. Below this, even a forecast of many days warns of ground frost.
LAST_COLD_HOUR = 9  # A question about an earlier hour of the morning may be about frost.
HOT = 25
FEELS_COLDER_BY, FEELS_HOTTER_BY, FEELS_OTHERWISE_NOW_BY = 5, 3, 3
WELL_BEYOND = 2
CHILLY, SULTRY = 10, 30
NOTICEABLE_CHANGE, CHANGE_OF_AIR = 2, 5  # Between one day's high and the next.

WINDY_SPEED, WINDY_GUSTS, STRONG_GUSTS = 30, 50, 60
STEADY_WIND, TURN_DEGREES, TURN_HOURS = 10, 90, 3
# The WHO advises protection from 3, and calls 6 high and 8 very high. The longer the asked time,
# the higher the index must be to get a mention.
PROTECT_FROM_UV, HIGH_UV, VERY_HIGH_UV = 3, 6, 8
LEAST_HOURS_WITH_A_PEAK = 6
PRESSURE_CHANGE = 1.5


# How the time is told


def is_told_by_days(aggregate: Aggregate) -> bool:
    """Whether the story names days. Up to three days without a break, it names hours."""
    has_breaks = aggregate.asked.hours not in (None, clock.ALL_DAY)
    return aggregate.is_long or (has_breaks and len(aggregate.days) > 1)


def without_ragged_end(timeline: Timeline, aggregate: Aggregate) -> Aggregate:
    """Cut a long time to the hours that have all their data, if only its last few lack some.

    That is usual on a forecast's last day, and would put every sentence about the others in doubt.
    """
    if not (aggregate.is_long and aggregate.totals.incomplete):
        return aggregate
    steps, (start, end) = aggregate.steps, aggregate.asked.span
    amounts = zip(steps.ends, steps.column("precipitation"), strict=True)
    known_until = max((until for until, amount in amounts if amount is not None), default=start)
    if not 0 < end - known_until <= DAY:
        return aggregate
    shorter = aggregates.aggregate(timeline, aggregate.asked.inside(Interval(start, known_until)))
    return aggregate if shorter.totals.incomplete else shorter


def is_within_a_day(aggregate: Aggregate) -> bool:
    return aggregate.asked.span.seconds <= DAY + HOUR  # A day can have 25 hours.


# Spells


class Spell(NamedTuple):
    """A run of steps in which something happens, such as rain."""

    first: int  # The index of its first step, and of the step after its last.
    end: int
    span: Interval
    has_breaks: bool


def spells(steps: Timeline, happens: Iterable[object], at_most: int = MAX_SPELLS) -> list[Spell]:
    """The runs of steps whose flag is true. If they are too many, the nearest are joined."""
    starts, ends = steps.starts, steps.ends
    flagged = list(compress(range(len(starts)), happens))
    if not flagged:
        return []
    # Each break is its length, the step before it and the step after it.
    breaks = [(starts[b] - ends[a], a, b) for a, b in pairwise(flagged) if ends[a] != starts[b]]
    told = breaks
    if len(breaks) >= at_most:
        longest = sorted(breaks, reverse=True)[: at_most - 1]
        told = [each for each in breaks if each in longest and each[0] > SHORT_BREAK_SECONDS]
    edges = [flagged[0], *(step for _, *sides in told for step in sides), flagged[-1]]
    return [
        Spell(
            first,
            last + 1,
            Interval(starts[first], ends[last]),
            has_breaks=any(first <= before < last for _, before, _ in breaks),
        )
        for first, last in zip(edges[::2], edges[1::2], strict=True)
    ]


def wet_spells(steps: Timeline) -> list[Spell]:
    return spells(steps, steps.column("precipitation"))


# What falls

# A condition is of the first kind that is a part of its name.
Kind = Literal[
    "thunder", "freezing_rain", "freezing_drizzle", "sleet", "snow", "drizzle", "showers", "rain"
]
_FROZEN = ("sleet", "snow")
ICY: frozenset[Kind] = frozenset(["freezing_rain", "freezing_drizzle"])


class Falling(NamedTuple):
    kinds: Sequence[Kind]  # In the order in which they begin.
    strength: Literal["light", "heavy", "heavy_at_times"] | None


def falling(steps: Timeline, spell: Spell | None = None) -> Falling:
    """What falls in a spell, or in all the steps.

    Several liquid kinds get one plain name, unless all of them freeze.
    """
    part = slice(spell.first, spell.end) if spell else slice(None)
    amounts, snow = steps.column("precipitation")[part], steps.column("snowfall")[part]
    wet = compress(zip(steps.conditions[part], map(bool, snow), strict=True), amounts)
    found = [_kind_and_strength(*each) for each in dict.fromkeys(wet)]
    kinds = list(dict.fromkeys(kind for kind, _ in found))
    if len(liquid := set(kinds).difference(_FROZEN)) > 1 and not liquid <= ICY:
        plain = plain_kind(liquid)
        kinds = list(dict.fromkeys(plain if kind in liquid else kind for kind in kinds))
    strengths = {strength for _, strength in found}
    if "heavy" in strengths:
        return Falling(kinds, "heavy" if len(strengths) == 1 else "heavy_at_times")
    return Falling(kinds, "light" if strengths == {"light"} else None)


def plain_kind(liquid: Iterable[Kind]) -> Kind:
    return "drizzle" if all("drizzle" in kind for kind in liquid) else "rain"


@cache
def _kind_and_strength(condition: str | None, has_snowfall: bool) -> tuple[Kind, str]:
    """A provider can give an amount beside a condition that only describes the sky."""
    code = condition or ""
    unnamed: Kind = "snow" if has_snowfall else "rain"
    kind = next((kind for kind in get_args(Kind) if kind in code), unnamed)
    return kind, "light" if kind == "drizzle" else code.partition("_")[0]


def measure_of(summed: Totals, kinds: Iterable[Kind]) -> Literal["snowfall", "precipitation"]:
    """The figure to give for what falls. It is the snowfall, if that alone accounts for it."""
    snowfall, water = summed.figures.get("snowfall", 0), summed.figures["precipitation"]
    is_all_snow = set(kinds) == {"snow"} and snowfall >= LEAST_CM_A_MM * water
    return "snowfall" if is_all_snow else "precipitation"


def bulk_of(days: ByDay, figure: str) -> tuple[date, float] | None:
    """The day that has most of an amount, and its share, if other days have some too."""
    amounts = {day: amount for day, amount in values_of(days, figure).items() if amount}
    if len(amounts) < 2:
        return None
    day = max(amounts, key=amounts.__getitem__)
    share = amounts[day] / sum(amounts.values())
    return (day, share) if share >= MOST else None


class WetDays(NamedTuple):
    wet: list[date]
    damp: list[date]  # With some precipitation, but less than a wet day's.
    dry: list[date]


def wet_days(days: ByDay) -> WetDays:
    """Sort the days by their precipitation. A day that lacks hours is not known to be dry."""
    found = WetDays([], [], [])
    for day, amount in values_of(days, "precipitation").items():
        if amount:
            (found.wet if makes_a_wet_day(amount) else found.damp).append(day)
        elif not days[day].incomplete:
            found.dry.append(day)
    return found


def snowy_days(days: ByDay) -> list[date]:
    return [day for day, snowfall in values_of(days, "snowfall").items() if snowfall]


# A chance with no amount
#
# The amount comes from one model and the chance from many, so the two can disagree.


def chance(steps: Timeline) -> float:
    """The highest chance of precipitation in any step, or 0 if none is known."""
    return max(filter(None, steps.column("precipitation_probability")), default=0)


def hints_at_precipitation(steps: Timeline) -> bool:
    """Whether steps with no amount still have a real chance of some, or a wet condition."""
    return chance(steps) >= REAL_CHANCE or any(map(is_wet, set(steps.conditions)))


def chances_outside(steps: Timeline, wet: Iterable[Spell] = ()) -> list[float]:
    """Each step's chance of precipitation, but 0 near the spells, where it is always high."""
    chances = [each or 0 for each in steps.column("precipitation_probability")]
    for spell in wet:
        near = slice(max(0, spell.first - UNSURE_STEPS), spell.end + UNSURE_STEPS)
        chances[near] = [0] * len(chances[near])
    return chances


def chances_of_dry_days(days: ByDay) -> dict[date, float]:
    """The chance of precipitation on each day that has no amount, and a real chance of some."""
    return {
        day: percent
        for day, percent in values_of(days, "precipitation_probability").items()
        if percent >= REAL_CHANCE and not days[day].figures.get("precipitation")
    }


def showery_days(chances: Mapping[date, float]) -> list[date]:
    return [day for day in chances if chances[day] >= LIKELY]


def would_be_snow(steps: Timeline) -> bool:
    """Whether what may fall in the steps with no amount would be snow.

    Their conditions decide, if any is wet. Otherwise the temperature at the highest chance does.
    """
    unsure = steps.only([not amount for amount in steps.column("precipitation")])
    if wet := list(filter(is_wet, set(unsure.conditions))):
        return any(_kind_and_strength(condition, False)[0] in _FROZEN for condition in wet)
    likeliest = unsure.column("precipitation_probability").index(chance(unsure))
    temperature = unsure.column("temperature")[likeliest]
    return temperature is not None and temperature <= SNOW_UP_TO


# The sky, and hazards

Sky = Literal["clear", "mostly_clear", "partly_cloudy", "mostly_cloudy", "cloudy", "fog"]
_CLEAR = ("clear", "mainly_clear")


def sky(conditions: Sequence[str | None]) -> Sky | None:
    if not (known := len(conditions) - conditions.count(None)):
        return None
    clear = sum(map(conditions.count, _CLEAR)) / known
    partly = conditions.count("partly_cloudy") / known
    cloudy = 1 - clear - partly
    if conditions.count("fog") + conditions.count("rime_fog") == known:
        return "fog"
    if clear >= MOST:
        return "clear" if clear >= NEARLY_ALL else "mostly_clear"
    if cloudy >= MOST:
        return "cloudy" if cloudy >= NEARLY_ALL else "mostly_cloudy"
    return "partly_cloudy"


def change_of_sky(conditions: Sequence[str | None]) -> int | None:
    """The step at which it clouds over or clears for good, with some hours on either side."""
    clear = [step for step, condition in enumerate(conditions) if condition in _CLEAR]
    cloudy = [step for step, condition in enumerate(conditions) if condition == "overcast"]
    if min(len(clear), len(cloudy)) < TURN_HOURS:
        return None
    earlier, later = sorted([clear, cloudy])
    return later[0] if earlier[-1] < later[0] else None


Hazard = Literal["thunder", "freezing_rain", "freezing_drizzle", "fog"]
_HAZARDS: tuple[Hazard, ...] = get_args(Hazard)


def hazards(steps: Timeline) -> dict[Hazard, list[bool]]:
    """The hazards that occur, each with a flag for every step."""
    present = " ".join(filter(None, set(steps.conditions)))
    return {
        hazard: [hazard in (condition or "") for condition in steps.conditions]
        for hazard in _HAZARDS
        if hazard in present
    }


def days_with(aggregate: Aggregate, happens: Iterable[object]) -> list[date]:
    """The asked days that have a flagged step. A night belongs to the day on which it begins."""
    steps, asked = aggregate.steps, aggregate.asked
    # A long step counts for the day that has its middle, as in the day's totals.
    middles = [
        start if end - start <= HOUR else (start + end) // 2 - 1
        for start, end in compress(zip(steps.starts, steps.ends, strict=True), happens)
    ]
    ends = [interval.end for interval in asked.intervals[:-1]]
    if asked.takes_long_steps:  # A step may then reach out of its day's hours.
        ends = [(one.end + other.start) // 2 for one, other in pairwise(asked.intervals)]
    return list(dict.fromkeys(asked.days[bisect_right(ends, middle)] for middle in middles))


# Temperature

Frost = Literal["frost", "ground_frost", "no_frost"]


def has_temperatures(summed: Totals) -> bool:
    return "temperature_min" in summed.figures and "temperature_max" in summed.figures


def may_be_icy(low: float | None, nearby_low: float | None = None) -> bool:
    has_frozen = nearby_low is not None and nearby_low <= FREEZING
    return low is not None and low <= (ICE_LINGERS_UP_TO if has_frozen else GROUND_FROST_UP_TO)


def frost_at(low: float, nearby_low: float | None = None) -> Frost | None:
    """`nearby_low` is the low just before or after, which decides whether ice may linger."""
    if low <= FREEZING:
        return "frost"
    if may_be_icy(low, nearby_low):
        return "ground_frost"
    return "no_frost" if low < NO_FROST_MATTERS_BELOW and not may_be_icy(nearby_low) else None


def frost(aggregate: Aggregate, dawn_low: float | None = None) -> Frost | None:
    """What to say of frost. Its absence matters only at night and in the early morning."""
    if not has_temperatures(aggregate.totals):
        return None
    asked, low = aggregate.asked, aggregate.totals.figures["temperature_min"]
    nearby = [each for each in (aggregate.recent_low, dawn_low) if each is not None]
    found = frost_at(low, min(nearby, default=None))
    is_about_cold_hours = asked.is_overnight or (
        asked.names_hours
        and asked.hours != clock.ALL_DAY
        and asked.intervals[-1].seconds < DAY / 2
        and clock.local(asked.intervals[-1].start, asked.zone).hour < LAST_COLD_HOUR
    )
    if found == "no_frost":
        return found if is_about_cold_hours and not aggregate.totals.incomplete else None
    if found == "ground_frost":
        is_close = asked.basis == "forecast" and low < NEAR_FROST
        return found if is_about_cold_hours or is_within_a_day(aggregate) or is_close else None
    return found


class Dawn(NamedTuple):
    low: float
    sunrise: int


def coldest_dawn(timeline: Timeline, asked: AskedTime, place: Location) -> Dawn | None:
    """The low between the asked nights' ends and sunrise. In winter, that is often the coldest."""
    if not asked.is_overnight:
        return None
    dawns = []
    for day, night in zip(asked.days, asked.intervals, strict=True):
        sunrise = int(almanac.daylight(place, day + timedelta(days=1)).sunrise or 0)
        if sunrise > night.end:
            late = Interval(night.end, sunrise)
            lows = (timeline.lowest(name, late) for name in ("temperature", "temperature_min"))
            dawns += [Dawn(low, sunrise) for low in lows if low is not None]
    return min(dawns, default=None)


def is_about_frost(aggregate: Aggregate, found: Frost, dawn_low: float | None) -> bool:
    """Whether frost, or its absence, opens the story, as it does for several cold nights.

    Nights that freeze only after their asked hours are not called free of frost.
    """
    freezes_later = found != "frost" and dawn_low is not None and dawn_low <= FREEZING
    return aggregate.asked.is_overnight and is_told_by_days(aggregate) and not freezes_later


def frosty(steps: Timeline) -> list[bool]:
    return [value is not None and value <= FREEZING for value in steps.column("temperature")]


def frosty_days(days: ByDay) -> list[date]:
    return [day for day, low in values_of(days, "temperature_min").items() if low <= FREEZING]


def felt_extreme(
    summed: Totals,
) -> Literal["apparent_temperature_min", "apparent_temperature_max"] | None:
    """The figure of how it feels, if wind chill or humid heat makes a real difference."""
    figures = summed.figures
    if "apparent_temperature_min" not in figures:
        return None
    if figures["apparent_temperature_min"] <= min(
        CHILLY, figures["temperature_min"] - FEELS_COLDER_BY
    ):
        return "apparent_temperature_min"
    if figures["apparent_temperature_max"] >= max(
        SULTRY, figures["temperature_max"] + FEELS_HOTTER_BY
    ):
        return "apparent_temperature_max"
    return None


def peak_of_heat(aggregate: Aggregate) -> int | None:
    """When a hot or sunny day is warmest."""
    figures, steps = aggregate.totals.figures, aggregate.steps
    high = figures["temperature_max"]
    is_summery = high >= HOT or (high >= CHILLY and uv_matters(aggregate))
    if is_summery and is_within_a_day(aggregate) and len(steps) >= LEAST_HOURS_WITH_A_PEAK:
        peak = time_of(steps, "temperature", high)
        return None if peak in (steps.starts[0], steps.starts[-1]) else peak
    return None


def passed_extremes(passed: Timeline, ahead: Totals) -> tuple[float | None, float | None]:
    """The low and the high of the hours that have passed, if well beyond those still to come."""
    known = [each for each in passed.column("temperature") if each is not None]
    if not (known and has_temperatures(ahead)):
        return None, None
    low, high = min(known), max(known)
    return (
        low if low <= ahead.figures["temperature_min"] - WELL_BEYOND else None,
        high if high >= ahead.figures["temperature_max"] + WELL_BEYOND else None,
    )


def change_of_air(days: ByDay) -> tuple[date, float] | None:
    """The whole day whose high differs most from the day before's, and by how much."""
    highs = values_of(
        {day: days[day] for day in days if not days[day].incomplete}, "temperature_max"
    )
    changes = [(b, highs[b] - highs[a]) for a, b in pairwise(days) if a in highs and b in highs]
    largest = max(changes, key=lambda change: abs(change[1]), default=None)
    # Whoever asks about just two days is likely to be comparing them.
    least = 0 if len(days) == 2 else CHANGE_OF_AIR
    return largest if largest and abs(largest[1]) >= least else None


# Wind, sun and pressure


def is_windy(summed: Totals) -> bool:
    figure = summed.figures.get
    return figure("wind_gusts_max", 0) >= WINDY_GUSTS or figure("wind_speed_max", 0) >= WINDY_SPEED


def has_strong_gusts(summed: Totals) -> bool:
    return summed.figures.get("wind_gusts_max", 0) >= STRONG_GUSTS


def direction_at_speed(steps: Timeline, speed: float) -> float | None:
    """Where the wind comes from when it first has that speed. A calm has no direction."""
    return (
        steps.column("wind_direction")[steps.column("wind_speed").index(speed)] if speed else None
    )


def turn_of_wind(steps: Timeline) -> tuple[int, float, float] | None:
    """When a steady wind first turns by a quarter and stays so, with its old and new directions."""
    known = zip(
        steps.starts, steps.column("wind_speed"), steps.column("wind_direction"), strict=True
    )
    steady = [
        (at, degrees)
        for at, speed, degrees in known
        if degrees is not None and (speed or 0) >= STEADY_WIND
    ]
    for step in range(1, len(steady) - TURN_HOURS + 1):
        before, following = steady[0][1], steady[step : step + TURN_HOURS]
        if all(
            abs((degrees - before + 180) % 360 - 180) >= TURN_DEGREES for _, degrees in following
        ):
            return steady[step][0], before, steady[step][1]
    return None


def uv_matters(aggregate: Aggregate) -> bool:
    least = VERY_HIGH_UV
    if is_within_a_day(aggregate):
        least = PROTECT_FROM_UV if aggregate.asked.names_hours else HIGH_UV
    return aggregate.totals.figures.get("uv_index_max", 0) >= least


def sunburn_hours(steps: Timeline) -> list[Spell]:
    return spells(steps, [(index or 0) >= PROTECT_FROM_UV for index in steps.column("uv_index")])


class Trend(NamedTuple):
    """A value that goes from `first` to `last`, perhaps by way of one high or low point."""

    first: float
    last: float
    turn: tuple[int, float] | None  # The time and the value of that point.


def trend(steps: Timeline, name: str, least_change: float) -> Trend | None:
    """How a variable moves. None if it turns more than once, which no short phrase describes."""
    pairs = zip(steps.starts, steps.column(name), strict=True)
    known = [(at, value) for at, value in pairs if value is not None]
    first, last = known[0][1], known[-1][1]
    peak, dip = (extreme(known, key=lambda pair: pair[1]) for extreme in (max, min))
    turns = [peak] if peak[1] - max(first, last) >= least_change else []
    turns += [dip] if min(first, last) - dip[1] >= least_change else []
    if len(turns) > 1:
        return None
    values = [value for _, value in known]
    middle = known.index(turns[0]) if turns else 0
    if any(_doubles_back(leg, least_change) for leg in (values[: middle + 1], values[middle:])):
        return None
    return Trend(first, last, turns[0] if turns else None)


def _doubles_back(values: Sequence[float], least_change: float) -> bool:
    """Whether, on the way from the first value to the last, half of that way is lost again."""
    rising = values if values[0] <= values[-1] else values[::-1]
    setback = max(high - value for high, value in zip(accumulate(rising, max), rising, strict=True))
    return setback >= max(least_change, (rising[-1] - rising[0]) / 2)


# Extremes


def time_of(steps: Timeline, name: str, value: float) -> int | None:
    """When a variable has that value. None if it has it for most of the time, or never."""
    column = steps.column(name)
    return steps.starts[column.index(value)] if 0 < column.count(value) <= len(steps) / 2 else None


def values_of(days: Mapping[date, Totals], figure: str) -> dict[date, float]:
    return {day: each.figures[figure] for day, each in days.items() if figure in each.figures}


def standout_days(days: ByDay, figure: str, best: Callable[..., float]) -> list[date]:
    """The days with the best value of a figure. There are none if over two, or all, share it."""
    values = {day: round(value, 2) for day, value in values_of(days, figure).items()}
    winner = best(values.values(), default=None)
    tied = [day for day in values if values[day] == winner]
    return tied if len(tied) < min(3, len(values)) else []


def whole_days(aggregate: Aggregate) -> ByDay:
    """The days that have all their asked hours. One with fewer could seem the driest for that."""
    asked = aggregate.asked
    clipped = {asked.days[end] for end in (0, -1) if asked.is_timed and asked.is_clipped(end)}
    return {
        day: each for day, each in aggregate.days.items() if not (each.incomplete or day in clipped)
    }
