"""The commands `preferences` and `places`."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.harness.client import Client
from tools.weather.models import NamedPlace

pytestmark = pytest.mark.usefixtures("upstreams")


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def listed(*flags):
    items = json.loads(run("places", "list", "--json", *flags)[0])
    return [(item["name"], item["owner"]) for item in items]


def test_a_keys_preferences_are_set_shown_and_removed(mcp):
    flags = ["--home", "-33.87,151.21", "--units", "imperial", "--country", "Australia"]
    _, notes = run("preferences", "set", "--key", "tester", *flags, "--wind-unit", "knots")
    run("preferences", "set", "--key", "tester", "--units", "", "--detail", "Full")

    assert notes == "That is in Australia (Australia/Sydney).\n"
    assert run("preferences", "show", "--key", "tester")[0].splitlines() == [
        "home       -33.87,151.21",
        "units      (not set)",
        "wind_unit  kn",
        "country    AU",
        "language   (not set)",
        "detail     full",
    ]
    assert mcp.answer("get_weather")["place"]["timezone"] == "Australia/Sydney"
    assert set(json.loads(run("preferences", "show", "--stdio", "--json")[0]).values()) == {None}


def test_places_are_added_listed_and_removed_for_each_owner(http, make_key, alice):
    crew = Client(http, make_key("crew", team="Field"))
    run("places", "add", "Depot", "Leeds")
    out, err = run(
        "places", "add", "Depot", "-33.87,151.21", "--team", "field", "--elevation-m", -5
    )
    run("places", "add", "Cabin", "Zermatt", "--person", "alice", "--group", "Huts")
    run("places", "add", "Desk", "York", "--stdio")
    run("places", "add", "Van", "Bath", "--key", "crew")

    assert out == "Saved Depot for team Field: -33.87,151.21, at -5 m.\n"
    assert "check its spelling" not in err
    assert crew.answer("get_weather", city="depot")["place"]["latitude"] == -33.87
    assert listed("--person", "alice") == [("Cabin", "person")]
    assert "Cabin  person alice  Huts   Zermatt, Valais, Switzerland" in run("places", "list")[0]
    with pytest.raises(CommandError, match=r"for everyone\. There is one for key crew\."):
        run("places", "remove", "van")
    assert (
        run("places", "remove", "DEPOT", "--team", "Field")[0] == "Removed Depot for team Field.\n"
    )
    assert listed() == [
        ("Depot", "everyone"),
        ("Van", "key"),
        ("Cabin", "person"),
        ("Desk", "stdio"),
    ]


def test_a_team_without_members_may_be_a_typo(make_key):
    make_key(team="Travel\x9b2J")

    _, err = run("places", "add", "Depot", "Leeds", "--team", "Travle")

    assert "team Travle, so check its spelling. The teams are: Travel 2J." in err


def test_an_import_shows_its_matches_and_saves_all_rows_or_none(tmp_path):
    file = tmp_path / "sites.csv"
    file.write_text("name,place\nDepot,Portland\nYard,Xqzzyville\nShed,\n")
    with pytest.raises(CommandError, match=r"Nothing was saved\.\nRow 3, place: .*\nRow 4, place"):
        run("places", "import", file)
    file.write_text("name,place\nDepot\x1b[2J,Portland\nYard,Leeds\n")
    assert run("places", "import", file, "--dry-run")[0].endswith("save 2 places for everyone.\n")
    assert listed() == []

    _, first, _, last = run("places", "import", file)[0].splitlines()

    assert first.startswith("2    Depot [2J         Portland, Oregon, United States")
    assert "Portland, Maine" in first
    assert last == "Saved 2 places for everyone."
    assert listed() == [("Depot [2J", "everyone"), ("Yard", "everyone")]


def test_a_mistake_is_one_line_and_changes_nothing(make_key):
    make_key("old")
    run("keys", "revoke", "old")
    mistakes = {
        ("preferences", "set", "--stdio"): "Say what to change",
        ("preferences", "set", "--stdio", "--units", "kelvin"): "units: Give metric or imperial.",
        ("preferences", "set", "--key", "old", "--units", "metric"): "The key old is revoked",
        ("preferences", "show"): "one of the arguments --key --person --stdio is required",
        ("places", "add", "A", "Leeds", "--key", ""): "No key has that name.",
        ("places", "add", "A", "Leeds", "--team", ""): "team: Give one line of text",
        ("places", "add", "A", "Leeds", "--person", "bob"): "person: Nobody has that username.",
        ("places", "add", "A", "Leeds", "--stdio", "--team", "T"): "not allowed with",
        ("places", "add", "home", "Leeds"): "name: The home is a preference",
        ("places", "add", "A", "151.21,-33.87"): "place: Write the latitude (-90 to 90) first",
        ("places", "import", "missing.csv"): "Cannot read missing.csv: No such file",
    }
    for arguments, message in mistakes.items():
        with pytest.raises(CommandError) as raised:
            run(*arguments)
        (line,) = str(raised.value).splitlines()
        assert message in line
    assert not NamedPlace.objects.exists()
