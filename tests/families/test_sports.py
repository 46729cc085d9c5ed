"""The teams here are invented, in the shape of football-data.org's replies."""

import pytest

from tools.sports.tasks import load_teams
from weathermcp.simulation import Response
from weathermcp.storage import memory

SECRET = "made-up-football-key"
NAMES = {
    "PL": [("Ashford Rovers FC", "Ashford", "ASH"), ("Kirrow United FC", "Kirrow Utd", "KIR")],
    "BL1": [("FC Grünwald München", "Grünwald", "FCG"), ("Kirrow City FC", "Kirrow City", "KIR")],
    "EC": [("Veldoria", "Veldoria", "VEL"), ("Sporting de Veldoria", "Sporting", "SDV")],
}
TEAMS = {
    code: [
        {"id": len(name), "name": name, "shortName": short, "tla": tla}
        for name, short, tla in teams
    ]
    for code, teams in NAMES.items()
}
ASHFORD, KIRROW = TEAMS["PL"]


def match(when, status="FINISHED", goals=(None, None), winner=None, **score):
    return {
        "utcDate": f"{when}:00Z",
        "status": status,
        "competition": {"name": "Premier League", "code": "PL"},
        "homeTeam": ASHFORD,
        "awayTeam": KIRROW,
        "score": {"winner": winner, "duration": "REGULAR", "fullTime": pair(*goals)} | score,
    }


def pair(home, away):
    return {"home": home, "away": away}


@pytest.fixture
def api(upstreams, settings, clock):
    settings.FOOTBALL_DATA_API_KEY = SECRET
    clock("2026-12-28T12:00:01Z")
    api = upstreams["football_data"]
    api.matches = []

    def respond(call):
        assert call.headers["X-Auth-Token"] == SECRET
        if call.path.endswith("/teams"):
            return Response({"teams": TEAMS.get(call.path.split("/")[2], [])})
        first, end = call.query["dateFrom"], call.query["dateTo"]
        return Response({"matches": [m for m in api.matches if first <= m["utcDate"][:10] < end]})

    api.handler = respond
    return api


@pytest.fixture
def loaded(api, clock):
    for minute in ("11:57", "11:58", "11:59"):
        clock(f"2026-12-28T{minute}:01Z")
        load_teams()
    clock("2026-12-28T12:00:01Z")
    api.calls.clear()


@pytest.fixture
def mcp(client_with):
    return client_with("sports")


def ask(mcp, **arguments):
    return mcp.answer("get_soccer_matches", **arguments)


@pytest.mark.once
def test_it_is_off_until_the_operator_sets_the_key(mcp, upstreams):
    assert mcp.tool_names() == []
    assert "FOOTBALL_DATA_API_KEY" in mcp.refusal("get_soccer_matches", team="Ashford")
    load_teams()
    assert not upstreams["football_data"].calls


def test_the_teams_are_loaded_with_half_the_budget_and_then_kept(api, clock):
    counts = []
    for minute in range(4):
        clock(f"2026-12-28T12:0{minute}:01Z")
        memory.clear_all()
        load_teams()
        counts.append(len(api.calls))
    assert counts == [5, 10, 12, 12]


def test_lists_that_were_refused_are_an_outage_and_are_soon_asked_for_again(mcp, api, clock):
    api.script = [Response({}, 404)] * 5
    assert "unavailable right now" in mcp.refusal("get_soccer_matches", team="Ashford")
    clock("2026-12-28T12:06:01Z")
    assert ask(mcp, team="Ashford")["team"] == "Ashford Rovers FC"


@pytest.mark.once
def test_a_national_team_is_found_by_its_own_name_for_itself(mcp, api, monkeypatch):
    monkeypatch.setitem(TEAMS, "PL", [{"id": 1, "name": "Ivory Coast"}])
    answer = ask(mcp, team="Côte d'Ivoire")
    assert answer["team"] == "Ivory Coast"
    assert "nearest" not in answer["summary"]


