"""Decides which of Photon's hits fit the text. Photon itself nearly always finds something."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from tools.weather.domain.names import words_of
from tools.weather.places.query import Query
from tools.weather.places.ranking import SAME_WEATHER_KM
from tools.weather.places.results import Match, Remark, SearchResult
from tools.weather.sources.photon.client import Landmark

LEAST_SHARED = 3 / 4  # The share of the name's words that a hit's address must have.
LONGEST_ABBREVIATION = 4


def choose(queries: Sequence[Query], landmarks: Sequence[Landmark]) -> SearchResult | None:
    """The hits that fit, or None. They keep Photon's order, because it gives no score."""
    fitting = [each for each in landmarks if any(_fits(query, each) for query in queries)]
    if not fitting:
        return None
    best = fitting[0]
    elsewhere = {
        each.place.id: each.place
        for each in fitting
        if each.place.km_from(best.place) >= SAME_WEATHER_KM
    }
    return SearchResult(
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
        and is_shared[-1]  # The last word is often the town or country, so it must match.
        # A word must be in the landmark's own name or street, and not only in its town's name.
        and not set(asked).isdisjoint(words_of(landmark.title))
        and all(
            set(words_of(each.text)) <= set(address)
            if not each.areas and not each.cities and not each.counties
            else each.admits(landmark.place) or each.admits_loosely(landmark.place)
            for each in query.qualifiers
        )
    )


def _is_among(word: str, words: list[str], *, may_be_short: bool) -> bool:
    """Whether the word is one of these, or an abbreviation of one: Rd, Ave, NW."""
    if word in words or (word == "saint" and "street" in words):  # "St" was read as Saint.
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
