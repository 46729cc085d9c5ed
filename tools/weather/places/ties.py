"""Breaks ties between places of one name, by who is asking and by the other places of a list.

This works on a stored result's contenders, so it comes after the caches that all callers share.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from tools.weather.domain.geometry import distance_km
from tools.weather.domain.location import Location, country_code_of
from tools.weather.domain.names import label
from tools.weather.places import ranking
from tools.weather.places.ranking import (
    CLOSE_SHARE,
    SAME_WEATHER_KM,
    Bias,
    Contender,
)
from tools.weather.places.results import (
    MAX_ALTERNATIVES,
    PLAUSIBLE_SHARE,
    Match,
    Remark,
    SearchResult,
)

FAVOURED_RATIO = 3  # A rival that the bias favours this many times more is named if plausible.
LOCAL_KM = 100  # From the home.
SETTLED_RATIO = 5  # A place that is this many times likelier than any other counts in a list.


def for_caller(result: SearchResult, bias: Bias) -> SearchResult:
    """Rank the contenders again with the bias. A place that loses its first rank is named."""
    contenders = result.contenders
    if not (favour := ranking.favour(contenders, bias)):
        return result
    weights = [each.likelihood * factor for each, factor in zip(contenders, favour, strict=True)]
    first, *others = sorted(range(len(contenders)), key=weights.__getitem__, reverse=True)
    plausible = [at for at in others if at and weights[at] >= PLAUSIBLE_SHARE * weights[first]]
    if first == 0 and len({favour[at] for at in (0, *plausible)}) == 1:
        return result  # The bias changes nothing among those that matter.

    def is_close(at: int) -> bool:
        is_the_callers = favour[at] >= FAVOURED_RATIO * favour[first]
        is_likely = is_the_callers or weights[at] >= CLOSE_SHARE * weights[first]
        km = distance_km(contenders[at].point, contenders[first].point)
        return is_likely and km >= SAME_WEATHER_KM

    # Of the close rivals, the summary names the one that has most to do with the caller.
    closest = max(filter(is_close, plausible), key=favour.__getitem__, default=None)
    plausible.sort(key=lambda at: at != closest)
    rivals = {at: _outcome(contenders[at]) for at in plausible[:MAX_ALTERNATIVES]}
    towns = {at: each.matches[0].place for at, each in rivals.items() if not each.area}
    if first:
        result = _overturned(result, contenders[first], bias)
    remarks = list(result.remarks)
    if closest in towns:
        remarks.append(Remark("close_call", towns[closest].id))

    # Those that the summary names come first, so that an answer's few alternatives include them.
    best, *earlier = result.matches
    named = [each.place for each in earlier if ("close_call", each.place.id) in result.remarks]
    matches = {
        place.id: Match(place=place, likelihood=best.likelihood)
        for place in (best.place, *named, *towns.values())
    }
    matches |= {each.place.id: each for each in earlier if each.place.id not in matches}
    changes = {"matches": tuple(matches.values()), "remarks": tuple(dict.fromkeys(remarks))}
    return result.model_copy(update=changes)


def _outcome(contender: Contender) -> SearchResult:
    return SearchResult.model_validate_json(contender.outcome)


def _overturned(result: SearchResult, winner: Contender, bias: Bias) -> SearchResult:
    """The result with the winner first, and with remarks on why, and on the place that lost."""
    chosen, (displaced, *others) = _outcome(winner), result.matches
    reason = ranking.reason(winner, result.contenders[0], bias)
    sources = {"by_country": bias.country_source, "by_home": bias.home_source}
    remarks = [*chosen.remarks, Remark(reason, sources.get(reason, ""))]
    if result.area:
        remarks.append(Remark("displaced_area", label(result.area.name, displaced.place.country)))
    else:
        others.insert(0, displaced)
        remarks.append(Remark("close_call", displaced.place.id))
    changes = {
        "matches": (*chosen.matches, *others),
        "remarks": tuple(remarks),
        "area": chosen.area,
        "is_translated": chosen.is_translated,
    }
    return result.model_copy(update=changes)


def bias_for_list(results: Collection[SearchResult], bias: Bias) -> Bias:
    """The bias, less the caller's part if that would split a list that is all in one country.

    An American who lists London and Manchester means England, unless they live by the namesake.
    """

    def is_split(places: Sequence[Location]) -> bool:
        return len({country_code_of(each) for each in (*places, *bias.listed)}) > 1

    if is_split([each.matches[0].place for each in results]):
        return bias
    leaders = [for_caller(each, bias._replace(listed=())).matches[0].place for each in results]
    is_local = bias.home and any(each.km_from(bias.home) < LOCAL_KM for each in leaders)
    return Bias(listed=bias.listed) if is_split(leaders) and not is_local else bias


def settled(results: Mapping[int, SearchResult], bias: Bias) -> dict[int, Location]:
    """The places of a list that are sure enough to be evidence for its other names.

    Those are the places that are far likelier than their namesakes, or share a country with
    another of the list. So one guess never leads to another.
    """
    alone = bias._replace(listed=())
    leaders = {at: for_caller(result, alone).matches[0].place for at, result in results.items()}
    countries = Counter(map(country_code_of, (*leaders.values(), *bias.listed)))
    return {
        at: place
        for at, place in leaders.items()
        if countries[country_code_of(place)] > 1 or _is_clear(results[at].contenders, alone)
    }


def _is_clear(contenders: Sequence[Contender], bias: Bias) -> bool:
    favour = ranking.favour(contenders, bias) or [1] * len(contenders)
    weights = (each.likelihood * factor for each, factor in zip(contenders, favour, strict=True))
    *_, second, first = sorted([0, 0, *weights])
    return first >= SETTLED_RATIO * second
