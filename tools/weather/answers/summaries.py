"""Words the weather's story, as a forecaster would say it. `domain.story` chooses what is told.

The sentences have no tense, so that they serve for the past too. Figures are rounded as people say
them.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date

from tools.weather.answers import wording
from tools.weather.answers.phrases import (
    AS_FAR_AS_KNOWN,
    INCOMPLETE,
    Calendar,
    amount_of,
    say_figure,
    value_range,
)
from tools.weather.domain import story
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals
from tools.weather.domain.asked_time import FORECAST_DAYS
from tools.weather.domain.climate import FREEZING
from tools.weather.domain.story import Dawn, Falling, Frost, Hazard, Kind, Sky, Spell
from tools.weather.domain.timeline import Timeline, resample_hourly
from tools.weather.domain.units import PLAIN, WHOLE, System, compass

FEW_DAYS = 3  # Fewer than this many dry or nearly dry days are named.

KINDS: dict[Kind | Hazard, str] = {
    "thunder": "thunderstorms",
    "freezing_rain": "freezing rain",
    "freezing_drizzle": "freezing drizzle",
    **{name: name for name in ("sleet", "snow", "drizzle", "showers", "rain", "fog")},
}
_SKIES: dict[Sky, str] = {
    "clear": "clear",
    "mostly_clear": "mostly clear",
    "partly_cloudy": "partly cloudy",
    "mostly_cloudy": "mostly cloudy",
    "cloudy": "cloudy",
    "fog": "foggy",
}
FROST: dict[Frost | None, str] = {
    "frost": ", with frost",
    "ground_frost": ", with ground frost or ice possible",
    "no_frost": ", with no frost",
    None: "",
}


def tell(
    aggregate: Aggregate,
    system: System,
    *,
    whole_days: ByDay | None = None,
    dawn: Dawn | None = None,
    at_elevation: bool = False,
    about_wind: bool = False,
) -> str:
    """The story of the asked time: what falls and when, hazards, temperatures, wind and sun.

    `whole_days` are for telling a change from one day to the next. `dawn` is the low between the
    asked nights and sunrise. With `about_wind`, the wind comes first, however light it is.
    """
    totals, when = aggregate.totals, Calendar.of(aggregate)
    # At an asked elevation the provider lowers the temperature, but does not turn rain into snow.
    may_be_snow = at_elevation and story.may_be_icy(totals.figures.get("temperature_min"))
    dawn_low = dawn.low if dawn else None
    is_by_days, frost = story.is_told_by_days(aggregate), story.frost(aggregate, dawn_low)
    tell_weather = _weather_by_day if is_by_days else _weather_by_hour
    parts = tell_weather(aggregate, when, system, may_be_snow)
    warmth = ""
    if frost and story.is_about_frost(aggregate, frost, dawn_low):
        parts.insert(0, _cold_nights(aggregate, frost, when, system))
    elif story.has_temperatures(totals):
        warmth = (
            _warmth_by_day(aggregate, frost, when, system)
            if is_by_days
            else _warmth_by_hour(aggregate, frost, whole_days, when, system)
        )
    if about_wind:
        parts = [_wind(aggregate, when, system, in_full=True), *parts, warmth]
    elif story.has_strong_gusts(totals):
        parts += [_wind(aggregate, when, system), warmth]
    else:
        parts += [warmth, _wind(aggregate, when, system) if story.is_windy(totals) else ""]
    parts += [
        _turn_of_wind(aggregate, when),
        _uv(aggregate, when) if story.uv_matters(aggregate) else "",
        _gaps(aggregate) if totals.incomplete else "",
        _until_sunrise(dawn, aggregate, when, system) if dawn else "",
    ]
    return wording.as_sentences(parts) or "There is no data."


def _gaps(aggregate: Aggregate) -> str:
    end = aggregate.steps.ends[-1]
    if aggregate.asked.span.end - end < story.SHORT_BREAK_SECONDS:
        return INCOMPLETE
    return (
        f"there is no data after {wording.moment(end, aggregate.asked.zone)}, so this is incomplete"
    )


def _if_known(claim: str, aggregate: Aggregate) -> str:
    return f"{claim} {AS_FAR_AS_KNOWN}" if aggregate.totals.incomplete else claim


# What falls


def _weather_by_hour(
    aggregate: Aggregate, when: Calendar, system: System, may_be_snow: bool
) -> list[str]:
    steps = aggregate.steps
    wet_spells = story.wet_spells(steps) if aggregate.totals.figures.get("precipitation") else []
    wet = {spell: story.falling(steps, spell) for spell in wet_spells}
    if wet:
        parts = _wet_hours(aggregate, wet, when, system, may_be_snow)
    else:
        parts = [_dry(aggregate, when)]
    for hazard, flags in story.hazards(steps).items():
        spells, name = story.spells(steps, flags), _hazard(hazard, steps)
        # A hazard needs no sentence of its own if the first one has named it, for the same hours.
        is_the_sky = hazard == "fog" and not wet and all(flags)
        is_what_falls = all(each in wet and wet[each].kinds == [hazard] for each in spells)
        if not (is_the_sky or (is_what_falls and name == KINDS[hazard])):
            parts.append(name + _times(spells, steps, when))
    return parts


def _wet_hours(
    aggregate: Aggregate,
    wet: Mapping[Spell, Falling],
    when: Calendar,
    system: System,
    may_be_snow: bool,
) -> list[str]:
    """As "Dry until 16:00, then rain until 20:00, and again from 23:00, about 9 mm altogether".

    A second sentence tells of other hours in which a shower is likely.
    """
    steps, (first, *later) = aggregate.steps, wet
    chances = story.chances_outside(steps, wet)
    dry = "dry" if max(chances) < story.REAL_CHANCE else "mostly dry"
    text, said = _falling(wet[first], may_be_snow) + " on and off" * first.has_breaks, None
    if first.first:
        text, said = f"{dry} until {when.time(first.span.start)}, then {text}", first.span.start
    if first.end < len(steps):
        text, said = f"{text} until {when.time(first.span.end, said)}", first.span.end
    elif not (first.first or first.has_breaks) and len(steps) > 1 and steps.is_hourly:
        text += " throughout"
    for spell in later:
        what = "again" if wet[spell] == wet[first] else _falling(wet[spell], may_be_snow)
        text += f", and {what}{_times([spell], steps, when, said)}"
    kinds = [kind for falling in wet.values() for kind in falling.kinds]
    text += f", {_amount(aggregate.totals, kinds, system, in_all=bool(later))}"
    snow = _including_snow(aggregate.totals, kinds, system)
    text += snow or ("" if story.is_within_a_day(aggregate) else _bulk(aggregate, kinds, when))
    if 0 < (chance := story.chance(steps)) < story.NEAR_CERTAIN:
        text += f" ({WHOLE(chance)}% chance)"
    if not (first.first or later or first.end == len(steps)):
        text += f", then {dry}"
    return [
        f"{AS_FAR_AS_KNOWN}, {text}" if aggregate.totals.incomplete else text,
        f"also {_chance_by_hour(steps, chances, when)}" if max(chances) >= story.LIKELY else "",
    ]


def _weather_by_day(
    aggregate: Aggregate, when: Calendar, system: System, may_be_snow: bool
) -> list[str]:
    steps = aggregate.steps
    kinds = story.falling(steps).kinds if aggregate.totals.figures.get("precipitation") else []
    hazards = []
    for hazard, flags in story.hazards(steps).items():
        days, name = story.days_with(aggregate, flags), _hazard(hazard, steps)
        # It needs no sentence of its own if the first one names it, for the same days.
        is_named = kinds == [hazard] or (hazard in kinds and story.ICY.issuperset(kinds))
        if is_named and name == KINDS[hazard] and days == story.wet_days(aggregate.days).wet:
            continue
        if kinds == [hazard]:
            kinds = [story.plain_kind(kinds)]
        hazards.append(f"{name} {when.on(days)}")
    if not kinds:
        return [_dry(aggregate, when), *hazards]
    chances = story.chances_of_dry_days(aggregate.days)
    return [
        _wet_days(aggregate, kinds, when, system, may_be_snow),
        f"also {_chance_by_day(aggregate, chances, when)}" if story.showery_days(chances) else "",
        *hazards,
    ]


def _wet_days(
    aggregate: Aggregate, kinds: Sequence[Kind], when: Calendar, system: System, may_be_snow: bool
) -> str:
    """As "Rain on Tuesday and Saturday, about 15 mm altogether; otherwise dry"."""
    totals, days = aggregate.totals, aggregate.days
    wet, damp, dry = story.wet_days(days)
    what = _falling(Falling(kinds, strength=None), may_be_snow)
    some = "a little" if "showers" not in kinds and "thunder" not in kinds else "some"
    amount = _amount(totals, kinds, system, in_all=len(wet + damp) > 1)
    snow = _including_snow(totals, kinds, system)
    if snow and (snowy := story.snowy_days(days)) not in ([], sorted(wet + damp)):
        snow += f" {when.on(snowy)}" if when.can_name(snowy) else ""
    if not wet:
        lead = _if_known("mostly dry", aggregate)
        return f"{lead}, with {some} {what} {when.on(damp)}, {amount}{snow}"

    names_damp = 0 < len(damp) < FEW_DAYS and len(days) <= 7
    if names_damp and len(wet + damp) == len(days) > 2:
        text = f"{what} {when.on(list(days))}"
    else:
        text = f"{what} {when.on(wet)}" + (f", and {some} {when.on(damp)}" if names_damp else "")
    # Beside the snow's amount, "mostly on Saturday" would seem to be about the snow.
    bulk = "" if snow else _bulk(aggregate, kinds, when)
    text += f", {amount}{bulk}{snow}"
    figure = story.measure_of(totals, kinds)
    if not bulk:
        text += _standout({day: days[day] for day in wet}, figure, max, when, system)
    if not dry:  # A day that lacks hours could be the driest.
        among = {} if totals.incomplete else story.whole_days(aggregate)
        return text + _standout(among, figure, min, when, system)
    is_sure = story.chances_of_dry_days(days).keys().isdisjoint(dry)
    if len(dry) < min(len(wet), FEW_DAYS):
        return f"{text}; {'dry' if is_sure else 'mostly dry'} {when.on(dry)}"
    rest = "dry" if is_sure and (names_damp or not damp) else "mostly dry"
    return f"{text}; otherwise {_if_known(rest, aggregate)}"


def _standout(
    days: ByDay, figure: str, best: Callable[..., float], when: Calendar, system: System
) -> str:
    """As "; wettest on Saturday (6 mm)". No day stands out of two, or of three that sound alike."""
    if len(days) < 3 or not (found := story.standout_days(days, figure, best)):
        return ""
    said = {
        day: say_figure(figure, value, system)
        for day, value in story.values_of(days, figure).items()
    }
    amount = said[found[0]]
    if list(said.values()).count(amount) > 2:
        return ""
    most, least = ("snowiest", "least snow") if figure == "snowfall" else ("wettest", "driest")
    return f"; {most if best is max else least} {when.on(found)} ({amount})"


def _dry(aggregate: Aggregate, when: Calendar) -> str:
    """As "Clear and dry", or "Cloudy, perhaps a shower (55%)"."""
    steps, figures = aggregate.steps, aggregate.totals.figures
    if steps.has_long_steps:  # The sky goes by time, and not by the number of steps.
        steps = resample_hourly(steps)
    is_one_day = story.is_within_a_day(aggregate)
    sky, changes_at = _sky(steps.conditions), None
    if change := is_one_day and story.change_of_sky(steps.conditions):
        before, after = _sky(steps.conditions[:change]), _sky(steps.conditions[change:])
        if before != after:
            changes_at = steps.starts[change]
            sky = f"{before} until {when.time(changes_at)}, then {after}"
    has_amounts = "precipitation" in figures
    if not story.hints_at_precipitation(steps):
        if not has_amounts:
            return sky
        dry = _if_known("dry", aggregate)
        return f"{dry}; {sky}" if changes_at else f"{sky} and {dry}" if sky else dry
    highest, chances = story.chance(steps), story.chances_of_dry_days(aggregate.days)
    if not chances:
        hint = showers(steps, highest)
    elif not is_one_day:
        hint = _chance_by_day(aggregate, chances, when)
    elif len(steps) > story.HOURS_OF_A_PART_OF_DAY:
        hint = _chance_by_hour(steps, story.chances_outside(steps), when, said=changes_at)
    else:
        hint = f"{showers(steps, highest)} ({WHOLE(highest)}%)"
    showery = story.showery_days(chances)
    if has_amounts and not is_one_day and len(showery) < len(aggregate.days) / 2:
        dry = _if_known("mainly dry", aggregate)
        sky = f"{sky} and {dry}" if sky else dry
    return f"{sky}{';' if changes_at else ','} {hint}" if sky else hint


def showers(steps: Timeline, chance: float) -> str:
    """As "perhaps a shower" or "a little snow likely", for steps with no amount."""
    what = "a little snow" if story.would_be_snow(steps) else "a shower"
    if chance < story.LIKELY:
        return f"perhaps {what}"
    return f"{what} {'likely' if chance < story.NEAR_CERTAIN else 'very likely'}"


def _chance_by_hour(
    steps: Timeline, chances: Sequence[float], when: Calendar, said: int | None = None
) -> str:
    """As "a shower likely from 12:00 to 17:00 (70%)". The hours are those with a real chance."""
    is_real = [each >= story.REAL_CHANCE for each in chances]
    times = _times(story.spells(steps, is_real), steps, when, said)
    return f"{showers(steps.only(is_real), max(chances))}{times} ({WHOLE(max(chances))}%)"


def _chance_by_day(aggregate: Aggregate, chances: Mapping[date, float], when: Calendar) -> str:
    """As "a shower likely on Monday and Friday (up to 90%)", which holds for each day named.

    Those are the days on which it is likely, or else all that have a real chance.
    """
    days = story.showery_days(chances) or list(chances)
    lowest, highest = (extreme(chances[day] for day in days) for extreme in (min, max))
    asked = aggregate.asked
    hours = [span for day, span in zip(asked.days, asked.intervals, strict=True) if day in days]
    what = showers(aggregate.steps.within(hours, with_long_steps=True), lowest)
    return f"{what} {when.on(days)} ({'up to ' * (lowest < highest)}{WHOLE(highest)}%)"


def _sky(conditions: Sequence[str | None]) -> str:
    found = story.sky(conditions)
    return _SKIES[found] if found else ""


def _falling(falling: Falling, may_be_snow: bool) -> str:
    kinds, strength = falling
    what = wording.listed([KINDS[kind] for kind in kinds])
    if may_be_snow and "snow" not in kinds:
        what += " or snow"
    if strength == "heavy_at_times":
        return f"{what} (heavy at times)"
    return f"{strength} {what}" if strength and kinds[0] not in ("drizzle", "thunder") else what


def _amount(summed: Totals, kinds: Sequence[Kind], system: System, *, in_all: bool) -> str:
    """As "about 9 mm altogether". Snow is given by its depth, where that is known."""
    figure = story.measure_of(summed, kinds)
    amount, unit = summed.figures[figure], system.unit_of(figure)
    if not unit(amount):
        return "only a trace"
    is_melted = figure == "precipitation" and set(kinds) == {"snow"}
    return f"about {unit.say(amount)}{' as water' if is_melted else ' altogether' * in_all}"


def _including_snow(summed: Totals, kinds: Sequence[Kind], system: System) -> str:
    snowfall = summed.figures.get("snowfall")
    if not snowfall or story.measure_of(summed, kinds) == "snowfall":
        return ""
    return f", including {amount_of(snowfall, system.snowfall, 'snow')}"


def _bulk(aggregate: Aggregate, kinds: Sequence[Kind], when: Calendar) -> str:
    if not (bulk := story.bulk_of(aggregate.days, story.measure_of(aggregate.totals, kinds))):
        return ""
    day, share = bulk
    return f", {'nearly all' if share >= story.NEARLY_ALL else 'mostly'} {when.on([day])}"


def _hazard(hazard: Hazard, steps: Timeline) -> str:
    has_hail = hazard == "thunder" and any("hail" in (each or "") for each in set(steps.conditions))
    return KINDS[hazard] + (" that may bring hail" if has_hail else "")


def _times(
    spells: Sequence[Spell], steps: Timeline, when: Calendar, said: int | None = None
) -> str:
    """Say " from 15:00 to 17:00", without an end that is the asked time's own."""
    parts = []
    for spell in spells:
        text, (start, end) = " on and off" * spell.has_breaks, spell.span
        if spell.first:
            text, said = f"{text} from {when.time(start, said)}", start
        if spell.end < len(steps):
            text, said = f"{text} {'to' if spell.first else 'until'} {when.time(end, said)}", end
        parts.append(text)
    return " and".join(parts)


