"""The sentences of a comparison: which place is warmest or driest, or how a trip adds up."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from tools.weather.answers import phrases, summaries, wording
from tools.weather.answers.places import Site
from tools.weather.domain import aggregates, story
from tools.weather.domain.aggregates import Aggregate, Totals, combined
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.seasons import DEGREE_DAYS
from tools.weather.domain.units import WHOLE, System
from tools.weather.domain.variables import EXTRAS, VARIABLES

NO_SNOW_MATTERS_UP_TO = 10  # °C
UNEVEN_FROM = 1.15  # The ratio of two times' lengths. That of two calendar months is less.


class ComparedCity(NamedTuple):
    """A place, its asked time, and the aggregate of the hours that count."""

    site: Site
    asked: AskedTime
    counted: Aggregate  # In a comparison of forecasts, the hours that are still ahead.
    tell: Callable[[], str]  # Words its weather, which only some comparisons do.
    dawn: story.Dawn | None = None


class _Ranking(NamedTuple):
    title: str
    figure: str
    highest_first: bool = True
    notable_from: float | None = None  # The ranking is left out unless a place reaches this.


_DRIEST = _Ranking("Driest", "precipitation", highest_first=False)
_BY_GUSTS = _Ranking("Windiest", "wind_gusts_max", notable_from=story.STRONG_GUSTS)
# For when a place has no gusts, which the fallback often lacks.
_BY_SPEED = _Ranking("Windiest", "wind_speed_max", notable_from=story.WINDY_SPEED)
_SNOWIEST = _Ranking("Snowiest", "snowfall", notable_from=0.01)
_WARMEST = _Ranking("Warmest", "temperature_max")
# One day's high says little about a month, and cannot be set beside a typical day's.
_BY_THE_MEAN = _Ranking("Warmest", "temperature_mean")
_MEASURES = {
    "temperature_max": ", by the high",
    "temperature_mean": ", by the mean temperature",
    "wind_gusts_max": ", by gusts",
}
# What is said in place of a ranking in which every place has nothing.
_NONE_OF = {"snow_depth_max": "No snow on the ground", "sunshine": "No sunshine"}
# An included variable is ranked highest first, unless it has a ranking of its own here.
_INCLUDED = {
    name: _Ranking(f"Highest {name.replace('_', ' ')}", VARIABLES[name].figures[-1])
    for name in EXTRAS
} | {
    "humidity": _Ranking("Most humid", "humidity_mean"),
    "cloud_cover": _Ranking("Least cloudy", "cloud_cover_mean", highest_first=False),
    "soil_temperature": _Ranking("Warmest soil", "soil_temperature_mean"),
    "pressure": _Ranking("Lowest pressure", "pressure_min", highest_first=False),
    "visibility": _Ranking("Poorest visibility", "visibility_min", highest_first=False),
    "freezing_level": _Ranking("Lowest freezing level", "freezing_level_min", highest_first=False),
    "snow_depth": _Ranking("Deepest snow", "snow_depth_max"),
    "sunshine": _Ranking("Sunniest", "sunshine"),
    "radiation": _Ranking("Most solar radiation", "radiation"),
    "evapotranspiration": _Ranking("Most evapotranspiration", "evapotranspiration"),
    "degree_days": _Ranking(
        "Most degree days above the base", "degree_days_above", notable_from=0.1
    ),
    "normal": _Ranking("Warmest against normal", "temperature_vs_normal"),
    "confidence": _Ranking(
        "Smallest temperature spread", "temperature_spread", highest_first=False
    ),
}
_BELOW_THE_BASE = _Ranking("Most degree days below the base", "degree_days_below", notable_from=0.1)


def rank(
    places: Sequence[ComparedCity], system: System, include: tuple[str, ...], *, about_wind: bool
) -> str:
    """Rank the places by each figure, over the hours that all of them have."""
    # A place where the asked time has passed has no hours to rank. It is left out, unless that is
    # so for every place.
    ranked = [each for each in places if "already_passed" not in each.asked.caveats] or places
    summed = [each.counted.totals for each in ranked]
    rankings = _rankings(summed, include, _WARMEST, about_wind=about_wind)
    basis, own_totals = "", ""
    if shared := aggregates.shared_hours([(each.asked, each.counted.steps) for each in ranked]):
        if not shared.span:
            return "They have no hours in common, so they are not ranked."
        # Figures that exist only by the day, such as normals, come from the place's own totals.
        own = summed
        summed = [
            each._replace(figures=whole.figures | each.figures)
            for whole, each in zip(own, shared.totals, strict=True)
        ]
        if _as_said(own, rankings, system) != _as_said(summed, rankings, system):
            first = ranked[0].site.place
            basis = (
                f"They are ranked over the {wording.counted(shared.hours, 'hour')} that all have "
                f"({wording.interval(shared.span, first.zone)} in {first.name})."
            )
            own_totals = _own_totals(ranked, system)
    labels = [each.site.label for each in ranked]
    names = _names(ranked)
    is_dry = _all_lack(ranked, "precipitation")
    if is_dry:
        rankings.remove(_DRIEST)
    sentences: list[str] = []
    for ranking in rankings:
        said = names if any(sentences) else labels  # The first ranking names each place in full.
        sentences.append(_ranking_sentence(ranking, said, summed, system))
    if is_dry or _should_rule_out_snow(ranked):
        spared = [
            name
            for name, ahead in _by_name(ranked)
            if not (_may_have_a_shower(ahead) and (is_dry or story.would_be_snow(ahead.steps)))
        ]
        where = "any of them" if len(spared) == len(places) else " or ".join(spared)
        what = "rain or snow" if is_dry else "snow"
        sentences.append(f"No {what} is forecast in {where}." if spared else "")
    return wording.sentences(basis, *sentences, own_totals, _chances(ranked), _hazards(ranked))


def rank_times(
    places: Sequence[ComparedCity], system: System, include: tuple[str, ...], *, about_wind: bool
) -> str:
    """Rank past or typical weather, or different dates at one place, over each one's whole time.

    A time that lacks hours is not ranked, since it could seem the driest or the coldest. Nor is a
    typical whole day, beside the few hours that were asked of the others.
    """
    times = [_time_of(each.counted.asked) for each in places]
    is_one_time = len(set(times)) == 1
    if is_one_time:
        names = _names(places)
    elif len({each.site.subject.id for each in places}) == 1:
        names = times
    else:
        names = [f"{name}, {time}" for name, time in zip(_names(places), times, strict=True)]
    is_by_hours = any(each.asked.takes_long_steps for each in places)
    summed = [
        Totals({}, None, incomplete=True)
        if each.counted.totals.incomplete or (is_by_hours and each.asked.basis == "typical")
        else each.counted.totals
        for each in places
    ]
    rankings = _rankings(summed, include, _BY_THE_MEAN, about_wind=about_wind)
    if is_dry := _all_lack(places, "precipitation"):
        rankings.remove(_DRIEST)
    if all(each.counted.asked.basis == "history" for each in places) and is_one_time:
        opening = f"{times[0]}, in {'; '.join(each.site.label for each in places)}."
        closing = _hazards(places)
    else:
        opening, closing = "", wording.sentences(*map(describe, places))
    is_typical = any(each.asked.basis == "typical" for each in places)
    is_snowless = not is_typical and _should_rule_out_snow(places)
    absent = "rain or snow" if is_dry else "snow" if is_snowless else ""
    lengths = [each.counted.asked.hour_count for each in places]
    is_uneven = max(lengths) > UNEVEN_FROM * min(lengths)
    return wording.sentences(
        opening,
        *(_ranking_sentence(ranking, names, summed, system) for ranking in rankings),
        f"No {absent} in any of them." if absent and not _chances(places) else "",
        "The times differ in length, and amounts are for the whole of each." if is_uneven else "",
        closing,
    )


def _time_of(asked: AskedTime) -> str:
    """As "April 2027, typical". The past needs no such mark."""
    if asked.is_whole_days:
        time = wording.dates(asked.days[0], asked.days[-1])
    else:
        time = wording.asked_time(asked, with_year=True)
    return time if asked.basis == "history" else f"{time}, {asked.basis}"


def _rankings(
    summed: Sequence[Totals], include: tuple[str, ...], warmth: _Ranking, *, about_wind: bool
) -> list[_Ranking]:
    """The rankings in the order in which they are said: first what the caller asked about."""
    included = [_INCLUDED[name] for name in include]
    if "degree_days" in include:  # In a heating season, those below the base come first.
        above, below = (sum(each.figures.get(name, 0) for each in summed) for name in DEGREE_DAYS)
        included.insert(include.index("degree_days") + (above >= below), _BELOW_THE_BASE)
    always = [warmth, _DRIEST, _SNOWIEST]
    has_gusts = all(_BY_GUSTS.figure in each.figures for each in summed)
    winds = [_BY_GUSTS] if has_gusts else [_BY_SPEED, _BY_GUSTS]
    if about_wind:
        return [*included, *(each._replace(notable_from=None) for each in winds), *always]
    return [*included, *always, *winds]


def _names(places: Sequence[ComparedCity]) -> list[str]:
    """The places' short names, or their full ones if two share a name."""
    names = [each.site.name for each in places]
    return names if len(set(names)) == len(names) else [each.site.label for each in places]


