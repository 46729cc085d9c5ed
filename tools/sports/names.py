"""Finds a team by the name that people use for it."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from anyascii import anyascii
from pydantic import BaseModel, ConfigDict
from rapidfuzz import fuzz, process

from tools.sports import countries

# Model-written. Each word on the right is in the team's name, or in its short name.
SPELLINGS = {
    **{"utd": "united", "man": "manchester", "munich": "munchen", "cologne": "koln"},
    **{"st": "saint", "nuremberg": "nurnberg", "seville": "sevilla", "lisboa": "lisbon"},
    **{"spurs": "tottenham", "wolves": "wolverhampton", "barca": "barcelona", "juve": "juventus"},
    **{"gladbach": "monchengladbach", "atleti": "atletico madrid", "bvb": "dortmund"},
    **{"psg": "paris saint germain"},
}
NICKNAMES = {
    **{"man u": "manchester united", "villa": "aston villa", "palace": "crystal palace"},
    **dict.fromkeys(["forest", "nottm forest"], "nottingham forest"),
    **dict.fromkeys(["bilbao", "athletic bilbao"], "athletic club"),
    **{"atletico": "atletico madrid", "inter milan": "inter", "as rome": "roma"},
    **{"sporting": "sporting cp", "sporting lisbon": "sporting cp", "paris sg": "psg"},
    **{"psv eindhoven": "psv", "az alkmaar": "az", "nec nijmegen": "nec", "ajax amsterdam": "ajax"},
    **{"hamburg": "hamburger", "red bull leipzig": "leipzig", "rennes": "stade rennais"},
    **{
        "atletico mineiro": "mineiro",
        "athletico paranaense": "paranaense",
        "sport recife": "recife",
    },
    **{"copenhagen": "kobenhavn", "slavia prague": "slavia praha", "olympiacos": "olympiakos"},
}
# A caller may add these to any name.
IDLE_WORDS = {"fc", "the", "and", "football", "national", "team"}
# These tell Barcelona SC from FC Barcelona, but a name is complete without them.
KINDS_OF_CLUB = {"ac", "afc", "as", "ca", "cf", "club", "de", "rc", "sc", "ssc", "sv", "vfb", "vfl"}
KINDS_OF_CLUB |= {"fsv", "rb", "rcd", "sl", "tsg"}
# Many teams have these, also outside the competitions that are covered.
COMMON_WORDS = {"athletic", "atletico", "borussia", "city", "deportivo", "olympique", "racing"}
COMMON_WORDS |= {"real", "sparta", "sport", "sporting", "stade", "union", "united", "lisbon"}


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


def words_of(name: str) -> frozenset[str]:
    return frozenset(_in_order(name))


def candidates(text: str, teams: Collection[Team]) -> Candidates:
    asked = words_of(text)
    core = asked - KINDS_OF_CLUB
    fitting = [team for team in teams if core and asked <= _all_words(team)]
    if exact := [team for team in fitting if core in _complete_names(team)]:
        return Candidates(exact, [team for team in fitting if team not in exact], is_exact=True)
    if country := countries.code_of(text):
        if national := [team for team in teams if countries.code_of(team.name) == country]:
            return Candidates(national, [], is_exact=True)
        # "Guinea" is not Guinea-Bissau.
        fitting = [team for team in fitting if not countries.code_of(team.name)]
    # "Leeds" is Leeds United, but "Rangers" is not Queens Park Rangers.
    if len(fitting) == 1 and not asked & _first_words(fitting[0]):
        fitting = []
    coded = [team for team in teams if team.code == text.strip().upper()]
    return Candidates(fitting or coded, [], is_exact=False)


def nearest(text: str, teams: Collection[Team]) -> list[Team]:
    """For a name with too few words, too many, or a slip in it."""
    if not (core := words_of(text) - KINDS_OF_CLUB):
        return []
    if overlapping := [
        team
        for team in teams
        if core <= _all_words(team) or any(name and name <= core for name in _complete_names(team))
    ]:
        return overlapping
    names = {team: anyascii(team.short_name or team.name).lower() for team in teams}
    found = process.extract(
        anyascii(text).lower(), names, scorer=fuzz.ratio, score_cutoff=75, limit=3
    )
    return [team for _, _, team in found]


@lru_cache(4096)
def _in_order(name: str) -> tuple[str, ...]:
    typed = re.findall("[a-z0-9]+", re.sub("[.']", "", anyascii(name).lower()))
    plain = " ".join(word for word in typed if word not in IDLE_WORDS)
    plain = " ".join(SPELLINGS.get(word, word) for word in NICKNAMES.get(plain, plain).split())
    return tuple(re.sub("(?<=[aou])e", "", plain).split())  # München is also written Muenchen.


def _first_words(team: Team) -> set[str]:
    """The first telling word of its name, and of its short name."""
    untelling = KINDS_OF_CLUB | words_of(" ".join(COMMON_WORDS))
    names = map(_in_order, (team.name, team.short_name))
    telling = (
        [word for word in name if word.isalpha() and word not in untelling] for name in names
    )
    return {words[0] for words in telling if words}


def _all_words(team: Team) -> frozenset[str]:
    return words_of(team.name) | words_of(team.short_name)


def _complete_names(team: Team) -> list[frozenset[str]]:
    return [words_of(name) - KINDS_OF_CLUB for name in (team.name, team.short_name)]
