"""Reads football-data.org's teams and matches."""

from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel

from tools.sports.names import Team

Json = dict[str, Any]
Winner = Literal["home", "away", "draw"]
DecidedBy = Literal["extra_time", "penalties"]

MAX_NAME = 80
STATUSES = {
    **dict.fromkeys(["SCHEDULED", "TIMED"], "scheduled"),
    **dict.fromkeys(["IN_PLAY", "LIVE", "PAUSED", "EXTRA_TIME", "PENALTY_SHOOTOUT"], "in_play"),
}
DECIDED = ("finished", "awarded")
WINNERS: dict[str, Winner] = {"HOME_TEAM": "home", "AWAY_TEAM": "away", "DRAW": "draw"}
DURATIONS: dict[str, DecidedBy] = {"EXTRA_TIME": "extra_time", "PENALTY_SHOOTOUT": "penalties"}


class Fixture(BaseModel):
    starts: AwareDatetime
    is_timed: bool  # Otherwise `starts` is only a rough date.
    status: str
    competition: str
    competition_code: str
    home: str | None
    away: str | None
    home_goals: int | None
    away_goals: int | None
    winner: Winner | None
    decided_by: DecidedBy | None


def team(sent: Json) -> Team:
    return Team(
        id=sent["id"],
        name=_line(sent["name"]),
        short_name=_line(sent.get("shortName")),
        code=_line(sent.get("tla")),
    )


def fixture(sent: Json, competition: Json) -> Fixture:
    """`competition` is that of the whole list, if it has one."""
    competition, score = sent.get("competition") or competition, sent["score"]
    status = STATUSES.get(sent["status"], _line(sent["status"]).lower())
    goals = _goals(score) if status in (*DECIDED, "in_play", "suspended") else None
    return Fixture(
        starts=sent["utcDate"],
        is_timed=sent["status"] not in ("SCHEDULED", "POSTPONED", "CANCELLED"),
        status=status,
        competition=_line(competition["name"]),
        competition_code=_line(competition.get("code")),
        home=_line((sent["homeTeam"] or {}).get("name")) or None,
        away=_line((sent["awayTeam"] or {}).get("name")) or None,
        home_goals=goals[0] if goals else None,
        away_goals=goals[1] if goals else None,
        winner=_winner(score) if status in DECIDED else None,
        decided_by=DURATIONS.get(score.get("duration")) if status in DECIDED else None,
    )


def _goals(score: Json) -> tuple[int, int] | None:
    """`fullTime` has a shoot-out's goals in it, and `penalties` can be wrong."""
    if score.get("duration") != "PENALTY_SHOOTOUT":
        return _pair(score, "fullTime")
    regular, extra = _pair(score, "regularTime"), _pair(score, "extraTime") or (0, 0)
    return regular and (regular[0] + extra[0], regular[1] + extra[1])


def _winner(score: Json) -> Winner | None:
    stated = WINNERS.get(score.get("winner") or "")
    if score.get("duration") != "PENALTY_SHOOTOUT":
        return stated
    # After a second leg that was not drawn, the higher `fullTime` need not have won the shoot-out.
    total, goals = _pair(score, "fullTime"), _goals(score)
    if total and goals and (lead := (total[0] - goals[0]) - (total[1] - goals[1])):
        return "home" if lead > 0 else "away"
    return None if stated == "draw" else stated


def _pair(score: Json, part: str) -> tuple[int, int] | None:
    home, away = ((score.get(part) or {}).get(side) for side in ("home", "away"))
    return None if home is None or away is None else (home, away)


def _line(text: str | None) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text or "").split())[:MAX_NAME]
