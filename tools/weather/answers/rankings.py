"""The sentences of a comparison: which place is warmest or driest, or how a trip adds up."""

from collections.abc import Sequence
from typing import NamedTuple

from tools.weather.answers import included, summaries, wording
from tools.weather.answers.places import Site
from tools.weather.domain import aggregates, story
from tools.weather.domain.aggregates import Aggregate, Totals, combined
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.units import System
from tools.weather.domain.variables import EXTRAS, VARIABLES

NO_SNOW_MATTERS_UP_TO = 10  # °C


class ComparedCity(NamedTuple):
    """A place, its asked time, and the aggregate of those asked hours that are still ahead."""

    site: Site
    asked: AskedTime
    ahead: Aggregate


class _Ranking(NamedTuple):
    title: str
    figure: str
    highest_first: bool = True
    notable_from: float | None = None  # The ranking is left out unless a place reaches this.


_DRIEST = _Ranking("Driest", "precipitation", highest_first=False)
_ALWAYS = (
    _Ranking("Warmest", "temperature_max"),
    _DRIEST,
    _Ranking("Snowiest", "snowfall", notable_from=0.01),
    _Ranking("Windiest", "wind_gusts_max", notable_from=story.STRONG_GUSTS),
)
_MEASURES = {"temperature_max": ", by the high", "wind_gusts_max": ", by gusts"}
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
    "normal": _Ranking("Warmest against normal", "temperature_vs_normal"),
    "confidence": _Ranking(
        "Smallest temperature spread", "temperature_spread", highest_first=False
    ),
}


def rank(places: Sequence[ComparedCity], system: System, include: tuple[str, ...]) -> str:
    """Rank the places by each figure, over the hours that all of them have."""
    # A place where the asked time has passed has no hours to rank. It is left out, unless that is
    # so for every place.
    ranked = [each for each in places if "already_passed" not in each.asked.caveats] or places
    summed = [each.ahead.totals for each in ranked]
    rankings = [*(_INCLUDED[name] for name in include), *_ALWAYS]
    basis, own_totals = "", ""
    if shared := aggregates.shared_hours([(each.asked, each.ahead.steps) for each in ranked]):
        if not shared.span:
            return "They have no hours in common, so they are not ranked."
        # Figures that exist only by the day, such as normals, come from the place's own totals.
        own, summed = (
            summed,
            [
                each._replace(figures=whole.figures | each.figures)
                for whole, each in zip(summed, shared.totals, strict=True)
            ],
        )
        if _as_said(own, rankings, system) != _as_said(summed, rankings, system):
            first = ranked[0].site.place
            basis = (
                f"They are ranked over the {wording.counted(shared.hours, 'hour')} that all have "
                f"({wording.interval(shared.span, first.zone)} in {first.name})."
            )
            own_totals = _own_totals(ranked, system)
    labels = [each.site.label for each in ranked]
    names = [each.site.name for each in ranked]
    is_dry = all(each.figures.get("precipitation") == 0 for each in summed)
    if is_dry:
        rankings.remove(_DRIEST)
    sentences: list[str] = []
    for ranking in rankings:
        # The first ranking names each place in full. The others do so only if two share a name.
        in_full = not any(sentences) or len(set(names)) < len(names)
        sentences.append(_ranking_sentence(ranking, labels if in_full else names, summed, system))
    if is_dry:
        sentences.append("No rain or snow is forecast in any of them.")
    elif _should_rule_out_snow(ranked):
        sentences.append("No snow is forecast in any of them.")
    return wording.sentences(basis, *sentences, own_totals, _chances(ranked), _hazards(ranked))


def _as_said(places: Sequence[Totals], rankings: Sequence[_Ranking], system: System) -> list[float]:
    """The figures that the rankings would give, rounded as they would be said."""
    return [
        system.unit_of(ranking.figure).spoken(place.figures[ranking.figure])
        for place in places
        for ranking in rankings
        if ranking.figure in place.figures
    ]


