"""The get_soccer_matches tool: its arguments, which matches it picks, and how it words them."""

import datetime
import re
from functools import cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, Field

from tools.sports import football_data, names, teams
from tools.sports.football_data import DECIDED, DecidedBy, Fixture, Winner
from tools.sports.names import COVERED
from weathermcp.family import Arguments, Call, ToolError, day_of, scope, tool
from weathermcp.family.datasets import SourcedAnswer

SPORTS = scope(
    "sports",
    "Soccer results and fixtures",
    instructions="get_soccer_matches: results and fixtures.",
)
DEFAULT_SPAN = datetime.timedelta(days=30)
MAX_SPAN = datetime.timedelta(days=365)
MAX_MATCHES = 100
YEARS = range(1900, 2100)
UNDECIDED = "a team to be decided"


class MatchArguments(Arguments):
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


class SoccerMatch(BaseModel):
    date: datetime.date = Field(description="Only rough while there is no kickoff.")
    kickoff: datetime.datetime | None = None
    status: str = Field(
        description="scheduled, in_play, finished, awarded, postponed, suspended or cancelled."
    )
    competition: str
    home: str | None = None
    away: str | None = None
    home_goals: int | None = Field(None, description="Without a shoot-out.")
    away_goals: int | None = None
    winner: Winner | None = Field(None, description="After a shoot-out, who won that.")
    decided_by: DecidedBy | None = None

    @classmethod
    def of(cls, fixture: Fixture, zone: datetime.tzinfo) -> Self:
        # An unfixed kickoff is sent as a time in UTC, which converting could move to the wrong day.
        kickoff = fixture.starts.astimezone(zone) if fixture.is_timed else None
        day = (kickoff or fixture.starts).date()
        return cls(date=day, kickoff=kickoff, **fixture.model_dump(include=set(cls.model_fields)))

    def has_begun(self, now: datetime.datetime) -> bool:
        """Whether it has begun or is due to have, since a delayed status may not say so yet."""
        if self.status == "scheduled":
            return self.kickoff <= now if self.kickoff else self.date < now.date()
        return self.status in (*DECIDED, "in_play", "suspended")

    def in_words(self, now: datetime.datetime) -> str:
        home, away = self.home or UNDECIDED, self.away or UNDECIDED
        score = "v" if self.home_goals is None else f"{self.home_goals}-{self.away_goals}"
        when = f"{self.date:%a} {self.date}" + (f" {self.kickoff:%H:%M}" if self.kickoff else "")
        state = self._state(now)
        return f"{home} {score} {away}, {when}, {self.competition}" + (
            f" ({state})" if state else ""
        )

    def _state(self, now: datetime.datetime) -> str:
        if self.status == "scheduled":
            if self.has_begun(now):
                return "it was due to start, but there is no score yet"
            return "" if self.kickoff else "the date is rough, and the kickoff is not fixed"
        if self.status == "in_play":
            return "in play, so this is not the result"
        result = {"home": f"{self.home} won", "away": f"{self.away} won", "draw": "a draw"}
        how = {"extra_time": "after extra time", "penalties": "on penalties"}
        said = " ".join(
            filter(None, [result.get(self.winner or ""), how.get(self.decided_by or "")])
        )
        return ", ".join(filter(None, ["" if self.status == "finished" else self.status, said]))


class SoccerMatches(SourcedAnswer):
    team: str | None = Field(None, description="The team that the name was taken for.")
    timezone: str
    matches: list[SoccerMatch]

    def details(self) -> list[str]:
        now = datetime.datetime.now(datetime.UTC)
        return [f"- {match.in_words(now)}" for match in self.matches]


