"""Runs the search for one name: asks the geocoder until a candidate is certain, then chooses.

If nothing has the name, it tries partial matches, then Photon, and then makes suggestions.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of
from tools.weather.places import airports, areas, choice, landmarks, ranking
from tools.weather.places.candidates import CandidateSet, fitting_the_postcode, partial_matches
from tools.weather.places.query import ENGLISH, Query, Spelling, parse
from tools.weather.places.ranking import Candidate
from tools.weather.places.results import Match, SearchResult
from tools.weather.sources.geocoder import client as geocoder
from tools.weather.sources.geocoder.client import Hit
from tools.weather.sources.photon import client as photon
from weathermcp.family.upstream import UpstreamError

# The version of the search's rules. Add one whenever a change could give a name another meaning,
# so that stored lookups are searched again.
RULES = 4

MAX_QUERIES = 4
MAX_GEOCODER_CALLS = 8


class Search:
    """One search. After an upstream fails, it goes on with the gazetteer and sets `failure`."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.replies: dict[Spelling, list[Hit]] = {}
        self.translated: set[str] = set()  # The ids of places whose names are not in English.
        self.failure: UpstreamError | None = None

    def run(self, text: str) -> SearchResult:
        candidate_sets = [
            CandidateSet(query, self.language) for query in islice(parse(text), MAX_QUERIES)
        ]
        candidates = self._first_with_a_match(candidate_sets) or self._loose_match(
            text, candidate_sets
        )
        result = self._choose(candidates) if candidates else None
        best = result.matches[0].place if result and result.matches else None
        is_minor = not best or ranking.size_of(best) < ranking.WELL_KNOWN
        if candidate_sets and is_minor and (seats := areas.sharing_a_code(candidate_sets[0].query)):
            return choice.suggest(seats)
        if candidate_sets and not best:
            result = self._area(candidate_sets[0]) or result or self._landmark(text, candidate_sets)
        return result or self._suggest(candidate_sets)

    def by_id(self, geonames_id: int) -> Location | None:
        try:
            return geocoder.get(geonames_id)
        except UpstreamError as error:
            self.failure = error
        return None

    def _first_with_a_match(self, candidate_sets: Sequence[CandidateSet]) -> CandidateSet | None:
        """Try each query as it was typed, and other spellings only while the best is uncertain.

        Once a query has a match, the less literal ones after it are dropped.
        """
        remaining, found = list(candidate_sets), None
        while any(candidates.untried_spellings for candidates in remaining):
            for at, candidates in enumerate(remaining):
                if candidates.untried_spellings:
                    self._ask_for(candidates, candidates.untried_spellings.pop(0))
                if candidates.ranked:
                    if _is_certain(candidates.ranked[0]):
                        return candidates
                    found, remaining = candidates, remaining[: at + 1]
                    break
        return found

    def _ask_for(self, candidates: CandidateSet, spelling: Spelling) -> None:
        hits, qualifiers = self._ask(spelling), candidates.query.qualifiers
        candidates.add(hits)
        if not candidates.ranked and qualifiers and len(hits) >= geocoder.MAX_HITS:
            # The reply was full, so the wanted place may have been cut off. Ask with its area.
            area = next((each for each in qualifiers if each.areas), qualifiers[0]).for_geocoder
            candidates.add(self._ask(spelling._replace(text=f"{spelling.text}, {area}")))

    def _ask(self, spelling: Spelling) -> list[Hit]:
        is_new = spelling not in self.replies
        if is_new and not self.failure and len(self.replies) < MAX_GEOCODER_CALLS:
            try:
                self.replies[spelling] = self._in_english(geocoder.search(*spelling), spelling)
            except UpstreamError as error:
                self.failure = error
        return self.replies.get(spelling, [])

    def _in_english(self, hits: list[Hit], spelling: Spelling) -> list[Hit]:
        """Give the hits English names, because all callers share the stored places."""
        places = [hit.place for hit in hits]
        if spelling.language != ENGLISH:
            self.translated |= {place.id for place in places}
            places = gazetteer.in_english(places)
        return [
            hit._replace(place=gazetteer.with_country(place))
            for hit, place in zip(hits, places, strict=True)
        ]

    def _loose_match(
        self, text: str, candidate_sets: Sequence[CandidateSet]
    ) -> CandidateSet | None:
        if candidate_sets and candidate_sets[0].query.qualifiers:
            # What looked like a qualifier can be part of the name: "Frankfurt (Oder)".
            queries, name = [Query(text, [])], text.partition(",")[0].strip()
            if name != text and name.endswith(")"):  # Its true qualifiers come after that one.
                queries.append(Query(name, candidate_sets[0].query.qualifiers[1:]))
            hits = [hit for candidates in candidate_sets for hit in candidates.hits.values()]
            for query in queries:
                whole = CandidateSet(query, self.language)
                whole.add(hits)
                if whole.ranked:
                    return whole
        for candidates in candidate_sets:
            query = candidates.query
            found = partial_matches(query, list(candidates.hits.values()))
            if airports.could_be_named(query.name):
                found = airports.merged(airports.with_words(query), found)
            if found := fitting_the_postcode(query, found):
                candidates.rank(found)
                return candidates
        return None

    def _choose(self, candidates: CandidateSet) -> SearchResult:
        """Choose the place, and fetch its English name if we have only a translation."""
        translated = self.translated - {city.id for city in candidates.cities}
        result, place = choice.choose(candidates, translated), candidates.ranked[0].place
        if result.matches and place.id in translated:
            with suppress(UpstreamError):  # The translated name will do.
                if english := geocoder.get(int(place.id.removeprefix("geonames:"))):
                    best, *others = result.matches
                    best = Match(place=gazetteer.with_country(english), likelihood=best.likelihood)
                    return result.model_copy(update={"matches": (best, *others)})
        return result

    def _area(self, candidates: CandidateSet) -> SearchResult | None:
        candidates.rank(areas.wider_county(candidates.query))
        return self._choose(candidates) if candidates.ranked else None

    def _landmark(self, text: str, candidate_sets: Sequence[CandidateSet]) -> SearchResult | None:
        if photon.is_on():
            try:
                found = photon.search(text, self.language)
                return landmarks.choose([candidates.query for candidates in candidate_sets], found)
            except UpstreamError as error:
                self.failure = error
        return None

    def _suggest(self, candidate_sets: Sequence[CandidateSet]) -> SearchResult:
        typos, others = [], []
        for candidates in candidate_sets:
            query = candidates.query
            typos += query.admitted(gazetteer.cities_spelt_like(key_of(query.name)))
            starts = choice.major_cities_starting_with(query.name) or choice.completion(query.name)
            typos[:0] = query.admitted(starts)
            as_typed = [hit.place for hit in self.replies.get(Spelling(query.name), [])]
            others += [each.place for each in candidates.name_matches] or query.admitted(as_typed)
        return choice.suggest([*typos, *sorted(others, key=lambda place: -place.population)])


def _is_certain(best: Candidate) -> bool:
    if best.match in ("code", "postcode") or best.has_postcode:
        return True
    return best.size >= (ranking.HAMLET if best.match == "own" else ranking.CITY) and (
        best.match not in ("stem", "part") or best.size >= ranking.MAJOR_CITY
    )
