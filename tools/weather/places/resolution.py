"""The place that a caller means: from memory, else from a stored lookup, else by a search."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tools.weather import gazetteer
from tools.weather.domain.location import Location, parse_coordinates
from tools.weather.domain.names import tidy
from tools.weather.domain.problems import Problem
from tools.weather.gazetteer.records import AreaName, NameType
from tools.weather.models import Place
from tools.weather.places import lookups, ties
from tools.weather.places.lookups import Asked, StoredResult
from tools.weather.places.ranking import NO_BIAS, Bias, Contender
from tools.weather.places.results import (
    MAX_ALTERNATIVES,
    Match,
    NamedArea,
    Remark,
    SearchResult,
    exactly,
)
from tools.weather.places.search import Search
from tools.weather.sources.photon import client as photon
from weathermcp.family.datasets import ReadThrough
from weathermcp.family.storage import MemoryTier, with_db_fallback
from weathermcp.family.upstream import ShareSpent, UpstreamError, run_all, when_to_try_again

FOUND_SECONDS = 30 * 86_400
NOT_FOUND_SECONDS = 86_400
WITHOUT_GEOCODER_SECONDS = 15
MAX_SEARCHES_AT_ONCE = 25
MAX_LISTED = 20  # More places of a list than this add no evidence.
NAMES_MB = 18  # Some 20,000 names.
LEAST_RECENT_MB, MOST_RECENT_MB = 0.5, 8  # Some 200 and 3,000 decoded names.
CONTENDER_BYTES = 320  # The overhead of a Contender in memory.
LOCATION_BYTES = 1900

_PLACE_ID = re.compile(
    r"(geonames): ?([0-9]{1,9})|(airport):(\w{3,4})|(osm):([-0-9.,]{3,20})",
    re.IGNORECASE | re.ASCII,
)


class Resolved(NamedTuple):
    place: Location
    alternatives: tuple[Location, ...] = ()
    remarks: tuple[Remark, ...] = ()
    area: NamedArea | None = None
    geocoder_failed: bool = False  # If so, a full search could choose another place.
    failure_ends_at: float | None = None


class _OnlyForThisKey(ShareSpent):
    """The search was cut short by its key's share, so no other caller is given what it found."""

    def __init__(self, result: SearchResult) -> None:
        super().__init__("this key has used its share of the place search")
        self.result = result


# A SearchResult as JSON, which takes a fifth of the room; the time until which it is fresh; and its
# contenders, which are kept apart so that a call with no bias decodes none of them.
_Remembered = tuple[bytes, float, tuple[Contender, ...]]


def _size_of(remembered: _Remembered) -> int:
    as_json, _, contenders = remembered
    return len(as_json) + sum(len(each.outcome) + CONTENDER_BYTES for each in contenders)


# The key is the name, its language, and whether the result is cut to its shortlist.
_in_memory: MemoryTier[tuple[str, str, bool], _Remembered] = MemoryTier(
    "names", megabytes=NAMES_MB, size_of=_size_of
)


class _Decoded(NamedTuple):
    """What a name means to a caller of whom nothing is known."""

    resolved: Resolved
    fresh_until: float
    has_contenders: bool  # If not, it means the same to every caller.


# For the names in `_in_memory` that were used last. It gives way as that tier fills.
_recent: MemoryTier[Asked, _Decoded] = MemoryTier(
    "recent names",
    megabytes=lambda: max(LEAST_RECENT_MB, MOST_RECENT_MB - _in_memory.megabytes_used),
    size_of=lambda decoded: LOCATION_BYTES * (1 + len(decoded.resolved.alternatives)),
)


def resolve(text: str, language: str | None = None, bias: Bias = NO_BIAS) -> Resolved:
    asked = _asked(text, language)
    found = _recent.get(asked)
    if found is None or found.fresh_until <= time.time():
        found = _recent.load(asked, lambda: _decoded(asked))
    if found and not (found.has_contenders and bias.has_evidence):
        return found.resolved
    return _resolved(_for_caller(_matching(asked, is_shortlist=True), bias))


