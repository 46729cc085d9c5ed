"""The client for football-data.org: fetches, parses and caches its teams and matches.

The free plan allows ten calls a minute.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel

from tools.sports.names import Team
from weathermcp.family import Call, secret_setting, url_setting
from weathermcp.family.datasets import CachedDataset, DataKey, Fetched, Source, Wanted
from weathermcp.family.simulation import is_demo
from weathermcp.family.upstream import (
    LIVE,
    WORK_SECONDS,
    Outage,
    Priority,
    Quota,
    Rejected,
    Reply,
    Request,
    Service,
    Throttled,
    call_service,
    declare,
    ensure_success,
)

Json = dict[str, Any]
Winner = Literal["home", "away", "draw"]
DecidedBy = Literal["extra_time", "penalties"]

T = TypeVar("T")
DAY = 86_400
CREDIT = "Football data provided by the Football-Data.org API"
# One call for this much on either side of today answers nearly every question about a team.
AROUND_TODAY = timedelta(days=150)
MATCHES_USABLE = timedelta(days=3)
TEAMS_SECONDS = 4  # The timeout for a list of teams, which leaves a caller time for the matches.
MAX_NAME = 80
STATUSES = {
    **dict.fromkeys(["SCHEDULED", "TIMED"], "scheduled"),
    **dict.fromkeys(["IN_PLAY", "LIVE", "PAUSED", "EXTRA_TIME", "PENALTY_SHOOTOUT"], "in_play"),
}
DECIDED = ("finished", "awarded")
WINNERS: dict[str, Winner] = {"HOME_TEAM": "home", "AWAY_TEAM": "away", "DRAW": "draw"}
DURATIONS: dict[str, DecidedBy] = {"EXTRA_TIME": "extra_time", "PENALTY_SHOOTOUT": "penalties"}


URL = url_setting("FOOTBALL_DATA_URL", "https://api.football-data.org/v4")
API_KEY = secret_setting("FOOTBALL_DATA_API_KEY")


class Fixture(BaseModel):
    starts: AwareDatetime
    is_timed: bool  # If this is false, `starts` is only a rough date.
    status: str
    competition: str
    competition_code: str
    home: str | None
    away: str | None
    home_goals: int | None
    away_goals: int | None
    winner: Winner | None
    decided_by: DecidedBy | None


class TeamList(BaseModel):
    teams: list[Team]


class FixtureList(BaseModel):
    fixtures: list[Fixture]


def missing_setting() -> str | None:
    return None if API_KEY.value or is_demo() else API_KEY.name


SERVICE = declare(
    Service(
        name="football_data",
        title="football-data.org",
        serves=("soccer matches",),
        url_setting=URL.name,
        simulator="tools.sports.simulator.respond",
        probe=lambda: _get("/competitions/PL/teams", {}, _parse_teams, LIVE, if_refused=Outage),
        # A demo would otherwise spend its first minutes loading the teams.
        quota=lambda: Quota(
            "football_data", "football-data.org", {"minute": 0 if is_demo() else 10, "day": 0}
        ),
        is_configured=lambda: missing_setting() is None,
    )
)


def _get(
    path: str,
    params: dict[str, str],
    parse: Callable[[Json], T],
    priority: Priority,
    *,
    seconds: float = WORK_SECONDS,
    if_refused: type[Outage | Rejected] = Rejected,
) -> T:
    def read(reply: Reply) -> T:
        if reply.status == 429:
            reset = reply.headers.get("x-requestcounter-reset", "")
            raise Throttled("it is limiting our rate", wait=int(reset) if reset.isdecimal() else 60)
        if reply.status == 400:
            raise Outage(f"it refused the request; the operator should check {API_KEY.name}")
        if reply.status == 403:
            raise if_refused("the operator's plan does not cover that")
        if reply.status == 404:
            raise if_refused(f"it has no such data; the operator should check {URL.name}")
        ensure_success(reply)
        return parse(reply.json())

    request = Request(path, params, {"X-Auth-Token": "simulated" if is_demo() else API_KEY.value})
    return call_service(SERVICE, request, read, priority=priority, seconds=seconds)


def _parse_teams(sent: Json) -> TeamList:
    return TeamList(teams=[_parse_team(team) for team in sent["teams"] if team["name"]])


def _parse_fixtures(sent: Json) -> FixtureList:
    competition = sent.get("competition", {})
    fixtures = [_parse_fixture(match, competition) for match in sent["matches"]]
    return FixtureList(fixtures=sorted(fixtures, key=lambda fixture: fixture.starts))


def _fetch_teams(wanted: Wanted[DataKey, TeamList]) -> TeamList:
    try:
        path = f"/competitions/{wanted.subject}/teams"
        return _get(path, {}, _parse_teams, wanted.priority, seconds=TEAMS_SECONDS)
    except Rejected:
        if wanted.earlier and wanted.earlier.teams:
            raise  # One refusal must not cost us a good list.
        # The empty list is cached, so that it is not asked for again every minute.
        return TeamList(teams=[])


def _fetch_matches(wanted: Wanted[DataKey, FixtureList]) -> FixtureList:
    owner, *dates = wanted.subject.split()
    today = datetime.now(UTC).date()
    first, end = dates or (today - AROUND_TODAY, today + AROUND_TODAY)
    params = {"dateFrom": str(first), "dateTo": str(end)}
    return _get(f"/{owner}/matches", params, _parse_fixtures, wanted.priority)


TEAMS = CachedDataset(
    "soccer teams",
    "The list of teams",
    TeamList,
    [Source("football-data.org", CREDIT, _fetch_teams)],
    fresh_seconds=DAY,
    usable_seconds=90 * DAY,
)
MATCHES = CachedDataset(
    "soccer matches",
    "The list of matches",
    FixtureList,
    [Source("football-data.org", CREDIT, _fetch_matches)],
    fresh_seconds=120,
    usable_seconds=MATCHES_USABLE.total_seconds(),
)


def matches_of(owner: str, days: tuple[date, date] | None, call: Call) -> Fetched[FixtureList]:
    """The matches of an `owner` such as teams/57, for at least those days in any time zone."""
    if days:
        # football-data.org's days are in UTC, and it leaves the last one out.
        first, end = days[0] - timedelta(days=1), days[1] + timedelta(days=2)
        today, reach = datetime.now(UTC).date(), AROUND_TODAY - MATCHES_USABLE
        if first < today - reach or today + reach < end:
            return MATCHES.get(f"{owner} {first} {end}", call)
    return MATCHES.get(owner, call)


def _parse_team(sent: Json) -> Team:
    return Team(
        id=sent["id"],
        name=_one_line(sent["name"]),
        short_name=_one_line(sent.get("shortName")),
        code=_one_line(sent.get("tla")),
    )


def _parse_fixture(sent: Json, competition: Json) -> Fixture:
    """Parse a match. `competition` is that of the whole list, for a match that names none."""
    competition, score = sent.get("competition") or competition, sent["score"]
    status = STATUSES.get(sent["status"], _one_line(sent["status"]).lower())
    goals = _goals(score) if status in (*DECIDED, "in_play", "suspended") else None
    return Fixture(
        starts=sent["utcDate"],
        is_timed=sent["status"] not in ("SCHEDULED", "POSTPONED", "CANCELLED"),
        status=status,
        competition=_one_line(competition["name"]),
        competition_code=_one_line(competition.get("code")),
        home=_one_line((sent["homeTeam"] or {}).get("name")) or None,
        away=_one_line((sent["awayTeam"] or {}).get("name")) or None,
        home_goals=goals[0] if goals else None,
        away_goals=goals[1] if goals else None,
        winner=_winner(score) if status in DECIDED else None,
        decided_by=DURATIONS.get(score.get("duration")) if status in DECIDED else None,
    )


def _goals(score: Json) -> tuple[int, int] | None:
    """The goals without a shoot-out's. `fullTime` includes those, and `penalties` can be wrong."""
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


def _one_line(text: str | None) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text or "").split())[:MAX_NAME]
