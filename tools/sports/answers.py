"""Which matches an answer has, and its words."""

import datetime
from typing import Self

from pydantic import BaseModel, Field

from tools.sports.parser import DECIDED, DecidedBy, Fixture, Winner
from weathermcp.family.datasets import SourcedAnswer

UNDECIDED = "a team to be decided"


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
        # A rough date is sent as a UTC time, which another zone would move to the wrong day.
        kickoff = fixture.starts.astimezone(zone) if fixture.is_timed else None
        day = (kickoff or fixture.starts).date()
        return cls(date=day, kickoff=kickoff, **fixture.model_dump(include=set(cls.model_fields)))

    def has_begun(self, now: datetime.datetime) -> bool:
        """Or should have: with delayed scores, its status may not say so yet."""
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


def around_now(matches: list[SoccerMatch], now: datetime.datetime, count: int) -> list[SoccerMatch]:
    """That many which have begun, and that many to come, with any that were called off between."""
    begun = [match for match in matches if match.has_begun(now)][-count:]
    coming = [match for match in matches if _is_to_come(match, now)][:count]
    days = [now.date(), *(match.date for match in begun + coming)]
    called_off = [
        match for match in matches if _is_off(match) and min(days) <= match.date <= max(days)
    ]
    return [match for match in matches if match in begun + coming + called_off]


def headlines(matches: list[SoccerMatch], now: datetime.datetime) -> list[str]:
    """For one team: how its last match went, and when the next is."""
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
