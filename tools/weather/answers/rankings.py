"""The sentences of a comparison: which place is warmest or driest, or how a trip adds up."""

from collections.abc import Sequence
from typing import NamedTuple

from tools.weather.answers import summaries, wording
from tools.weather.answers.places import Site
from tools.weather.domain import aggregates
from tools.weather.domain.aggregates import Aggregate, Totals, combined
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.units import System


class ComparedCity(NamedTuple):
    site: Site
    asked: AskedTime
    ahead: Aggregate


class _Ranking(NamedTuple):
    title: str
    figure: str
    highest_first: bool = True
    notable_from: float | None = None  # It is given only if some place reaches this.


_ALWAYS = (
    _Ranking("Warmest", "temperature_max"),
    _Ranking("Driest", "precipitation", highest_first=False),
    _Ranking("Snowiest", "snowfall", notable_from=0.01),
    _Ranking("Windiest", "wind_gusts_max", notable_from=summaries.NOTABLE_GUSTS),
)
_INCLUDED = {
    "humidity": _Ranking("Most humid", "humidity_mean"),
    "dew_point": _Ranking("Highest dew point", "dew_point_mean"),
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


def rank(places: Sequence[ComparedCity], system: System, include: Sequence[str]) -> str:
    # A place where the time is over has no hours left to rank, unless that holds for all.
    ranked = [each for each in places if "already_passed" not in each.asked.caveats] or places
    summed = [each.ahead.totals for each in ranked]
    opening, own_totals = _asked_times(places), ""
    if shared := aggregates.shared_hours([(each.asked, each.ahead.steps) for each in ranked]):
        if not shared.span:
            return f"{opening} They have no hours in common, so they are not ranked."
        first = ranked[0].site.place
        opening += (
            f" They are ranked over the {wording.counted(shared.hours, 'hour')} that all have "
            f"({wording.interval(shared.span, first.zone)} in {first.name}), so these figures can "
            "differ from their totals."
        )
        own_totals = _own_totals(ranked, system)
        # Figures that exist only by the day, such as normals, come from the place's own totals.
        summed = [
            each._replace(figures=own.figures | each.figures)
            for own, each in zip(summed, shared.totals, strict=True)
        ]
    labels = [each.site.place.label for each in ranked]
    names = [each.site.place.name for each in ranked]
    orders = (*(_INCLUDED[name] for name in include), *_ALWAYS)
    # "Warmest" and "Driest" name each place in full. The others do so only if two share a name.
    short = names if len(set(names)) == len(names) else labels
    return wording.sentences(
        opening,
        *(
            _ranking(order, labels if order in _ALWAYS[:2] else short, summed, system)
            for order in orders
        ),
        "Warmth is by each one's highest temperature." if len(ranked[0].ahead.days) > 1 else "",
        own_totals,
        _chances(ranked),
        "No snow is forecast in any of them." if _is_snow_worth_denying(ranked) else "",
    )


def describe_trip(
    legs: Sequence[ComparedCity], system: System, include: Sequence[str], *, has_every_leg: bool
) -> str:
    """Legs have their own dates, so they are described and not ranked."""

    def across(name: str) -> list[float | None]:
        return [leg.ahead.totals.figures.get(name) for leg in legs]

    low, high = combined(min, across("temperature_min")), combined(max, across("temperature_max"))
    wet = [leg.site.place.name for leg in legs if leg.ahead.wet_days]
    overall = [
        summaries.value_range(system.temperature, low, high) if low is not None else "",
        f"wet in {wording.listed(list(dict.fromkeys(wet)))}" if wet else "no wet day",
    ]
    is_whole = has_every_leg and not any(leg.asked.beyond for leg in legs)
    title = "The whole trip" if is_whole else "Only part of the trip has a forecast. That part"
    said = [f"{title}: {'; '.join(filter(None, overall))}."]
    for site, _, ahead in legs:
        phrases = [
            summaries.interval_overview(ahead, system, is_aloft=bool(site.height)),
            *(summaries.included_phrase(name, ahead.totals, system) for name in include),
        ]
        when = wording.asked_time(ahead.asked)
        said.append(f"{site.place.label}, {when}: {'; '.join(filter(None, phrases))}.")
    return wording.sentences(*said)


def _own_totals(places: Sequence[ComparedCity], system: System) -> str:
    """Each place's figures over all its hours, as the few that are ranked can miss a downpour."""
    said = (
        f"{site.place.name} up to {system.temperature.write(figures['temperature_max'])}, with "
        + summaries.amount_of(figures["precipitation"], system.precipitation, "precipitation")
        for site, _, ahead in places
        if {"temperature_max", "precipitation"} <= (figures := ahead.totals.figures).keys()
    )
    return f"Over all its own hours: {'; '.join(said)}."


def _chances(places: Sequence[ComparedCity]) -> str:
    """For the places that rank as dry, and may well not be."""
    said = [
        f"{site.place.name} ({chance:.0f}%)"
        for site, _, ahead in places
        if not ahead.totals.figures.get("precipitation")
        and (chance := ahead.totals.figures.get("precipitation_probability", 0))
        >= summaries.REAL_CHANCE
    ]
    return f"There is still a chance of precipitation in {wording.listed(said)}." if said else ""


def _is_snow_worth_denying(places: Sequence[ComparedCity]) -> bool:
    figures = [each.ahead.totals.figures for each in places]
    is_cold = any(
        each.get("temperature_min", 0) <= summaries.SNOW_WORTH_DENYING_UP_TO for each in figures
    )
    is_aloft = any(each.site.height for each in places)  # There, rain may really be snow.
    return is_cold and not is_aloft and all(each.get("snowfall") == 0 for each in figures)


def _asked_times(places: Sequence[ComparedCity]) -> str:
    for worded in (
        [wording.asked_time(each.ahead.asked) for each in places],
        [wording.asked_time(each.asked) for each in places],
    ):
        if len(set(worded)) == 1:
            return f"{worded[0]}."
    groups: dict[str, list[str]] = {}
    for when, each in zip(worded, places, strict=True):
        groups.setdefault(when, []).append(each.site.place.name)
    said = (f"{when} in {wording.listed(names)}" for when, names in groups.items())
    return f"Each place by its own dates: {'; '.join(said)}."


def _ranking(order: _Ranking, names: list[str], summed: list[Totals], system: System) -> str:
    pairs = zip(summed, names, strict=True)
    scores = [
        (each.figures[order.figure], name) for each, name in pairs if order.figure in each.figures
    ]
    if not scores or (order.notable_from and max(scores)[0] < order.notable_from):
        return ""
    scores.sort(key=lambda scored: round(scored[0], 2), reverse=order.highest_first)
    unit = system.unit_of(order.figure)
    listed = "; ".join(f"{name} ({unit.write(score)})" for score, name in scores)
    return f"{order.title} first{', by gusts' * ('gusts' in order.figure)}: {listed}."
