"""Words what `include` asked for, which opens a summary, and what could not be had."""

from tools.weather.answers import phrases, rows, wording
from tools.weather.answers.phrases import Calendar, amount_of, value_range
from tools.weather.datasets.extras import Extended
from tools.weather.domain import story
from tools.weather.domain.aggregates import Aggregate
from tools.weather.domain.clock import ALL_DAY, HOUR
from tools.weather.domain.seasons import DEGREE_DAYS, Thresholds
from tools.weather.domain.units import System, Unit
from tools.weather.domain.variables import EXTRAS, MEAN, PEAK, RANGE, VARIABLES

# Precipitation within this share of the normal, either way, counts as usual.
USUAL_WITHIN = 0.25

_TITLES = {"soil_temperature": "topsoil temperature", "radiation": "solar radiation"}
# For each name in `include`, a figure that the totals have only if its data was fetched.
_KEY_FIGURES = {name: VARIABLES[name].figures[0] for name in EXTRAS} | {
    "normal": "precipitation_normal",
    "confidence": "temperature_spread",
    "degree_days": "degree_days_above",
}


def figures(extended: Extended, aggregate: Aggregate, system: System) -> str:
    """A sentence for each included thing whose data was fetched."""
    return wording.as_sentences(
        _degree_days(aggregate, extended.thresholds, system)
        if name == "degree_days" and extended.thresholds
        else _phrase(name, aggregate, system)
        for name in extended.include
        if _KEY_FIGURES[name] in aggregate.totals.figures
    )


def thresholds_in_words(thresholds: Thresholds, system: System) -> str:
    """As "a base of 10°C, with a cap of 30°C"."""
    base, cap = map(system.temperature.write, thresholds)
    return f"a base of {base}" + ("" if thresholds.cap is None else f", with a cap of {cap}")


def _degree_days(aggregate: Aggregate, thresholds: Thresholds, system: System) -> str:
    """As "340 degree days below a base of 18°C (heating), and 12 above (growing or cooling)"."""
    figures, asked = aggregate.totals.figures, aggregate.asked
    above, below = (system.degree_days.spoken(figures[name]) for name in DEGREE_DAYS)
    sides = [(above, "above", "growing or cooling"), (below, "below", "heating")]
    (most, side, use), (fewer, other_side, other_use) = sides if above >= below else sides[::-1]
    text = f"{wording.counted(most, 'degree day')} {side} {thresholds_in_words(thresholds, system)}"
    if thresholds.cap is None:  # With a cap, no day can be below the base.
        text += f" ({use}), and {fewer} {other_side} ({other_use})"
    if (counted := figures["degree_days_counted"]) < len(asked.days):
        return f"{text}, on the {counted} of {len(asked.days)} days that have all their hours"
    return text if asked.is_whole_days else f"{text}, counting whole days"


def _phrase(name: str, aggregate: Aggregate, system: System) -> str:
    totals, steps, when = aggregate.totals, aggregate.steps, Calendar.of(aggregate)
    value = totals.figures[_KEY_FIGURES[name]]
    if name == "normal":
        return _against_normal(aggregate, system)
    if name == "confidence":
        return f"{rows.confidence(value)} confidence in the temperatures"
    unit, sums = system.unit_of(name), VARIABLES[name].sums
    title = _TITLES.get(name, name.replace("_", " "))
    if sums is MEAN:
        return f"{title} {unit.say(value)}{' on average' if len(steps) > 1 else ''}"
    if sums is PEAK:
        return f"{title} up to {unit.say(value)}"
    if name == "sunshine" and 0 < value < HOUR:
        return f"{wording.duration(value)} of sunshine"
    if sums is not RANGE:
        return amount_of(value, unit, title) + _day_with_most(name, aggregate, when, unit)
    highest = totals.figures[f"{name}_max"]
    if name == "pressure" and (words := _pressure(aggregate, when, system)):
        return words
    if name == "snow_depth":
        return _snow_on_the_ground(aggregate, value, highest, system)
    lowest_at = unit.spoken(value) != unit.spoken(highest) and story.time_of(steps, name, value)
    lowest = f", lowest {when.at(lowest_at)}" if lowest_at else ""
    return f"{title} {value_range(unit, value, highest)}{lowest}"


