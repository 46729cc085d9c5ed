"""The result of a place search. Lookups store it as JSON, so its fields keep their names."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from tools.weather.domain.location import Location
from tools.weather.places.ranking import Contender

MAX_MATCHES = 25
MAX_ALTERNATIVES = 3
PLAUSIBLE_SHARE = 0.02  # An answer names a rival that has this share of the best's likelihood.


class Remark(NamedTuple):
    """Something that the caller should be told about the choice. `answers` has the words."""

    code: Literal[
        "seat_of_country",  # `name` is the country, and the place is its capital.
        "seat_of_region",  # `name` is the region, and the place is its largest city.
        "seat_of_county",
        "centre_of_region",
        "centre_of_island",
        "partial_match",
        "other_name",
        "lookalike",  # `name` is a far larger city that is one typo away.
        "postcode_unused",
        "matched",  # `name` is the landmark or address that Photon found.
        "close_call",  # `name` is the id of the rival, which is among the matches.
        "also_a_country",  # `name` is the country, if the caller wrote another of its names.
        "also_a_region",  # `name` is the country or state that it is in.
        # The rest depend on the caller, so they are never stored.
        "displaced_area",  # `name` is the area that would have won.
        "by_country",  # `name` is the preference's Source, for this and the next.
        "by_home",
        "by_language",
        "by_list",
    ]
    name: str = ""


class NamedArea(NamedTuple):
    """A country, region or county that the caller named, and that one of its towns stands for."""

    name: str
    code: str = ""  # ISO's, such as "NO" or "US-CA", where it has one.


class Match(BaseModel):
    model_config = ConfigDict(frozen=True)

    place: Location
    likelihood: float = 1
    is_own_name: bool = True  # False if only an alias or a part of its name matched.


class SearchResult(BaseModel):
    """The matches, likeliest first. With no match, `suggestions` has what may have been meant."""

    model_config = ConfigDict(frozen=True)

    matches: tuple[Match, ...] = ()
    suggestions: tuple[Location, ...] = ()
    remarks: tuple[Remark, ...] = ()
    area: NamedArea | None = None
    geocoder_failed: bool = False  # Also true if Photon failed.
    failure_ends_at: float | None = None  # Known only for some failures, such as a spent quota.
    has_photon: bool = False  # Whether Photon was switched on at the time of the search.
    contenders: tuple[Contender, ...] = ()  # The best match first. Empty if no other could win.
    is_translated: bool = False  # Whether the place of a contender's outcome has no English name.

    def rivals(self, least_share: float) -> list[Match]:
        """The other matches that have that share of the best one's likelihood."""
        best, *others = self.matches
        return [
            match
            for match in others
            if match.likelihood >= least_share * best.likelihood
            and (match.is_own_name or match.likelihood >= best.likelihood / 4)
        ]

    def shortlist(self) -> "SearchResult":
        """A copy with only the matches that an answer names: the best and its plausible rivals."""
        if not self.matches:
            return self
        close = [each for each in self.matches if ("close_call", each.place.id) in self.remarks]
        others = [each for each in self.rivals(PLAUSIBLE_SHARE) if each not in close]
        kept = [*close, *others][:MAX_ALTERNATIVES]
        named = (self.matches[0], *(each for each in self.matches if each in kept))
        return self.model_copy(update={"matches": tuple(Match(place=each.place) for each in named)})


def exactly(place: Location) -> SearchResult:
    return SearchResult(matches=(Match(place=place),))
