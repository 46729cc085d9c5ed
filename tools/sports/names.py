"""Finds a team by the name that people use for it."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii
from pydantic import BaseModel, ConfigDict
from rapidfuzz import fuzz, process

# Model-written. Each word on the right is in the team's name, or in its short name.
SPELLINGS = {
    **{"utd": "united", "man": "manchester", "munich": "munchen", "cologne": "koln"},
    **{"st": "saint", "nuremberg": "nurnberg", "seville": "sevilla", "lisboa": "lisbon"},
    **{"spurs": "tottenham", "wolves": "wolverhampton", "barca": "barcelona", "juve": "juventus"},
    **{"gladbach": "monchengladbach", "atleti": "atletico madrid", "bvb": "dortmund"},
    **{"psg": "paris saint germain", "usa": "united states", "holland": "netherlands"},
}
NICKNAMES = {
    "inter milan": "internazionale",
    "sporting lisbon": "sporting portugal",
    "athletic bilbao": "athletic club",
    "man u": "manchester united",
}
# A caller may add these to any name.
IDLE_WORDS = {"fc", "the", "and", "football"}
# These tell Barcelona SC from FC Barcelona, but a name is complete without them.
KINDS_OF_CLUB = {"ac", "afc", "as", "ca", "cf", "club", "de", "rc", "sc", "ssc", "sv", "vfb", "vfl"}


class Team(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    name: str
    short_name: str
    code: str


class Candidates(NamedTuple):
    best: list[Team]
    others: list[Team]  # Those that have the words too, but more besides.
    is_exact: bool


@lru_cache(4096)
def words_of(name: str) -> frozenset[str]:
    plain = " ".join(re.findall("[a-z0-9]+", re.sub("[.']", "", anyascii(name).lower())))
    plain = NICKNAMES.get(plain.removesuffix(" fc"), plain)
    plain = " ".join(SPELLINGS.get(word, word) for word in plain.split())
    # München is also written Muenchen.
    return frozenset(re.sub("(?<=[aou])e", "", plain).split()) - IDLE_WORDS


def candidates(text: str, teams: Collection[Team]) -> Candidates:
    asked = words_of(text)
    core = asked - KINDS_OF_CLUB
    fitting = [team for team in teams if core and asked <= _all_words(team)]
    if exact := [team for team in fitting if core in _complete_names(team)]:
        return Candidates(exact, [team for team in fitting if team not in exact], is_exact=True)
    coded = [team for team in teams if team.code == text.strip().upper()]
    return Candidates(fitting or coded, [], is_exact=False)


def nearest(text: str, teams: Collection[Team]) -> list[Team]:
    """For a name with a slip in it."""
    names = {team: anyascii(team.short_name or team.name).lower() for team in teams}
    found = process.extract(
        anyascii(text).lower(), names, scorer=fuzz.ratio, score_cutoff=75, limit=3
    )
    return [team for _, _, team in found]


def _all_words(team: Team) -> frozenset[str]:
    return words_of(team.name) | words_of(team.short_name)


def _complete_names(team: Team) -> list[frozenset[str]]:
    return [words_of(name) - KINDS_OF_CLUB for name in (team.name, team.short_name)]
