"""Judges Photon's hits. It matches loosely, and nearly always finds something."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from tools.weather.domain.names import words_of
from tools.weather.places.findings import Findings, Match, Remark
from tools.weather.places.qualifiers import Query
from tools.weather.places.ranking import SAME_WEATHER_KM
from tools.weather.sources.photon.parser import Landmark

LEAST_SHARED = 3 / 4
LONGEST_ABBREVIATION = 4


def findings(queries: Sequence[Query], landmarks: Sequence[Landmark]) -> Findings | None:
    """In Photon's order, since it gives no score."""
    fitting = [each for each in landmarks if any(_fits(query, each) for query in queries)]
    if not fitting:
        return None
    best = fitting[0]
    elsewhere = {
        each.place.id: each.place
        for each in fitting
        if each.place.km_from(best.place) >= SAME_WEATHER_KM
    }
    return Findings(
        matches=tuple(Match(place=place) for place in (best.place, *elsewhere.values())),
        remarks=(
            Remark("matched", best.address),
            *[Remark("close_call", id) for id in elsewhere][:1],
        ),
    )


def _fits(query: Query, landmark: Landmark) -> bool:
    asked, address = words_of(query.name), words_of(f"{landmark.address} {landmark.areas}")
    is_shared = [_is_among(word, address, may_be_short=at > 0) for at, word in enumerate(asked)]
    return (
        sum(is_shared) >= LEAST_SHARED * len(asked)
        and is_shared[-1]  # The last word may well be its town or country.
        # Lying in a town of that name is not enough.
        and not set(asked).isdisjoint(words_of(landmark.title))
        and all(
            set(words_of(each.text)) <= set(address)
            if not each.areas and not each.cities and not each.counties
            else each.admits(landmark.place) or each.admits_loosely(landmark.place)
            for each in query.qualifiers
        )
    )


def _is_among(word: str, words: list[str], *, may_be_short: bool) -> bool:
    """As it is, or as an abbreviation: Rd, Ave, NW."""
    if word in words or (word == "saint" and "street" in words):  # St is read as Saint.
        return True
    return (
        may_be_short
        and word.isalpha()
        and len(word) <= LONGEST_ABBREVIATION
        and any(
            each[0] == word[0]
            and len(each) > len(word) + 1 > LCSseq.similarity(word, each) == len(word)
            for each in words
        )
    )