def _by_name(places: Sequence[ComparedCity]) -> Iterable[tuple[str, Aggregate]]:
    return zip(_names(places), (each.counted for each in places), strict=True)


def _all_lack(places: Sequence[ComparedCity], figure: str) -> bool:
    """Whether an amount is known to be nil in every asked hour of every place."""
    totals = [each.counted.totals for each in places]
    return all(each.figures.get(figure) == 0 and not each.incomplete for each in totals)


def _as_said(places: Sequence[Totals], rankings: Sequence[_Ranking], system: System) -> list[float]:
    """The figures that the rankings would give, rounded as they would be said."""
    return [
        system.unit_of(ranking.figure).spoken(place.figures[ranking.figure])
        for place in places
        for ranking in rankings
        if ranking.figure in place.figures
    ]


def describe_trip(legs: Sequence[ComparedCity], system: System, *, has_every_leg: bool) -> str:
    """Describe the whole trip and then each leg. Legs have different dates, so none is ranked."""
    each_leg = [describe(leg) for leg in legs]
    is_whole = has_every_leg and all(
        leg.asked.basis == "forecast" and not leg.asked.beyond for leg in legs
    )
    if not (legs := [leg for leg in legs if leg.asked.basis == "forecast"]):
        return wording.sentences(*each_leg)

    def across(name: str) -> list[float | None]:
        return [leg.counted.totals.figures.get(name) for leg in legs]

    low, high = combined(min, across("temperature_min")), combined(max, across("temperature_max"))
    wet = [name for name, leg in zip(_names(legs), legs, strict=True) if leg.counted.wet_days]
    has_gaps = any(leg.counted.totals.incomplete for leg in legs)
    # The rest of a day may be wet, if only some of its hours were asked for.
    dry = (
        "no wet day" if all(leg.counted.asked.is_whole_days for leg in legs) else "dry or nearly so"
    )
    dry = f"{dry} {phrases.AS_FAR_AS_KNOWN}" if has_gaps else dry
    overall = [
        phrases.value_range(system.temperature, low, high)
        if low is not None and high is not None
        else "",
        f"wet in {wording.listed(list(dict.fromkeys(wet)))}" if wet else dry,
    ]
    title = "The whole trip" if is_whole else "Only part of the trip has a forecast. That part"
    return wording.sentences(f"{title}: {'; '.join(filter(None, overall))}.", *each_leg)


