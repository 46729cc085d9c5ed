"""What a name turned out to mean. These forms are saved in lookups."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from tools.weather.domain.location import Location

MAX_ALTERNATIVES = 3
PLAUSIBLE_SHARE = 0.02  # Of the best match's likelihood.


class Remark(NamedTuple):
    """Something that the caller should be told about the choice. `answers` has the words."""

    code: Literal[
        "seat_of_country",  # `name` is the country, and the place is its capital.
        "seat_of_region",  # `name` is the region, and the place is its largest city.
        "centre_of_region",
        "also_a_country",
        "also_a_region",  # `name` is the country that the region is in.
        "worded",  # `name` is a sentence, from a lookup that version 1.0 made.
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
    is_own_name: bool = True


class Findings(BaseModel):
    """The matches, likeliest first; or with none, what the caller may have meant."""

    model_config = ConfigDict(frozen=True)

    matches: tuple[Match, ...] = ()
    suggestions: tuple[Location, ...] = ()
    remarks: tuple[Remark, ...] = ()
    geocoder_failed: bool = False

    def rivals(self, least_share: float) -> list[Match]:
        """The other matches that have that share of the best one's likelihood."""
        best, *others = self.matches
        return [
            match
            for match in others
            if match.likelihood >= least_share * best.likelihood
            and (match.is_own_name or match.likelihood >= best.likelihood / 4)
        ]

    def shortlist(self) -> "Findings":
        """With only the matches that an answer names: the best, and its plausible rivals."""
        if not self.matches:
            return self
        named = (self.matches[0], *self.rivals(PLAUSIBLE_SHARE)[:MAX_ALTERNATIVES])
        return self.model_copy(update={"matches": tuple(Match(place=each.place) for each in named)})


def exactly(place: Location) -> Findings:
    return Findings(matches=(Match(place=place),))