def describe_trip(
    legs: Sequence[ComparedCity], system: System, include: tuple[str, ...], *, has_every_leg: bool
) -> str:
    """Describe the whole trip and then each leg. Legs have different dates, so none is ranked."""

    def across(name: str) -> list[float | None]:
        return [leg.ahead.totals.figures.get(name) for leg in legs]

    low, high = combined(min, across("temperature_min")), combined(max, across("temperature_max"))
    wet = [leg.site.name for leg in legs if leg.ahead.wet_days]
    overall = [
        summaries.value_range(system.temperature, low, high)
        if low is not None and high is not None
        else "",
        f"wet in {wording.listed(list(dict.fromkeys(wet)))}" if wet else "no wet day",
    ]
    is_whole = has_every_leg and not any(leg.asked.beyond for leg in legs)
    title = "The whole trip" if is_whole else "Only part of the trip has a forecast. That part"
    opening = f"{title}: {'; '.join(filter(None, overall))}."
    return wording.sentences(opening, *(describe(leg, system, include) for leg in legs))


def describe(place: ComparedCity, system: System, include: tuple[str, ...]) -> str:
    site, _, ahead = place
    return wording.sentences(
        f"{site.label}, {wording.asked_time(ahead.asked)}:",
        included.figures(include, ahead, system),
        summaries.tell(ahead, system, at_elevation=bool(site.height)),
    )


def _hazards(places: Sequence[ComparedCity]) -> str:
    """Name the places with thunderstorms, freezing rain, fog or frost, which no ranking shows."""
    by_hazard: dict[str, list[str]] = {}
    for site, _, ahead in places:
        found = [summaries.KINDS[hazard] for hazard in story.hazards(ahead.steps)]
        frost = story.frost(ahead) if "temperature_min" in ahead.totals.figures else None
        found += {"frost": ["frost"], "ground_frost": ["ground frost or ice possible"]}.get(
            frost or "", []
        )
        for hazard in found:
            by_hazard.setdefault(hazard, []).append(site.name)
    return wording.as_sentences(
        f"{each} in {wording.listed(by_hazard[each])}" for each in by_hazard
    )


def _own_totals(places: Sequence[ComparedCity], system: System) -> str:
    """Each place's figures over all its asked hours, as the shared hours can miss a downpour."""
    parts = (
        f"{site.name} up to {system.temperature.say(figures['temperature_max'])}, with "
        + summaries.amount_of(figures["precipitation"], system.precipitation, "precipitation")
        for site, _, ahead in places
        if {"temperature_max", "precipitation"} <= (figures := ahead.totals.figures).keys()
    )
    return f"Over all its own hours: {'; '.join(parts)}."


def _chances(places: Sequence[ComparedCity]) -> str:
    """Name the places that have no precipitation forecast, but a real chance of some."""
    parts = [
        f"{site.name} ({chance:.0f}%)"
        for site, _, ahead in places
        if not ahead.totals.figures.get("precipitation")
        and (chance := ahead.totals.figures.get("precipitation_probability", 0))
        >= story.REAL_CHANCE
    ]
    return f"There is still a chance of precipitation in {wording.listed(parts)}." if parts else ""


def _should_rule_out_snow(places: Sequence[ComparedCity]) -> bool:
    figures = [each.ahead.totals.figures for each in places]
    is_cold = any(each.get("temperature_min", 0) <= NO_SNOW_MATTERS_UP_TO for each in figures)
    # At an elevation, forecast rain may be snow.
    at_elevation = any(each.site.height for each in places)
    return is_cold and not at_elevation and all(each.get("snowfall") == 0 for each in figures)


def asked_times(places: Sequence[ComparedCity]) -> str:
    for worded in (
        [wording.asked_time(each.ahead.asked) for each in places],
        [wording.asked_time(each.asked) for each in places],
    ):
        if len(set(worded)) == 1:
            return f"{worded[0]}."
    groups: dict[str, list[str]] = {}
    for when, each in zip(worded, places, strict=True):
        groups.setdefault(when, []).append(each.site.name)
    parts = (f"{when} in {wording.listed(names)}" for when, names in groups.items())
    return f"Each place by its own dates: {'; '.join(parts)}."


def _ranking_sentence(
    ranking: _Ranking, names: list[str], summed: list[Totals], system: System
) -> str:
    pairs = zip(summed, names, strict=True)
    scores = [
        (each.figures[ranking.figure], name)
        for each, name in pairs
        if ranking.figure in each.figures
    ]
    if not scores or (ranking.notable_from and max(scores)[0] < ranking.notable_from):
        return ""
    scores.sort(key=lambda scored: round(scored[0], 2), reverse=ranking.highest_first)
    unit = system.unit_of(ranking.figure)
    listed = "; ".join(f"{name} ({unit.say(score)})" for score, name in scores)
    return f"{ranking.title} first{_MEASURES.get(ranking.figure, '')}: {listed}."