def _day_with_most(name: str, aggregate: Aggregate, when: Calendar, unit: Unit) -> str:
    is_one_day = story.is_within_a_day(aggregate)
    if is_one_day or not (days := story.standout_days(aggregate.days, name, max)):
        return ""
    return f", with most {when.on(days)} ({unit.say(aggregate.days[days[0]].figures[name])})"


def _pressure(aggregate: Aggregate, when: Calendar, system: System) -> str:
    """As "Pressure rising until 12:00, then falling 7 hPa to 1002 hPa"."""
    trend = story.trend(aggregate.steps, "pressure", story.PRESSURE_CHANGE)
    if not trend or story.is_told_by_days(aggregate):
        return ""
    say, (first, last, turn) = system.pressure.say, trend
    text = "pressure"
    if turn:
        text += f" {'rising' if turn[1] > first else 'falling'} until {when.time(turn[0])}, then"
        first = turn[1]
    elif abs(last - first) < story.PRESSURE_CHANGE:
        return f"pressure {'steady at about ' if len(aggregate.steps) > 1 else ''}{say(last)}"
    return (
        f"{text} {'rising' if last > first else 'falling'} {say(abs(last - first))} to {say(last)}"
    )


def _snow_on_the_ground(aggregate: Aggregate, least: float, most: float, system: System) -> str:
    unit = system.snow_depth
    if not unit(most):
        has_gaps = None in aggregate.steps.column("snow_depth")
        return "no snow on the ground" + (f" {phrases.AS_FAR_AS_KNOWN}" if has_gaps else "")
    text = f"{value_range(unit, least, most)} of snow on the ground"
    trend = story.trend(aggregate.steps, "snow_depth", least_change=(most - least) / 4)
    if unit.spoken(least) == unit.spoken(most) or not trend or trend.turn:
        return text
    return f"{text}, {'increasing' if trend.last > trend.first else 'decreasing'}"


def _against_normal(aggregate: Aggregate, system: System) -> str:
    """As "About 6°F colder than usual, and drier than the usual 0.3 in"."""
    summed, asked = aggregate.totals, aggregate.asked
    figure, normal = summed.figures.get, summed.figures["precipitation_normal"]
    usual, amount = system.precipitation.say(normal), figure("precipitation")
    percent = figure("precipitation_percent_of_normal")
    wetness = f"the usual precipitation is {usual}"
    if percent is not None:
        wetness = f"the precipitation was {system.percent.say(percent)} of the usual {usual}"
    if (
        amount is not None
        and not summed.incomplete
        and abs(amount - normal) > max(USUAL_WITHIN * normal, 1)
    ):
        wetness = f"{'wetter' if amount > normal else 'drier'} than the usual {usual}"
        wetness += "" if percent is None else f" ({system.percent.say(percent)} of it)"
    if (difference := figure("temperature_vs_normal")) is None:
        return wetness
    warmth = f"about {phrases.warmer_or_colder(difference, system) or 'as warm as'} usual"
    if asked.names_hours and asked.hours != ALL_DAY:  # Only whole days have a normal temperature.
        whole = "the whole day" if len(asked.days) == 1 else "the whole days"
        return f"{warmth} over {whole}; for these hours, {wetness}"
    return f"{warmth}{';' if wetness.startswith('the') else ', and'} {wetness}"


def missing(extended: Extended, aggregate: Aggregate) -> str:
    """Say which of the included things are missing and why, and whether any is stale."""
    if not extended.include and extended.stale_age is None:
        return ""
    absent = [
        name for name in extended.include if _KEY_FIGURES[name] not in aggregate.totals.figures
    ]
    patchy = [
        name
        for name in extended.include
        if name not in {*absent, "normal", "degree_days"}
        and None in aggregate.steps.column(name if name in EXTRAS else _KEY_FIGURES[name])
    ]
    by_reason: dict[tuple[str, str], list[str]] = {}
    for name in (*absent, *patchy):
        reason = extended.failures.get(name, "")
        lead = "Missing for some hours" if name in patchy else "Missing"
        if name in absent and not reason:
            lead = "Missing, as no source has it for that time"
            if name == "degree_days":
                lead = "Missing, as no day has all its hours"
        by_reason.setdefault((lead, reason), []).append(name)
    age = extended.stale_age
    return wording.sentences(
        *(
            wording.sentences(f"{lead}: {', '.join(names)}.", reason)
            for (lead, reason), names in by_reason.items()
        ),
        "" if age is None else f"Some of what was included is stale, {wording.duration(age)} old.",
    )
