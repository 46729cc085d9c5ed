"""Works out which team, country or competition a name means, as people write it.

Countries' names, in any language, are in countries/, whose NOTICE gives their sources.
"""

import lzma
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cachetools.func
from anyascii import anyascii
from pydantic import BaseModel, ConfigDict
from rapidfuzz import fuzz, process

# These two tables are model-written. They map what callers write to words that are in the team's
# name or short name.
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
# Callers may add these words to any name, so they are ignored.
STOP_WORDS = {"fc", "the", "and", "football", "national", "team"}
# These tell Barcelona SC from FC Barcelona, but a name is complete without them.
KINDS_OF_CLUB = {"ac", "afc", "as", "ca", "cf", "club", "de", "rc", "sc", "ssc", "sv", "vfb", "vfl"}
KINDS_OF_CLUB |= {"fsv", "rb", "rcd", "sl", "tsg"}
# Many teams have these words, including teams that are not covered, so they identify none.
COMMON_WORDS = {"athletic", "atletico", "borussia", "city", "deportivo", "olympique", "racing"}
COMMON_WORDS |= {"real", "sparta", "sport", "sporting", "stade", "union", "united", "lisbon"}


# Each line has a country's code and then the `country_key` of each of its names, with a bar after
# each.
COUNTRIES_FILE = Path(__file__).parent / "countries/names.txt.xz"
COUNTRY_STOP_WORDS = {"the", "of", "and", "football", "national", "team"}
END_OF_LATIN = "\u0370"


class Competition(NamedTuple):
    code: str
    name: str
    other_names: tuple[str, ...]


# These are the competitions of football-data.org's free plan. Their teams are loaded in this order,
# so the most popular come first.
COMPETITIONS = [
    Competition("PL", "Premier League", ("English Premier League", "EPL", "Prem")),
    Competition("BL1", "Bundesliga", ("German Bundesliga", "1. Bundesliga")),
    Competition("PD", "La Liga", ("LaLiga", "Primera Division", "Spanish La Liga")),
    Competition("SA", "Serie A", ("Italian Serie A",)),
    Competition("FL1", "Ligue 1", ("French Ligue 1",)),
    Competition("CL", "Champions League", ("UEFA Champions League", "UCL")),
    Competition("ELC", "Championship", ("EFL Championship", "English Championship")),
    Competition("DED", "Eredivisie", ("Dutch Eredivisie",)),
    Competition("PPL", "Primeira Liga", ("Liga Portugal",)),
    Competition("BSA", "Brasileirão", ("Campeonato Brasileiro Série A", "Brazilian Série A")),
    Competition("WC", "World Cup", ("FIFA World Cup",)),
    Competition("EC", "European Championship", ("Euro", "Euros", "UEFA Euro")),
]
COVERED = ", ".join(competition.name for competition in COMPETITIONS)


class Team(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: int
    name: str
    short_name: str
    code: str


class Candidates(NamedTuple):
    best: list[Team]
    others: list[Team]  # Teams whose names have all the words that were asked for, and more.
    is_exact: bool


def words_of(name: str) -> frozenset[str]:
    return frozenset(_normalized_words(name))


def candidates(text: str, teams: Collection[Team]) -> Candidates:
    """The teams that a name can mean: by its words, as a country, or as a three-letter code."""
    asked = words_of(text)
    core = asked - KINDS_OF_CLUB
    fitting = [team for team in teams if core and asked <= _all_words(team)]
    if exact := [team for team in fitting if core in _complete_names(team)]:
        return Candidates(exact, [team for team in fitting if team not in exact], is_exact=True)
    if country := country_code(text):
        if national := [team for team in teams if country_code(team.name) == country]:
            return Candidates(national, [], is_exact=True)
        # "Guinea" is not Guinea-Bissau.
        fitting = [team for team in fitting if not country_code(team.name)]
    # "Leeds" is Leeds United, but "Rangers" is not Queens Park Rangers.
    if len(fitting) == 1 and not asked & _first_words(fitting[0]):
        fitting = []
    coded = [team for team in teams if team.code == text.strip().upper()]
    return Candidates(fitting or coded, [], is_exact=False)


def nearest(text: str, teams: Collection[Team]) -> list[Team]:
    """Teams to suggest for a name that has too few words, too many, or a typo."""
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


def competition_named(text: str) -> Competition | None:
    asked = words_of(text)
    for each in COMPETITIONS:
        if asked in map(words_of, (each.code, each.name, *each.other_names)):
            return each
    return None


@cachetools.func.lru_cache(4096)
def country_code(name: str) -> str | None:
    """The code of the country that a name means, such as TR for Türkiye or gbsct for Scotland."""
    names = _country_names()
    if (found := names.find(f"|{country_key(name)}|".encode())) < 0:
        return None
    line = names.rfind(b"\n", 0, found) + 1
    return names[line : names.index(b"|", line)].decode()


def country_key(name: str) -> str:
    """Normalize a name's case, accents and word order, so Korea Republic is Republic of Korea."""
    letters = (
        # Only Latin is transliterated, since the consonants of another script could spell a club's
        # initials.
        anyascii(each) if each < END_OF_LATIN else each
        for each in unicodedata.normalize("NFKD", re.sub("[.'\u2019]", "", name))
    )
    plain = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in "".join(letters))
    words = (word for word in plain.casefold().split() if word not in COUNTRY_STOP_WORDS)
    return re.sub("(?<=[aou])e", "", " ".join(sorted(words)))  # Ö is also written Oe.


@cachetools.func.lru_cache(None)
def _country_names() -> bytes:
    """The names as one string of bytes, which takes a tenth of a dictionary's memory.

    With cachetools, unlike functools, threads that arrive together wait for one reading.
    """
    return lzma.decompress(COUNTRIES_FILE.read_bytes())


@lru_cache(4096)
def _normalized_words(name: str) -> tuple[str, ...]:
    typed = re.findall("[a-z0-9]+", re.sub("[.']", "", anyascii(name).lower()))
    plain = " ".join(word for word in typed if word not in STOP_WORDS)
    plain = " ".join(SPELLINGS.get(word, word) for word in NICKNAMES.get(plain, plain).split())
    return tuple(re.sub("(?<=[aou])e", "", plain).split())  # München is also written Muenchen.


def _first_words(team: Team) -> set[str]:
    """The first distinctive word of a team's name, and that of its short name."""
    generic = KINDS_OF_CLUB | words_of(" ".join(COMMON_WORDS))
    names = map(_normalized_words, (team.name, team.short_name))
    distinctive = (
        [word for word in name if word.isalpha() and word not in generic] for name in names
    )
    return {words[0] for words in distinctive if words}


def _all_words(team: Team) -> frozenset[str]:
    return words_of(team.name) | words_of(team.short_name)


def _complete_names(team: Team) -> list[frozenset[str]]:
    return [words_of(name) - KINDS_OF_CLUB for name in (team.name, team.short_name)]
