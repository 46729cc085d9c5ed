import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field

from tools.sports import answers, competitions, football_data, teams
from tools.sports.answers import SoccerMatch, SoccerMatches
from tools.sports.competitions import COVERED
from weathermcp.family import Arguments, Call, ToolError, day_of, scope, tool

SPORTS = scope(
    "sports",
    "Soccer results and fixtures",
    instructions="get_soccer_matches gives a team's or a competition's latest results and next "
    "matches. Pass the user's timezone. Scores are delayed, and domestic cups are not covered.",
)

OPEN_ENDED = timedelta(days=30)
LONGEST = timedelta(days=365)
MOST_MATCHES = 100
YEARS = range(1900, 2100)


class MatchQuestion(Arguments):
    team: str | None = Field(None, max_length=100, description="A club or country, as in Arsenal.")
    competition: str | None = Field(None, max_length=100, description=f"One of: {COVERED}.")
    start: str | None = Field(
        None,
        max_length=40,
        description="The first day, as YYYY-MM-DD. Default: the latest and next matches.",
    )
    end: str | None = Field(
        None, max_length=40, description="The last day. Default: 30 days after start."
    )
    timezone: str = Field(
        "UTC",
        max_length=60,
        description="For days and kickoffs, as in Europe/London. Default: UTC.",
    )


@tool(
    scope=SPORTS,
    title="Soccer matches",
    missing_setting=football_data.missing_setting,
    examples=[{"team": "Arsenal", "timezone": "Europe/London"}, {"competition": "Bundesliga"}],
)
def get_soccer_matches(arguments: MatchQuestion, call: Call) -> SoccerMatches:
    """Results and fixtures of a men's soccer team or competition, from football-data.org.

    Give team or competition. Scores are delayed, and only the competitions listed are covered.
    """
    zone = _zone(arguments.timezone)
    now = datetime.now(zone)
    days = _days(arguments, now.date())
    competition = competitions.named(arguments.competition) if arguments.competition else None
    if arguments.competition and not competition:
        raise ToolError(f"That competition is unknown, or not covered. Give one of: {COVERED}.")
    if arguments.team and competitions.named(arguments.team):
        raise ToolError("That is a competition. Give it as competition, and leave team out.")
    team, notes = teams.find(arguments.team) if arguments.team else (None, [])
    if team:
        owner = f"teams/{team.id}"
        subject = f"{team.name} ({competition.name})" if competition else team.name
    elif competition:
        owner, subject = f"competitions/{competition.code}", competition.name
    else:
        raise ToolError(f"Give a team, or one of these as competition: {COVERED}.")

    listed, source = football_data.matches_of(owner, days, call)
    matches = [
        SoccerMatch.of(fixture, zone)
        for fixture in listed.fixtures
        if not (team and competition) or fixture.competition_code == competition.code
    ]
    if days:
        matches = [match for match in matches if days[0] <= match.date <= days[1]]
        extent = f"{_count(matches)} from {days[0]} to {days[1]}"
    elif matches := answers.around_now(matches, now, 3 if team else 10):
        extent = "the latest results and the next matches"
    else:
        extent = f"no matches within {football_data.AROUND_TODAY.days} days of today"
    if len(matches) > MOST_MATCHES:
        notes.append(f"Only the first {MOST_MATCHES} are listed: ask for fewer days.")
    sentences = [
        f"{subject}: {extent}.",
        *notes,
        *(answers.headlines(matches, now) if team and not days else []),
        *(f"{match.in_words(now)}." for match in matches if days and len(matches) <= 3),
        f"Times are in {zone}. Scores are delayed, not live.",
        f"Only these are covered, so no domestic cup or friendly: {COVERED}.",
    ]
    return SoccerMatches(
        summary=" ".join(sentences),
        source=source,
        team=team.name if team else None,
        timezone=str(zone),
        matches=matches[:MOST_MATCHES],
    )


def _count(matches: list[SoccerMatch]) -> str:
    return {0: "no matches", 1: "1 match"}.get(len(matches), f"{len(matches)} matches")


def _days(arguments: MatchQuestion, today: date) -> tuple[date, date] | None:
    start, end = _day("start", arguments.start, today), _day("end", arguments.end, today)
    if start is None:
        return (end - OPEN_ENDED, end) if end else None
    end = end or start + OPEN_ENDED
    if end < start:
        raise ToolError("end is before start.")
    if end - start > LONGEST:
        raise ToolError("start and end can be a year apart at most.")
    return start, end


def _day(name: str, text: str | None, today: date) -> date | None:
    try:
        day = day_of(text, today) if text else None
    except ValueError as error:
        raise ToolError(f"Invalid {name}. {error}") from None
    if day and day.year not in YEARS:
        raise ToolError(f"Invalid {name}: its year should be from {YEARS[0]} to {YEARS[-1]}.")
    return day


def _zone(text: str) -> tzinfo:
    name = "_".join(text.lower().split())
    if name in _zone_names():
        return ZoneInfo(_zone_names()[name])
    if offset := re.fullmatch(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(size if offset[1] == "+" else -size)
    raise ToolError("Unknown timezone. Give an IANA name, such as Europe/London, or UTC+02:00.")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