def test_one_call_gives_the_last_result_and_the_next_match(mcp, api, loaded):
    api.matches = [
        *(match(f"2026-12-{day:02}T15:00", goals=(0, 0), winner="DRAW") for day in (5, 12, 19)),
        match("2026-12-26T15:00", goals=(2, 1), winner="HOME_TEAM"),
        match("2027-01-02T17:30", "TIMED"),
    ]
    answer = ask(mcp, team="Ashford", timezone="europe/berlin")
    assert [each["date"] for each in answer["matches"]] == [
        *("2026-12-12", "2026-12-19", "2026-12-26", "2027-01-02")
    ]
    assert answer["matches"][2] == {
        **{"date": "2026-12-26", "kickoff": "2026-12-26T16:00:00+01:00", "status": "finished"},
        **{
            "competition": "Premier League",
            "home": "Ashford Rovers FC",
            "away": "Kirrow United FC",
        },
        **{"home_goals": 2, "away_goals": 1, "winner": "home"},
    }
    for words in (
        "Latest: Ashford Rovers FC 2-1 Kirrow United FC, Sat 2026-12-26 16:00",
        "Ashford Rovers FC won",
        "Next: Ashford Rovers FC v Kirrow United FC, Sat 2027-01-02 18:30",
        *("delayed", "Eredivisie"),
    ):
        assert words in answer["summary"]
    text = mcp.text("get_soccer_matches", team="Ashford")
    assert "Football data provided by the Football-Data.org API" in text
    assert len(ask(mcp, team="Ashford", start="2026-12-05", end="2026-12-12")["matches"]) == 2
    assert len(api.calls) == 1


@pytest.mark.once
def test_a_shoot_out_is_told_apart_from_the_goals(mcp, api):
    score = {"duration": "PENALTY_SHOOTOUT", "regularTime": pair(1, 1), "extraTime": pair(1, 1)}
    api.matches = [match("2026-12-26T15:00", goals=(5, 6), winner="AWAY_TEAM", **score)]
    (found,) = ask(mcp, competition="premier league")["matches"]
    assert (found["home_goals"], found["away_goals"], found["winner"]) == (2, 2, "away")
    assert found["decided_by"] == "penalties"


@pytest.mark.once
@pytest.mark.parametrize(
    ("latest", "words"),
    [
        (match("2026-12-28T11:00", "PAUSED", (1, 0), "HOME_TEAM"), "not the result"),
        (match("2026-12-28T09:00", "TIMED"), "no score yet"),
        (match("2026-12-28T09:00", "POSTPONED"), "Not played"),
    ],
)
def test_a_match_with_no_result_is_told_and_has_no_winner(mcp, api, latest, words):
    api.matches = [match("2026-12-19T15:00", goals=(0, 1), winner="AWAY_TEAM"), latest]
    answer = ask(mcp, team="Ashford")
    assert words in answer["summary"]
    assert "Next:" not in answer["summary"]
    assert "winner" not in answer["matches"][1]


@pytest.mark.once
def test_a_rough_date_has_no_kickoff_and_stays_on_its_day(mcp, api):
    undecided = {"awayTeam": dict.fromkeys(("id", "name", "shortName", "tla"))}
    api.matches = [match("2027-03-06T00:00", "SCHEDULED") | undecided]
    (found,) = ask(mcp, team="Ashford", timezone="America/Los_Angeles")["matches"]
    assert found == {
        **{"date": "2027-03-06", "status": "scheduled", "competition": "Premier League"},
        "home": "Ashford Rovers FC",
    }


@pytest.mark.once
@pytest.mark.parametrize("year", [2026, 2024])
@pytest.mark.parametrize(
    ("zone", "hours"),
    [("UTC", ["01", "20"]), ("Asia/Tokyo", ["05", "10"]), ("UTC-5", ["15", "20"])],
)
def test_both_days_are_included_in_the_callers_zone(mcp, api, year, zone, hours):
    starts = ("19T20", "20T01", "20T20", "21T01")
    api.matches = [match(f"{year}-12-{start}:00", goals=(1, 1), winner="DRAW") for start in starts]
    day = f"{year}-12-20"
    answer = ask(mcp, competition="PL", start=day, end=day, timezone=zone)
    assert [each["kickoff"][11:13] for each in answer["matches"]] == hours