def describe(place: ComparedCity) -> str:
    asked = place.counted.asked
    time = wording.asked_time(asked) if asked.basis == "forecast" else _time_of(asked)
    return f"{place.site.label}, {time}: {place.tell()}"


def _hazards(places: Sequence[ComparedCity]) -> str:
    """Name the places with a hazard, such as thunderstorms or frost, which no ranking shows."""
    by_hazard: dict[str, list[str]] = {}
    for (name, ahead), place in zip(_by_name(places), places, strict=True):
        dawn = place.dawn
        found = [summaries.KINDS[hazard] for hazard in story.hazards(ahead.steps)]
        frost = story.frost(ahead)
        if frost != "frost" and dawn and story.frost_at(dawn.low) == "frost":
            found.append("frost before sunrise")
        elif frost in ("frost", "ground_frost"):
            found.append(summaries.FROST[frost].removeprefix(", with "))
        for hazard in found:
            by_hazard.setdefault(hazard, []).append(name)
    return _in_places(by_hazard)


def _in_places(names: Mapping[str, list[str]]) -> str:
    """A sentence for each key, as "Fog in Leeds and York"."""
    return wording.as_sentences(f"{what} in {wording.listed(names[what])}" for what in names)


def _own_totals(places: Sequence[ComparedCity], system: System) -> str:
    """Each place's figures over all its asked hours, as the shared hours can miss a downpour."""
    parts = (
        f"{name} up to {system.temperature.say(figures['temperature_max'])}, with "
        + phrases.amount_of(figures["precipitation"], system.precipitation, "precipitation")
        for name, ahead in _by_name(places)
        if {"temperature_max", "precipitation"} <= (figures := ahead.totals.figures).keys()
    )
    return f"Over all its own hours: {'; '.join(parts)}."