def resolve_all(
    texts: Sequence[str], language: str | None = None, bias: Bias = NO_BIAS
) -> list[Resolved | Problem]:
    """The places of a list, in its order. A name that fails gives its Problem."""

    def search(text: str) -> SearchResult | Problem:
        try:
            return _matching(_asked(text, language), is_shortlist=True)
        except Problem as problem:
            return problem

    results = run_all(search, texts, at_once=MAX_SEARCHES_AT_ONCE)
    found = {at: each for at, each in enumerate(results) if isinstance(each, SearchResult)}
    settled = {}
    if any(each.contenders for each in found.values()):
        bias = ties.bias_for_list(found.values(), bias)
        settled = ties.settled(found, bias)

    def with_the_others(at: int, result: SearchResult) -> Resolved:
        # A long list is often sorted by region, so its nearest entries are the best evidence.
        nearest = map(settled.__getitem__, sorted(settled, key=lambda other: abs(other - at)))
        # A name that is listed twice is no evidence for itself.
        others = islice((place for place in nearest if place != settled.get(at)), MAX_LISTED)
        listed = (*others, *bias.listed)[:MAX_LISTED]
        return _resolved(_for_caller(result, bias._replace(listed=listed)))

    return [
        result if isinstance(result, Problem) else with_the_others(at, result)
        for at, result in enumerate(results)
    ]


def find(
    text: str, country: str | None, language: str | None = None, bias: Bias = NO_BIAS
) -> SearchResult:
    """Every match. There is at least one."""
    if country:
        # Spelt out, since as a qualifier CA would be California too.
        names = [name for name in gazetteer.areas_named(country) if name.area.is_country]
        if not names:
            raise Problem("country_invalid")
        text = f"{text}, {min(names, key=_is_translation).area.name}"
    result = _matching(_asked(text, language), is_shortlist=False)
    return _for_caller(result, bias)


def _decoded(asked: Asked) -> _Decoded | None:
    """None unless memory has a fresh match for the name."""
    as_json, fresh_until, contenders = _in_memory.get((*asked, True)) or (b"", 0, ())
    if fresh_until <= time.time():
        return None
    result = SearchResult.model_validate_json(as_json)
    return _Decoded(_resolved(result), fresh_until, bool(contenders)) if result.matches else None


def _resolved(result: SearchResult) -> Resolved:
    best, *rivals = (match.place for match in result.matches[: 1 + MAX_ALTERNATIVES])
    # A capital with its country's name is labelled just "Luxembourg", so it stands for both.
    country = NamedArea(best.country, best.country_code) if best.name == best.country else None
    failure = result.geocoder_failed, result.failure_ends_at
    return Resolved(best, tuple(rivals), result.remarks, result.area or country, *failure)


def _for_caller(result: SearchResult, bias: Bias) -> SearchResult:
    """Apply the bias. This comes after the caches, which all callers share."""
    result = ties.for_caller(result, bias)
    if result.is_translated:
        best, *others = result.matches
        with suppress(Problem):  # The translated name will do.
            english = _matching(Asked(best.place.id), is_shortlist=True).matches[0].place
            best = Match(place=english, likelihood=best.likelihood)
        return result.model_copy(update={"matches": (best, *others)})
    return result


def _is_translation(name: AreaName) -> bool:
    return name.type in (NameType.FOREIGN, NameType.RARE)


def _asked(text: str, language: str | None) -> Asked:
    """The geocoder takes only the first part of a tag, and an id means the same in any."""
    if not (text := tidy(text)):
        raise Problem("point_incomplete")
    if language is None or _PLACE_ID.fullmatch(text):
        return Asked(text)
    return Asked(text, language.partition("-")[0].lower())


def _matching(asked: Asked, *, is_shortlist: bool) -> SearchResult:
    if point := parse_coordinates(asked.text):
        return exactly(point)
    result = _CachedSearch(asked, is_shortlist=is_shortlist).result()
    if result.matches:
        return result
    if result.geocoder_failed:
        when = when_to_try_again(ends_at := result.failure_ends_at)
        facts = {"suggestions": result.suggestions, "when": when, "ends_at": ends_at}
        raise Problem("place_search_down", **facts)
    raise Problem("place_not_found", suggestions=result.suggestions)