# Temperatures


def _warmth_by_hour(
    aggregate: Aggregate,
    frost: Frost | None,
    whole_days: ByDay | None,
    when: Calendar,
    system: System,
) -> str:
    """As "-3 to 5°C, with frost from 21:00 to Saturday 07:00"."""
    steps, totals = aggregate.steps, aggregate.totals
    text = value_range(system.temperature, *totals.extremes)
    if peak := story.peak_of_heat(aggregate):
        text += f", peaking {when.at(peak)}"
    text += FROST[frost]
    if frost == "frost" and not story.is_within_a_day(aggregate):
        text += f" {when.on(story.frosty_days(aggregate.days))}"
    elif frost == "frost" and steps.is_hourly and not totals.incomplete:
        text += _times(story.spells(steps, story.frosty(steps)), steps, when)
    text += _feel(totals, system)
    if whole_days and (change := story.change_of_air(whole_days)):
        text += _change_of_air(*change, whole_days, when, system)
    return text


def _cold_nights(aggregate: Aggregate, frost: Frost, when: Calendar, system: System) -> str:
    """As "No frost in 10 nights; the coldest is 42°F on Saturday"."""
    totals, days = aggregate.totals, aggregate.days
    nights = wording.counted(len(days), "night")
    if frost == "frost":
        verdict = f"frost {when.on(story.frosty_days(days))}"
    elif frost == "ground_frost":
        verdict = _if_known(f"no air frost in {nights}", aggregate)
        verdict += ", though ground frost is possible"
    else:
        verdict = f"no frost in {nights}"
    low = system.temperature.say(totals.figures["temperature_min"])
    if frost != "frost" and low == system.temperature.say(FREEZING):
        low = f"just above {low}"
    coldest = story.standout_days(days, "temperature_min", min)
    which = f" {when.on(coldest, as_nights=False)}" if coldest else ""
    return f"{verdict}; the coldest is {low}{which}{_feel(totals, system)}"


