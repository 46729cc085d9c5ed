"""The competitions of football-data.org's free plan."""

from typing import NamedTuple

from tools.sports.names import words_of


class Competition(NamedTuple):
    code: str
    name: str
    other_names: tuple[str, ...]


# The most asked about come first, since their teams are loaded in this order.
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


def named(text: str) -> Competition | None:
    asked = words_of(text)
    for each in COMPETITIONS:
        if asked in map(words_of, (each.code, each.name, *each.other_names)):
            return each
    return None