@tool(
    scope=SPORTS,
    title="Soccer matches",
    missing_setting=football_data.missing_setting,
    examples=[{"team": "Arsenal", "timezone": "Europe/London"}, {"competition": "Bundesliga"}],
)
def get_soccer_matches(arguments: MatchArguments, call: Call) -> SoccerMatches:
    """Results and fixtures of a men's soccer team or competition, from football-data.org.

    Give team or competition, and the user's timezone. Scores are delayed, and only the competitions
    listed are covered, so no domestic cups.
    """
    zone = _zone(arguments.timezone)
    now = datetime.datetime.now(zone)
    days = _days(arguments, now.date())
    competition = names.competition_named(arguments.competition) if arguments.competition else None
    if arguments.competition and not competition:
        raise ToolError(f"That competition is unknown, or not covered. Give one of: {COVERED}.")
    if arguments.team and names.competition_named(arguments.team):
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
    elif matches := _around_now(matches, now, 3 if team else 10):
        extent = "the latest results and the next matches"
    else:
        extent = f"no matches within {football_data.AROUND_TODAY.days} days of today"
    if len(matches) > MAX_MATCHES:
        notes.append(f"Only the first {MAX_MATCHES} are listed: ask for fewer days.")
    sentences = [
        f"{subject}: {extent}.",
        *notes,
        *(_headlines(matches, now) if team and not days else []),
        *(f"{match.in_words(now)}." for match in matches if days and len(matches) <= 3),
        f"Times are in {zone}. Scores are delayed, not live.",
        f"Only these are covered, so no domestic cup or friendly: {COVERED}.",
    ]
    return SoccerMatches(
        summary=" ".join(sentences),
        source=source,
        team=team.name if team else None,
        timezone=str(zone),
        matches=matches[:MAX_MATCHES],
    )


def _around_now(
    matches: list[SoccerMatch], now: datetime.datetime, count: int
) -> list[SoccerMatch]:
    """The last `count` matches that began, the next `count`, and any called off in between."""
    begun = [match for match in matches if match.has_begun(now)][-count:]
    coming = [match for match in matches if _is_to_come(match, now)][:count]
    days = [now.date(), *(match.date for match in begun + coming)]
    called_off = [
        match for match in matches if _is_off(match) and min(days) <= match.date <= max(days)
    ]
    return [match for match in matches if match in begun + coming + called_off]


def _headlines(matches: list[SoccerMatch], now: datetime.datetime) -> list[str]:
    """Sentences on one team's last match, its next, and any that were called off."""
    begun = [match for match in matches if match.has_begun(now)]
    coming = [match for match in matches if _is_to_come(match, now)]
    return [
        *(f"Latest: {match.in_words(now)}." for match in begun[-1:]),
        *(f"Next: {match.in_words(now)}." for match in coming[:1]),
        *(f"Not played: {match.in_words(now)}." for match in matches if _is_off(match)),
    ]


def _is_off(match: SoccerMatch) -> bool:
    return match.status in ("postponed", "cancelled")


def _is_to_come(match: SoccerMatch, now: datetime.datetime) -> bool:
    return match.status == "scheduled" and not match.has_begun(now)


def _count(matches: list[SoccerMatch]) -> str:
    return {0: "no matches", 1: "1 match"}.get(len(matches), f"{len(matches)} matches")


def _days(
    arguments: MatchArguments, today: datetime.date
) -> tuple[datetime.date, datetime.date] | None:
    start, end = _day("start", arguments.start, today), _day("end", arguments.end, today)
    if start is None:
        return (end - DEFAULT_SPAN, end) if end else None
    end = end or start + DEFAULT_SPAN
    if end < start:
        raise ToolError("end is before start.")
    if end - start > MAX_SPAN:
        raise ToolError("start and end can be a year apart at most.")
    return start, end


def _day(name: str, text: str | None, today: datetime.date) -> datetime.date | None:
    try:
        day = day_of(text, today) if text else None
    except ValueError as error:
        raise ToolError(f"Invalid {name}. {error}") from None
    if day and day.year not in YEARS:
        raise ToolError(f"Invalid {name}: its year should be from {YEARS[0]} to {YEARS[-1]}.")
    return day


def _zone(text: str) -> datetime.tzinfo:
    name = "_".join(text.lower().split())
    if name in _zone_names():
        return ZoneInfo(_zone_names()[name])
    if offset := re.fullmatch(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", name):
        size = datetime.timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return datetime.timezone(size if offset[1] == "+" else -size)
    raise ToolError("Unknown timezone. Give an IANA name, such as Europe/London, or UTC+02:00.")


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime"}}
