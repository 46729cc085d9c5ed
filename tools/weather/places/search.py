"""Decides which places a name means. The geocoder's order is not trusted: it matches prefixes."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from tools.weather import gazetteer
from tools.weather.domain.location import Location
from tools.weather.domain.names import key_of
from tools.weather.places import airports, bearers, choice, landmarks, ranking, slips
from tools.weather.places.findings import Findings, Match
from tools.weather.places.qualifiers import Query, queries
from tools.weather.places.ranking import Candidate
from tools.weather.places.reading import Reading, fitting_the_postcode
from tools.weather.places.spellings import ENGLISH, Spelling
from tools.weather.sources.geocoder import client as geocoder
from tools.weather.sources.geocoder.parser import Hit
from tools.weather.sources.photon import client as photon
from weathermcp.family.upstream import UpstreamError

RULES = 3  # Add one whenever a name could now mean something else, so that it is searched anew.

MAX_SUGGESTIONS = 3
MAX_QUERIES = 4
MAX_GEOCODER_CALLS = 8


class Search:
    def __init__(self, language: str) -> None:
        self.language = language
        self.replies: dict[Spelling, list[Hit]] = {}
        self.translated: set[str] = set()  # The ids of places whose names are not in English.
        self.failure: UpstreamError | None = None

    def run(self, text: str) -> Findings:
        readings = [Reading(query, self.language) for query in islice(queries(text), MAX_QUERIES)]
        reading = self._first_with_a_match(readings) or self._last_resort(text, readings)
        findings = self._chosen(reading) if reading else self._landmark(text, readings)
        return findings or self._near_misses(readings)

    def by_id(self, geonames_id: int) -> Location | None:
        try:
            return geocoder.get(geonames_id)
        except UpstreamError as error:
            self.failure = error
        return None

    def _first_with_a_match(self, readings: Sequence[Reading]) -> Reading | None:
        """Tries each reading as it was typed, and other spellings only while there is doubt."""
        open_readings, found = list(readings), None
        while any(reading.untried for reading in open_readings):
            for at, reading in enumerate(open_readings):
                if reading.untried:
                    self._ask_for(reading, reading.untried.pop(0))
                if reading.ranked:
                    if _is_beyond_doubt(reading.ranked[0]):
                        return reading
                    found, open_readings = reading, open_readings[: at + 1]
                    break
        return found

    def _ask_for(self, reading: Reading, spelling: Spelling) -> None:
        hits, qualifiers = self._ask(spelling), reading.query.qualifiers
        reading.add(hits)
        if not reading.ranked and qualifiers and len(hits) >= geocoder.MAX_HITS:
            # A common name. Ours may lie beyond the hits that one reply holds.
            area = next((each for each in qualifiers if each.areas), qualifiers[0]).for_geocoder
            reading.add(self._ask(spelling._replace(text=f"{spelling.text}, {area}")))

    def _ask(self, spelling: Spelling) -> list[Hit]:
        is_new = spelling not in self.replies
        if is_new and not self.failure and len(self.replies) < MAX_GEOCODER_CALLS:
            try:
                self.replies[spelling] = self._in_english(geocoder.search(*spelling), spelling)
            except UpstreamError as error:
                self.failure = error
        return self.replies.get(spelling, [])

    def _in_english(self, hits: list[Hit], spelling: Spelling) -> list[Hit]:
        """Answers, and the places that all callers share, do not follow the search's language."""
        places = [hit.place for hit in hits]
        if spelling.language != ENGLISH:
            self.translated |= {place.id for place in places}
            places = gazetteer.in_english(places)
        return [
            hit._replace(place=gazetteer.with_country(place))
            for hit, place in zip(hits, places, strict=True)
        ]

    def _last_resort(self, text: str, readings: Sequence[Reading]) -> Reading | None:
        if readings and readings[0].query.qualifiers:
            # What looked like a qualifier can be part of the name: "Frankfurt (Oder)".
            whole = Reading(Query(text, []), self.language)
            whole.add([hit for reading in readings for hit in reading.hits.values()])
            if whole.ranked:
                return whole
        for reading in readings:
            query = reading.query
            found = bearers.in_part(query, list(reading.hits.values()))
            if airports.could_be_named(query.name):
                found = airports.merged(airports.with_words(query), found)
            if found := fitting_the_postcode(query, found):
                reading.ranked = ranking.ranked(found)
                return reading
        return None

    def _chosen(self, reading: Reading) -> Findings:
        best = reading.ranked[0]
        cities = slips.likelier(reading.query, best)
        if cities or slips.is_too_slight(reading.query, best):
            return _suggesting([*cities[: MAX_SUGGESTIONS - 1], best.place])
        findings = choice.findings(reading)
        if best.place.id in self.translated and best.place.id not in {c.id for c in reading.cities}:
            with suppress(UpstreamError):  # The translated name will do.
                if place := geocoder.get(int(best.place.id.removeprefix("geonames:"))):
                    first = Match(
                        place=gazetteer.with_country(place),
                        likelihood=findings.matches[0].likelihood,
                    )
                    return findings.model_copy(update={"matches": (first, *findings.matches[1:])})
        return findings

    def _landmark(self, text: str, readings: Sequence[Reading]) -> Findings | None:
        if readings and photon.is_on():
            try:
                found = photon.search(text, self.language)
                return landmarks.findings([reading.query for reading in readings], found)
            except UpstreamError as error:
                self.failure = error
        return None

    def _near_misses(self, readings: Sequence[Reading]) -> Findings:
        typos, others = [], []
        for reading in readings:
            query = reading.query
            typos += query.admitted(gazetteer.cities_spelt_like(key_of(query.name)))
            typos[:0] = query.admitted(slips.begun_by(query.name))
            as_typed = [hit.place for hit in self.replies.get(Spelling(query.name), [])]
            others += [each.place for each in reading.bearers] or query.admitted(as_typed)
        return _suggesting([*typos, *sorted(others, key=lambda place: -place.population)])


def _is_beyond_doubt(best: Candidate) -> bool:
    if best.naming in ("code", "postcode") or best.has_postcode:
        return True
    return best.size >= (ranking.HAMLET if best.naming == "own" else ranking.CITY) and (
        best.naming not in ("stem", "part") or best.size >= ranking.MAJOR_CITY
    )


def _suggesting(places: Sequence[Location]) -> Findings:
    distinct = {place.id: place for place in places}
    return Findings(suggestions=tuple(distinct.values())[:MAX_SUGGESTIONS])