def _warmth_by_day(
    aggregate: Aggregate, frost: Frost | None, when: Calendar, system: System
) -> str:
    """As "-2 to 9°C, warmest on Monday, with frost on Friday"."""
    totals, days = aggregate.totals, aggregate.days
    warmest = story.standout_days(days, "temperature_max", max)
    coldest = story.standout_days(days, "temperature_min", min)
    text = value_range(system.temperature, *totals.extremes)
    text += f", warmest {when.on(warmest)}" if warmest else ""
    frosty = story.frosty_days(days)
    cold_matters = frosty or not warmest or when.is_overnight or len(days) > FORECAST_DAYS
    if coldest and coldest != frosty and cold_matters:
        text += f", coldest {when.on(coldest)}"
    text += FROST[frost] + (f" {when.on(frosty)}" if frosty else "")
    return text + _feel(totals, system)


def _until_sunrise(dawn: Dawn, aggregate: Aggregate, when: Calendar, system: System) -> str:
    """Give the dawn's low if it is colder than the asked hours, and cold enough to matter."""
    low, unit = aggregate.totals.figures.get("temperature_min"), system.temperature
    frost = story.frost_at(dawn.low)
    if low is None or dawn.low >= low or not frost:
        return ""
    if unit.spoken(dawn.low) == unit.spoken(low) and frost == story.frost_at(low):
        return ""
    if len(aggregate.days) == 1:  # One night has one sunrise, which needs no weekday.
        when = when._replace(opening=dawn.sunrise)
    # Frost is ruled out only with the night's temperatures, where gaps and earlier ice are known.
    verdict = "" if frost == "no_frost" else FROST[frost]
    return f"down to {unit.say(dawn.low)} before sunrise {when.at(dawn.sunrise)}{verdict}"