class _CachedSearch(ReadThrough[StoredResult]):
    """The search for one name, cached in memory and in the table of lookups."""

    def __init__(self, asked: Asked, *, is_shortlist: bool) -> None:
        self.asked, self.is_shortlist = asked, is_shortlist
        super().__init__(_in_memory, (*asked, is_shortlist))

    def result(self) -> SearchResult:
        if remembered := self.peek():
            return remembered.result
        try:
            result = self.get().result
        except _OnlyForThisKey as partial:
            result = partial.result
        except UpstreamError as error:  # There was no room or no time to wait for a search.
            result = lookups.last_resort(self.asked) or _after(error, SearchResult())
        return self._as_asked(result)

    def lease_name(self) -> str:
        return f"lookup:{lookups.digest(self.asked)}"

    def is_fresh(self, value: StoredResult) -> bool:
        return value.fresh_until > time.time()

    def read(self) -> StoredResult | None:
        return lookups.read_fresh(self.asked)

    def fetch(self) -> StoredResult:
        return _search_and_store(self.asked)

    def to_memory(self, value: StoredResult) -> _Remembered:
        result = self._as_asked(value.result)
        as_json = result.model_dump_json(exclude_defaults=True, exclude={"contenders"})
        return as_json.encode(), value.fresh_until, result.contenders

    def from_memory(self, remembered: _Remembered) -> StoredResult:
        as_json, fresh_until, contenders = remembered
        result = SearchResult.model_validate_json(as_json)
        if contenders:
            result = result.model_copy(update={"contenders": contenders})
        return StoredResult(result, fresh_until)

    def _as_asked(self, result: SearchResult) -> SearchResult:
        return result.shortlist() if self.is_shortlist else result


def _search_and_store(asked: Asked) -> StoredResult:
    search = Search(asked.language)
    place_id = _PLACE_ID.fullmatch(asked.text)
    result = (
        _by_id(search, *filter(None, place_id.groups())) if place_id else search.run(asked.text)
    )
    if search.failure:
        result = _after(search.failure, result)
        seconds, by_id, earlier = WITHOUT_GEOCODER_SECONDS, {}, lookups.last_resort(asked)
        # An airport is found without the geocoder, so no earlier lookup can be better.
        is_airport = result.matches and result.matches[0].place.kind == "airport"
        if earlier and not is_airport and (earlier.matches or not result.matches):
            result = earlier
        if search.failure.is_tenant_specific:
            raise _OnlyForThisKey(result)
    else:
        seconds = FOUND_SECONDS if result.matches else NOT_FOUND_SECONDS
        # The ids that a caller is shown then work when passed back, with no further search.
        shown = [*(match.place for match in result.matches[:10]), *result.suggestions]
        by_id = {
            Asked(each.id): exactly(each) for each in shown if each.id not in search.translated
        }
    result = result.model_copy(update={"has_photon": photon.is_on()})
    stored = StoredResult(result, time.time() + seconds)
    lookups.write(by_id | {asked: result}, stored.fresh_until)
    return stored


def _after(failure: UpstreamError, result: SearchResult) -> SearchResult:
    return result.model_copy(update={"geocoder_failed": True, "failure_ends_at": failure.ends_at})


def _by_id(search: Search, source: str, code: str) -> SearchResult:
    if source.lower() == "airport":
        place = gazetteer.airport(code)
    elif source.lower() == "osm":
        place = _stored(f"osm:{code}") or parse_coordinates(code)
    else:
        number = int(code)
        place = search.by_id(number) or _stored(f"geonames:{number}") or gazetteer.city(number)
    return exactly(gazetteer.with_country(place)) if place else SearchResult()


def _stored(identifier: str) -> Location | None:
    rows = Place.objects.in_this_mode().filter(identifier=identifier)
    row = with_db_fallback(rows.first, fallback=lambda: None)
    return row.location if row else None
