"""How football-data.org's scores are read."""

import pytest

from tools.sports.football_data import _parse_fixture


def pair(home, away):
    return {"home": home, "away": away}


@pytest.mark.parametrize(
    ("full_time", "stated", "regular", "extra", "expected"),
    [
        ((5, 6), "AWAY_TEAM", (1, 1), (1, 1), (2, 2, "away")),
        ((4, 4), "DRAW", (1, 0), (0, 0), (1, 0, "away")),  # A second leg, and then 3-4.
        ((5, 4), "HOME_TEAM", (None, None), (None, None), (None, None, "home")),
    ],
)
def test_a_shoot_out_is_not_in_the_goals(full_time, stated, regular, extra, expected):
    score = {"winner": stated, "duration": "PENALTY_SHOOTOUT", "fullTime": pair(*full_time)}
    score |= {"regularTime": pair(*regular), "extraTime": pair(*extra), "penalties": pair(9, 9)}
    sent = {"utcDate": "2026-12-26T15:00:00Z", "status": "FINISHED", "score": score}
    found = _parse_fixture(sent | {"homeTeam": None, "awayTeam": None}, {"name": "Cup"})
    assert (found.home_goals, found.away_goals, found.winner) == expected
    assert found.decided_by == "penalties"