def _may_have_a_shower(ahead: Aggregate) -> bool:
    is_wet = bool(ahead.totals.figures.get("precipitation"))
    return not is_wet and story.hints_at_precipitation(ahead.steps)


def _chances(places: Sequence[ComparedCity]) -> str:
    """Name the places that have no precipitation forecast, but a real chance of some."""
    by_words: dict[str, list[str]] = {}
    for name, ahead in _by_name(places):
        if _may_have_a_shower(ahead):
            chance = story.chance(ahead.steps)
            where = f"{name} ({WHOLE(chance)}%)" if chance >= story.REAL_CHANCE else name
            by_words.setdefault(summaries.showers(ahead.steps, chance), []).append(where)
    return _in_places(by_words)


def _should_rule_out_snow(places: Sequence[ComparedCity]) -> bool:
    figures = [each.counted.totals.figures for each in places]
    is_cold = any(each.get("temperature_min", 0) <= NO_SNOW_MATTERS_UP_TO for each in figures)
    # At an elevation, forecast rain may be snow.
    at_elevation = any(each.site.height for each in places)
    return is_cold and not at_elevation and _all_lack(places, "snowfall")


def asked_times(places: Sequence[ComparedCity]) -> str:
    for worded in (
        [wording.asked_time(each.counted.asked) for each in places],
        [wording.asked_time(each.asked) for each in places],
    ):
        if len(set(worded)) == 1:
            return f"{worded[0]}."
    groups: dict[str, list[str]] = {}
    for when, name in zip(worded, _names(places), strict=True):
        groups.setdefault(when, []).append(name)
    parts = (f"{when} in {wording.listed(names)}" for when, names in groups.items())
    return f"Each place by its own dates: {'; '.join(parts)}."


def _ranking_sentence(
    ranking: _Ranking, names: list[str], summed: list[Totals], system: System
) -> str:
    pairs = list(zip(summed, names, strict=True))
    scores = [
        (each.figures[ranking.figure], name)
        for each, name in pairs
        if ranking.figure in each.figures
    ]
    if not scores or (ranking.notable_from and max(scores)[0] < ranking.notable_from):
        return ""
    if ranking.figure in _NONE_OF and len(scores) == len(names) and not max(scores)[0]:
        return f"{_NONE_OF[ranking.figure]} in {' or '.join(names)}."
    scores.sort(key=lambda scored: round(scored[0], 2), reverse=ranking.highest_first)
    said = [(name, phrases.say_figure(ranking.figure, score, system)) for score, name in scores]
    listed = "; ".join(f"{name} ({figure})" for name, figure in said)
    if unknown := [name for each, name in pairs if ranking.figure not in each.figures]:
        listed += f"; not known for {wording.listed(unknown)}"
    sentence = f"{ranking.title} first{_MEASURES.get(ranking.figure, '')}: {listed}."
    if (tied := [figure for _, figure in said].count(said[0][1])) > 1:
        return f"{sentence} {'That is' if tied == len(said) else f'The first {tied} are'} a tie."
    return sentence
