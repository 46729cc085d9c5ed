"""Asks football-data.org, inside its ten calls a minute, and keeps what it says."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import TypeVar

from pydantic import BaseModel

from tools.sports import parser
from tools.sports.names import Team
from weathermcp.family import Call, secret_setting, url_setting
from weathermcp.family.datasets import CachedDataset, DataKey, Fetched, Source, Wanted
from weathermcp.family.simulation import is_demo
from weathermcp.family.upstream import (
    LIVE,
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

T = TypeVar("T")

DAY = 86_400
CREDIT = "Football data provided by the Football-Data.org API"
# One call for this much on either side of today answers nearly every question about a team.
AROUND_TODAY = timedelta(days=150)
MATCHES_USABLE = timedelta(days=3)
TEAMS_SECONDS = 4  # So that a caller who has to load a list has time left for the matches.

URL = url_setting("FOOTBALL_DATA_URL", "https://api.football-data.org/v4")
API_KEY = secret_setting("FOOTBALL_DATA_API_KEY")


class TeamList(BaseModel):
    teams: list[Team]


class FixtureList(BaseModel):
    fixtures: list[parser.Fixture]


def missing_setting() -> str | None:
    return None if API_KEY.value or is_demo() else API_KEY.name


SERVICE = declare(
    Service(
        name="football_data",
        title="football-data.org",
        serves=("soccer matches",),
        url_setting=URL.name,
        simulator="tools.sports.simulator.respond",
        probe=lambda: _ask("/competitions/PL/teams", {}, _teams_in, LIVE, if_refused=Outage),
        # A demo would otherwise spend its first minutes loading the teams.
        quota=lambda: Quota(
            "football_data", "football-data.org", {"minute": 0 if is_demo() else 10, "day": 0}
        ),
        is_configured=lambda: missing_setting() is None,
    )
)


def _ask(
    path: str,
    params: dict[str, str],
    parse: Callable[[parser.Json], T],
    priority: Priority,
    *,
    seconds: float = 12,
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


def _teams_in(sent: parser.Json) -> TeamList:
    return TeamList(teams=[parser.team(team) for team in sent["teams"] if team["name"]])


def _fixtures_in(sent: parser.Json) -> FixtureList:
    competition = sent.get("competition", {})
    fixtures = [parser.fixture(match, competition) for match in sent["matches"]]
    return FixtureList(fixtures=sorted(fixtures, key=lambda fixture: fixture.starts))


def _fetch_teams(wanted: Wanted[DataKey, TeamList]) -> TeamList:
    try:
        path = f"/competitions/{wanted.subject}/teams"
        return _ask(path, {}, _teams_in, wanted.priority, seconds=TEAMS_SECONDS)
    except Rejected:
        if wanted.earlier and wanted.earlier.teams:
            raise  # One refusal must not cost us a good list.
        return TeamList(teams=[])  # Kept for a while, so that it is not asked for every minute.


def _fetch_matches(wanted: Wanted[DataKey, FixtureList]) -> FixtureList:
    owner, *dates = wanted.subject.split()
    today = datetime.now(UTC).date()
    first, end = dates or (today - AROUND_TODAY, today + AROUND_TODAY)
    params = {"dateFrom": str(first), "dateTo": str(end)}
    return _ask(f"/{owner}/matches", params, _fixtures_in, wanted.priority)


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
    """`owner` is as in teams/57. The list has at least those days, in any time zone."""
    if days:
        # Its days are UTC's, and it leaves the last one out.
        first, end = days[0] - timedelta(days=1), days[1] + timedelta(days=2)
        today, reach = datetime.now(UTC).date(), AROUND_TODAY - MATCHES_USABLE
        if first < today - reach or today + reach < end:
            return MATCHES.get(f"{owner} {first} {end}", call)
    return MATCHES.get(owner, call)
