"""Finds a team among the competitions' lists, which a job loads at one call for each."""

from typing import NamedTuple

from tools.sports import names
from tools.sports.football_data import TEAMS, TEAMS_SECONDS, TeamList
from tools.sports.names import COMPETITIONS, COVERED, Competition, Team
from weathermcp.family import ToolError, Unavailable
from weathermcp.family.datasets import Fetched
from weathermcp.family.upstream import Busy, UpstreamError, seconds_left

MAX_NAMED = 12
EMPTY_LIST_SECONDS = 300  # A list that was refused is asked for again after this long.

Lists = dict[Competition, list[Team]]


class FoundTeam(NamedTuple):
    team: Team
    notes: list[str]


def load_due() -> None:
    """Refresh as many lists as half of the minute's quota allows, the missing ones first."""
    codes = [competition.code for competition in COMPETITIONS]
    for code in sorted(codes, key=lambda code: TEAMS.kept(code) is not None):
        try:
            _refresh(code)
        except Busy:
            return
        except UpstreamError:
            continue  # The failure already shows in the health checks.


def find(text: str) -> FoundTeam:
    lists, problem = _known_lists(text)
    teams = _teams_in(lists)
    missing = [each.name for each in COMPETITIONS if each not in lists]
    if not teams:
        raise Unavailable(
            f"The teams are unavailable right now, as {problem or 'the source gave none'}. "
            "Try again in a few minutes."
        )
    best, others, is_exact = names.candidates(text, teams)
    if len(best) > 1:
        raise ToolError(f"Several teams fit that name: {_listed(best)}. Give one of these names.")
    if best:
        notes = [f"Also of that name: {_listed(others)}."] if others else []
        if not is_exact:
            notes.append("No covered team has exactly that name, so this is the nearest.")
        if missing and not is_exact:
            notes.append("Not all teams are loaded yet, so check that this is the one meant.")
        return FoundTeam(best[0], notes)
    similar = names.nearest(text, teams)
    hint = f" Did you mean {_listed(similar, ' or ')}?" if similar else ""
    if missing:
        raise Unavailable(
            f"The team is not among those loaded so far.{hint} The teams of {', '.join(missing)} "
            f"could not be loaded yet, as {problem or 'there was no time'}. "
            f"Try again in a minute, or give competition instead. Covered: {COVERED}."
        )
    empty = ", ".join(each.name for each in COMPETITIONS if not lists[each])
    raise ToolError(
        f"That team is unknown, or not covered.{hint} "
        f"Covered are the men's teams in this season of: {COVERED}."
        + (f" But the source gave no teams at all for: {empty}." if empty else "")
    )


def _known_lists(text: str) -> tuple[Lists, str]:
    """The lists that are loaded, and the reason why any are missing.

    Just after the first start, or with no worker, the call loads lists until one has the team.
    """
    kept = {each: TEAMS.kept(each.code) for each in COMPETITIONS}
    lists = {each: found.data.teams for each, found in kept.items() if found}
    problem = ""
    for competition in (each for each in COMPETITIONS if not _is_usable(kept[each])):
        is_found = names.candidates(text, _teams_in(lists)).is_exact
        if is_found or seconds_left() <= 2 * TEAMS_SECONDS:
            break
        try:
            lists[competition] = _refresh(competition.code)
        except UpstreamError as error:
            problem = problem or str(error)
    return lists, problem


def _teams_in(lists: Lists) -> list[Team]:
    """A team that plays in several competitions counts once."""
    return list({team.id: team for teams in lists.values() for team in teams}.values())


def _is_usable(kept: Fetched[TeamList] | None) -> bool:
    return bool(kept and kept.data.teams and not kept.source.stale)


def _refresh(code: str) -> list[Team]:
    kept = TEAMS.kept(code)
    is_empty = kept and not kept.data.teams
    return TEAMS.refresh(code, older_than=EMPTY_LIST_SECONDS if is_empty else None).data.teams


def _listed(teams: list[Team], separator: str = ", ") -> str:
    more = f" and {len(teams) - MAX_NAMED} more" if len(teams) > MAX_NAMED else ""
    return separator.join(sorted(team.name for team in teams)[:MAX_NAMED]) + more