def _feel(summed: Totals, system: System) -> str:
    if not (figure := story.felt_extreme(summed)):
        return ""
    felt, figures = system.temperature.say(summed.figures[figure]), summed.figures
    if figures["apparent_temperature_min"] == figures["apparent_temperature_max"]:
        return f", feeling like {felt}"
    return f", feeling as {'cold' if figure.endswith('min') else 'hot'} as {felt}"


def _change_of_air(day: date, change: float, days: ByDay, when: Calendar, system: System) -> str:
    if abs(change) < story.NOTICEABLE_CHANGE:
        return "; the two days' highs are much the same"
    high = system.temperature.say(days[day].figures["temperature_max"])
    return f"; {'warmer' if change > 0 else 'colder'} on {when.day(day)}, with a high of {high}"


# Wind and sun


def _wind(aggregate: Aggregate, when: Calendar, system: System, *, in_full: bool = False) -> str:
    """As "Wind up to 35 km/h from the SW, with gusts to 62 km/h at 15:00".

    Over several days the gusts alone are told, unless it is to be `in_full`.
    """
    figure, say = aggregate.totals.figures.get, system.wind_speed.say
    speed, gusts = figure("wind_speed_max"), figure("wind_gusts_max")
    parts = []
    is_one_day = story.is_within_a_day(aggregate)
    if speed is not None and (in_full or is_one_day or gusts is None):
        direction = story.direction_at_speed(aggregate.steps, speed)
        origin = "" if direction is None else f" from the {compass(direction)}"
        parts.append(f"wind {'up to ' if len(aggregate.steps) > 1 else ''}{say(speed)}{origin}")
    if gusts is not None:
        parts.append(f"gusts to {say(gusts)}")
    name = "wind_speed" if gusts is None else "wind_gusts"
    text = ", with ".join(parts)
    if not text:
        return ""
    if not is_one_day:
        days = story.standout_days(aggregate.days, f"{name}_max", max)
        lead = "" if in_full or gusts is None else "windy at times, with "
        return f"{lead}{text} {when.on(days)}" if days else lead + text
    peak = story.time_of(aggregate.steps, name, aggregate.totals.figures[f"{name}_max"])
    return f"{text} {when.at(peak)}" if peak else text


def _turn_of_wind(aggregate: Aggregate, when: Calendar) -> str:
    is_by_the_hour = aggregate.asked.names_hours and story.is_within_a_day(aggregate)
    if not (is_by_the_hour and (turn := story.turn_of_wind(aggregate.steps))):
        return ""
    at, before, after = turn
    return f"wind turning from {compass(before)} to {compass(after)} by {when.time(at)}"


def _uv(aggregate: Aggregate, when: Calendar) -> str:
    steps, index = aggregate.steps, PLAIN.say(aggregate.totals.figures["uv_index_max"])
    text = f"UV up to {index}" if len(steps) > 1 else f"UV {index}"
    times = story.is_within_a_day(aggregate) and _times(story.sunburn_hours(steps), steps, when)
    if index == str(story.PROTECT_FROM_UV):
        return f"UV {index}{times}"
    return f"{text}, and {story.PROTECT_FROM_UV} or more{times}" if times else text
