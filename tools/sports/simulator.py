"""Simulates football-data.org. A few real teams play made-up matches, one each a week."""

import zlib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from tools.sports.names import COMPETITIONS, Competition
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]

# Each team is its name, its short name and its code.
TEAMS_IN = {
    "PL": "Arsenal FC/Arsenal/ARS, Chelsea FC/Chelsea/CHE, Liverpool FC/Liverpool/LIV, "
    "Manchester City FC/Man City/MCI, Manchester United FC/Man United/MUN, "
    "Tottenham Hotspur FC/Tottenham/TOT",
    "BL1": "FC Bayern München/Bayern/FCB, Borussia Dortmund/Dortmund/BVB, "
    "Bayer 04 Leverkusen/Leverkusen/B04, Borussia Mönchengladbach/M'gladbach/BMG",
    "PD": "FC Barcelona/Barça/FCB, Real Madrid CF/Real Madrid/RMA, "
    "Club Atlético de Madrid/Atleti/ATL, RCD Espanyol de Barcelona/Espanyol/ESP",
    "SA": "FC Internazionale Milano/Inter/INT, AC Milan/Milan/MIL, Juventus FC/Juventus/JUV, "
    "SSC Napoli/Napoli/NAP",
    "FL1": "Paris Saint-Germain FC/PSG/PSG, Olympique de Marseille/Marseille/MAR",
    "CL": "Arsenal FC/Arsenal/ARS, FC Bayern München/Bayern/FCB, Real Madrid CF/Real Madrid/RMA, "
    "Paris Saint-Germain FC/PSG/PSG",
    "ELC": "Millwall FC/Millwall/MIL, Watford FC/Watford/WAT",
    "DED": "AFC Ajax/Ajax/AJA, PSV/PSV/PSV",
    "PPL": "Sport Lisboa e Benfica/SL Benfica/BEN, Sporting Clube de Portugal/Sporting CP/SPO",
    "BSA": "CR Flamengo/Flamengo/FLA, SE Palmeiras/Palmeiras/PAL",
    "WC": "Brazil/Brazil/BRA, Japan/Japan/JPN",
    "EC": "England/England/ENG, Spain/Spain/ESP",
}
WEDNESDAY, SATURDAY = 2, 5
FIXED_AHEAD = timedelta(days=28)


def respond(call: Incoming) -> Response:
    if not call.headers.get("X-Auth-Token"):
        return Response({"message": "The API token is not valid.", "errorCode": 400}, 400)
    match call.path.split("/")[1:]:
        case ["competitions", code, _] if code not in TEAMS_IN:
            return Response({"message": "This is outside your plan.", "errorCode": 403}, 403)
        case ["competitions", code, "teams"]:
            return Response({"teams": _teams(code)})
        case ["competitions", code, "matches"]:
            matches = [each for each in _matches(call.query) if each["competition"]["code"] == code]
            return Response({"matches": matches})
        case ["teams", team_id, "matches"]:
            sides = ("homeTeam", "awayTeam")
            matches = [
                each
                for each in _matches(call.query)
                if any(str(each[side]["id"]) == team_id for side in sides)
            ]
            return Response({"matches": matches})
    return Response({"message": "There is no such resource.", "errorCode": 404}, 404)


def _teams(code: str) -> list[Json]:
    return [
        {"id": _number(name), "name": name, "shortName": short_name, "tla": letters}
        for name, short_name, letters in (team.split("/") for team in TEAMS_IN[code].split(", "))
    ]


def _matches(query: dict[str, str]) -> Iterator[Json]:
    first, end = (date.fromisoformat(query[name]) for name in ("dateFrom", "dateTo"))
    for day in (first + timedelta(days=later) for later in range((end - first).days)):
        for competition in COMPETITIONS:
            if day.weekday() == (WEDNESDAY if competition.code == "CL" else SATURDAY):
                teams = sorted(_teams(competition.code), key=lambda team: _number(team["id"], day))
                for home, away in zip(teams[::2], teams[1::2], strict=True):
                    yield _match(competition, day, home, away)


def _match(competition: Competition, day: date, home: Json, away: Json) -> Json:
    kickoff, now = datetime.combine(day, time(15), UTC), datetime.now(UTC)
    goals = {"home": _number(day, home["name"]) % 4, "away": _number(away["name"], day) % 3}
    lead = goals["home"] - goals["away"]
    score: Json = {"winner": None, "duration": "REGULAR", "fullTime": dict.fromkeys(goals)}
    if kickoff > now + FIXED_AHEAD:
        status, kickoff = "SCHEDULED", kickoff.replace(hour=0)
    elif kickoff > now:
        status = "TIMED"
    elif kickoff > now - timedelta(hours=2):
        status, score["fullTime"] = "IN_PLAY", dict.fromkeys(goals, 0)
    else:
        status, score["fullTime"] = "FINISHED", goals
        score["winner"] = "DRAW" if not lead else "HOME_TEAM" if lead > 0 else "AWAY_TEAM"
    return {
        "utcDate": f"{kickoff:%Y-%m-%dT%H:%M:%S}Z",
        "status": status,
        "competition": {"name": competition.name, "code": competition.code},
        "homeTeam": home,
        "awayTeam": away,
        "score": score,
    }


def _number(*seeds: object) -> int:
    return zlib.crc32(repr(seeds).encode()) % 99_991