@pytest.mark.once
def test_a_team_is_found_as_people_write_it(mcp, loaded):
    meant = dict.fromkeys([" ASHFORD ", "Ashford F.C.", "ash"], "Ashford Rovers FC")
    meant |= dict.fromkeys(["Gruenwald", "Grunwald Munich"], "FC Grünwald München")
    meant |= {"Kirrow Utd": "Kirrow United FC"}
    assert {typed: ask(mcp, team=typed)["team"] for typed in meant} == meant


@pytest.mark.once
def test_another_team_with_the_name_is_mentioned(mcp, loaded):
    answer = ask(mcp, team="Veldoria")
    assert answer["team"] == "Veldoria"
    assert "Also of that name: Sporting de Veldoria." in answer["summary"]


@pytest.mark.once
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"team": "Kirrow"}, "Kirrow City FC, Kirrow United FC"),
        ({"team": "KIR"}, "Several teams"),
        ({"team": "Ashfort"}, "Did you mean Ashford Rovers FC?"),
        ({"team": "Ashford Women"}, "unknown, or not covered"),
        ({"team": "Ashford SC"}, "unknown, or not covered"),
        ({"team": "FC"}, "Premier League, Bundesliga"),
        ({"competition": "FA Cup"}, "Premier League, Bundesliga"),
        ({}, "Give a team"),
        ({"team": "Premier League"}, "Give it as competition"),
        ({"team": "Ashford", "timezone": "../etc"}, "Unknown timezone"),
        ({"team": "Ashford", "start": "tomorrow", "end": "today"}, "before start"),
        ({"team": "Ashford", "start": "2020-01-01", "end": "today"}, "a year apart"),
        ({"team": "Ashford", "end": "0001-01-01"}, "Invalid end"),
    ],
)
def test_what_is_not_known_is_refused_with_what_is(mcp, api, loaded, arguments, words):
    assert words in mcp.refusal("get_soccer_matches", **arguments)
    assert not api.calls


def test_with_no_worker_a_call_loads_only_the_lists_that_it_needs(mcp, api):
    assert ask(mcp, team="Grünwald")["team"] == "FC Grünwald München"
    assert [call.path for call in api.calls][:-1] == [
        "/competitions/PL/teams",
        "/competitions/BL1/teams",
    ]
    text = mcp.refusal("get_soccer_matches", team="Veldoria")
    assert "not among those loaded so far" in text
    assert "unknown" not in text


def test_the_eleventh_call_of_a_minute_is_not_sent(mcp, api):
    for year in range(2010, 2020):
        ask(mcp, competition="PL", start=f"{year}-01-01")
    text = mcp.refusal("get_soccer_matches", competition="PL")
    assert "budget" in text
    assert "Try again in" in text
    assert len(api.calls) == 10


@pytest.mark.once
@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Response({"message": SECRET}, 400), "FOOTBALL_DATA_API_KEY"),
        (Response({"message": SECRET}, 403), "plan does not cover"),
        (Response({"message": SECRET}, 429, {"X-RequestCounter-Reset": "42"}), "Try again in 4"),
    ],
)
def test_a_refusal_is_explained_and_not_retried(mcp, api, reply, words):
    api.script = [reply]
    text = mcp.refusal("get_soccer_matches", competition="PL")
    assert words in text
    assert SECRET not in text
    assert len(api.calls) == 1


def test_in_an_outage_the_kept_teams_and_matches_are_labelled_stale(mcp, api, loaded, clock):
    api.matches = [match("2026-12-26T15:00", goals=(2, 1), winner="HOME_TEAM")]
    ask(mcp, team="Ashford")
    clock("2026-12-30T13:00Z")
    api.fault = "error"
    answer = ask(mcp, team="Ashford")
    assert answer["summary"].startswith("Stale: this data is 2 days old")
    assert answer["matches"][0]["winner"] == "home"


def test_one_refusal_does_not_cost_a_good_list_of_teams(mcp, api, loaded, clock):
    clock("2026-12-29T13:00:01Z")
    api.script = [Response({}, 403)]
    load_teams()
    assert ask(mcp, team="Ashford")["team"] == "Ashford Rovers FC"
