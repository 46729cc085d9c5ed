"""A caller's home, units, country, language and detail, through the endpoint."""

import time

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext

from tests.harness import outages, prepared
from tests.harness.client import Client
from tests.harness.oauth import App
from tests.harness.processes import manage
from tests.harness.profiles import EVERYONE, SCOPES, HintingClient, name_place
from tests.harness.programs import wait_until
from tools.weather.profiles import saved
from weathermcp.keys.models import ApiKey, Owner

AUSTIN = {"city": "Austin", "region": "Texas", "country": "US", "timezone": "America/Chicago"}
TOOLS_WITH_UNITS = {
    "get_weather": {},
    "get_forecast": {},
    "compare_weather": {"cities": ["home", "Cork"]},
    "find_weather_window": {},
    "get_weather_history": {"start": "yesterday"},
    "get_climate": {},
    "get_marine": {},
    "get_observations": {},
}


@pytest.fixture
def me(http, make_key):
    return Client(http, make_key("me", scopes=SCOPES))


def town(answer):
    return answer["place"]["name"], answer["place"].get("country_code")


def units(client, **arguments):
    found = client.answer("get_weather", city="Oslo", **arguments)["units"]
    return found["temperature"], found["wind_speed"]


# The home


NO_PLACE = [
    {},
    *({"city": text} for text in ("home", "Home", "at home", "my home", "here", "none", "None")),
    *({"city": text} for text in ("current location", "my town", "where I am", "unknown", "ici")),
    {"city": "", "latitude": 0, "longitude": 0},
    {"city": " ", "latitude": "0", "longitude": 0.0},
    {"city": "null", "latitude": 0, "longitude": 0},
    {"city": None, "latitude": None, "longitude": None},
]


def test_a_call_with_no_place_is_for_the_home_and_says_so(me):
    for arguments in NO_PLACE:
        refusal = me.refusal("get_weather", **arguments)
        assert "city name is required" in refusal
        assert "Ask where the user is" in refusal
        assert "Did you mean" not in refusal
    me.answer("set_preferences", home="Leeds, UK")
    for arguments in NO_PLACE:
        answer = me.answer("get_weather", **arguments)
        assert (town(answer), answer["place"]["saved_as"]) == (("Leeds", "GB"), "home")
        assert answer["summary"].startswith("Home (Leeds, England, United Kingdom), ")


def test_a_place_that_is_given_is_never_the_home(me):
    me.answer("set_preferences", home="Leeds, UK")
    assert me.answer("get_weather", latitude=0, longitude=0)["place"]["id"] == "0,0"
    assert "both latitude and longitude" in me.refusal("get_weather", latitude=53.8)
    assert "Place not found" in me.refusal("get_weather", city="Qzxwv")
    for _ in range(3):  # The third would come from the cache of answers.
        me.answer("get_weather")
        assert "saved_as" not in me.answer("get_weather", city="Leeds, UK")["place"]


@pytest.mark.usefixtures("constant_weather")
def test_every_tool_takes_the_home_and_the_units(me):
    me.answer("set_preferences", home="Brighton, UK", units="imperial")
    for tool, arguments in TOOLS_WITH_UNITS.items():
        answer = me.answer(tool, **arguments)
        assert "Home (Brighton" in answer["summary"], tool
        assert answer["units"]["temperature"] == "°F", tool
        assert me.answer(tool, **arguments, units="metric")["units"]["temperature"] == "°C", tool
    for tool in ("get_sun_and_moon", "get_air_quality", "get_alerts"):
        summary = me.answer(tool)["summary"]
        assert "Home (Brighton" in summary, tool
        assert "units was not used" not in summary, tool
    assert me.answer("find_place", query="home")["places"][0]["name"] == "Brighton"
    read = me.rpc("resources/read", {"uri": "weather://current/home"}).json()
    assert "°F" in read["result"]["contents"][0]["text"]


def test_the_home_is_the_keys_then_the_clients_then_the_servers(me, settings):
    settings.DEFAULT_HOME = "Perth, Australia"
    chatgpt = HintingClient(me, AUSTIN)
    servers, hinted = me.answer("get_weather"), chatgpt.answer("get_weather")
    assert town(servers) == ("Perth", "AU")
    assert "this server's default place" in servers["summary"]
    assert town(hinted) == ("Austin", "US")
    assert "where the client says that the user is" in hinted["summary"]
    assert "saved_as" not in servers["place"] | hinted["place"]
    assert "client" not in chatgpt.answer("get_weather", city="Austin, TX")["summary"]

    me.answer("set_preferences", home="Leeds, UK")
    assert town(chatgpt.answer("get_weather")) == ("Leeds", "GB")


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        ({"city": "Perth", "country": "GB"}, "Perth, Scotland"),
        ({"city": "Perth", "region": "SCT", "country": "gb"}, "Perth, Scotland"),
        ({"city": "Portland", "latitude": "43.66", "longitude": "-70.26"}, "Portland, Maine"),
        ({"city": "Leeds", "latitude": 30.27, "longitude": -97.74}, "30.27,-97.74"),
        ({"city": "Qzxwv", "latitude": 30.27, "longitude": -97.74}, "30.27,-97.74"),
        ({"latitude": 30.27, "longitude": -97.74, "country": 5}, "30.27,-97.74"),
        ({"city": "Oslo", "latitude": 0, "longitude": 0}, "Oslo"),
    ],
)
def test_a_clients_location(mcp, location, expected):
    assert HintingClient(mcp, location).answer("get_weather")["summary"].startswith(expected)


@pytest.mark.parametrize("location", [{"city": "Qzxwv"}, {"city": "Tokyo", "country": "FR"}])
def test_a_location_that_is_not_found_does_not_become_the_servers(mcp, settings, location):
    settings.DEFAULT_HOME = "Leeds, UK"
    assert "Ask where the user is" in HintingClient(mcp, location).refusal("get_weather")


@pytest.mark.parametrize(
    "location", ["Oslo", [1], {"country": "NO"}, {"city": 7, "latitude": "nan", "longitude": True}]
)
def test_a_hint_that_names_no_place_is_ignored(mcp, location):
    client = HintingClient(mcp, location, locale={"not": "a tag"})
    assert "city name is required" in client.refusal("get_weather")
    assert town(client.answer("get_weather", city="Tokyo")) == ("Tokyo", "JP")


def test_a_default_home_that_is_not_found_is_named(mcp, settings):
    settings.DEFAULT_HOME = "Qzxwv"
    assert "DEFAULT_HOME" in mcp.refusal("get_weather")
    assert town(mcp.answer("get_weather", city="Oslo")) == ("Oslo", "NO")


def test_the_default_home_may_be_one_of_everyones_places(mcp, settings):
    settings.DEFAULT_HOME = "Head office"
    name_place(EVERYONE, "Head office", "Zermatt", elevation_m=2600)
    place = mcp.answer("get_weather")["place"]
    assert (place["name"], place["elevation_m"]) == ("Zermatt", 2600)


# Units and language


def test_units_are_the_calls_then_the_keys_then_the_servers(me, settings):
    assert units(me) == ("°C", "km/h")
    settings.DEFAULT_UNITS = "Fahrenheit"
    assert units(me) == ("°F", "mph")
    settings.DEFAULT_WIND_UNIT = "knots"
    assert units(me) == ("°F", "kn")
    me.answer("set_preferences", units="celsius", wind_unit="mph")
    assert units(me) == ("°C", "mph")
    assert units(me, wind_unit="m/s") == ("°C", "m/s")
    assert units(me, units="metric") == ("°C", "km/h")
    assert units(me, units="null", wind_unit="") == ("°C", "mph")


def test_a_language_or_a_country_never_changes_the_units(me):
    assert units(HintingClient(me, AUSTIN, "en-US"), language="en-US") == ("°C", "km/h")
    me.answer("set_preferences", language="en-US", country="US")
    assert units(me) == ("°C", "km/h")


def test_no_schema_has_a_default_that_a_client_could_send_over_a_preference(me):
    for tool in me.rpc("tools/list").json()["result"]["tools"]:
        arguments = tool["inputSchema"]["properties"]
        for name in {"city", "units", "wind_unit", "language", "detail"} & arguments.keys():
            assert "default" not in arguments[name], tool["name"]


def test_the_language_is_the_calls_then_the_keys_then_the_clients(me, upstreams, settings):
    def searched_in(client, city, **arguments):
        client.answer("get_sun_and_moon", city=city, **arguments)
        calls = upstreams["open_meteo_geocoding"].calls
        return next(call.query["language"] for call in calls if call.query.get("name") == city)

    settings.DEFAULT_LANGUAGE, chatgpt = "es", HintingClient(me, locale="de-DE")
    assert searched_in(me, "Aviemore") == "es"
    assert searched_in(chatgpt, "Zermatt") == "de"
    me.answer("set_preferences", language="fr_CA")
    assert searched_in(chatgpt, "Banff") == "fr"
    assert searched_in(chatgpt, "Whitby", language="it") == "it"


def test_one_source_breaks_a_tie(me, settings):
    def country(client):
        return client.answer("get_sun_and_moon", city="Hamilton")["place"]["country_code"]

    settings.DEFAULT_COUNTRY, settings.DEFAULT_HOME = "UK", "Glasgow"
    assert country(me) == "GB"
    assert country(HintingClient(me, {"country": "CA"})) == "CA"
    me.answer("set_preferences", home="Auckland")
    assert country(HintingClient(me, {"country": "CA"})) == "NZ"


def test_a_callers_language_outranks_the_servers_country(mcp, settings):
    def country(city, **arguments):
        return mcp.answer("get_sun_and_moon", city=city, **arguments)["place"]["country_code"]

    settings.DEFAULT_COUNTRY, settings.DEFAULT_LANGUAGE = "NZ", "en-GB"
    assert country("Hamilton") == "NZ"
    assert country("Hamilton", language="en-CA") == "CA"
    assert country("Hamilton", language="en-US") == "NZ"
    settings.DEFAULT_COUNTRY, settings.DEFAULT_HOME, settings.DEFAULT_LANGUAGE = "", "Sydney", ""
    assert country("Newcastle") == "AU"
    assert country("Newcastle", language="en-GB") == "GB"
    chatgpt = HintingClient(mcp, locale="en-GB")
    assert chatgpt.answer("find_place", query="Newcastle")["places"][0]["country_code"] == "GB"
    compared = mcp.answer("compare_weather", cities=["Newcastle", "Oslo"], language="en-GB")
    assert town(compared["results"][0]) == ("Newcastle upon Tyne", "GB")


def test_a_later_sources_home_breaks_a_tie_within_the_callers_country(me, settings):
    def portland(location=None):
        answer = HintingClient(me, location).answer("get_sun_and_moon", city="Portland")
        return answer["place"]["region"], answer["summary"]

    assert portland({"city": "Boston", "region": "Massachusetts"})[0] == "Maine"
    me.answer("set_preferences", country="US")
    assert portland()[0] == "Oregon"
    region, summary = portland({"latitude": 42.36, "longitude": -71.06})
    assert (region, "because of the client's location" in summary) == ("Maine", True)
    settings.DEFAULT_HOME = "Weymouth, UK"  # That is beside Portland in England.
    assert portland()[0] == "Oregon"
    settings.DEFAULT_HOME = "Boston, MA"
    assert "because of this server's default place" in portland()[1]


def test_a_comparison_says_which_of_its_places_the_client_gave(mcp):
    answer = HintingClient(mcp, AUSTIN).answer("compare_weather", cities=["here", "Oslo"])
    assert "Austin is where the client says that the user is." in answer["summary"]


def test_a_briefing_needs_no_city(mcp):
    (message,) = mcp.rpc("prompts/get", {"name": "daily_briefing"}).json()["result"]["messages"]
    assert "get_air_quality with {}." in message["content"]["text"]


# Detail


def hours(client, **arguments):
    return len(client.answer("get_weather", city="Oslo", **arguments).get("hourly", []))


def test_detail_is_the_calls_then_the_keys_then_the_servers(me, mcp, settings):
    for _ in range(3):  # The third would come from the cache of answers.
        assert hours(me) == 6
    settings.DEFAULT_DETAIL = "Full"
    assert hours(me) == 24
    assert "Detail: full (the server's default)." in me.answer("set_preferences")["summary"]
    assert me.answer("set_preferences", detail=" Summary")["preferences"] == {"detail": "summary"}
    assert (hours(me), hours(mcp)) == (0, 24)
    assert (hours(me, detail="normal"), hours(me, detail="null")) == (6, 0)
    me.answer("set_preferences", detail="unset")
    assert hours(me) == 24


@pytest.mark.usefixtures("oauth")
def test_an_upgrade_gives_full_detail_to_the_stored_keys_alone(http, alice, me, make_key, settings):
    settings.MCP_API_KEY = "made-up-key-from-the-environment"
    plain, from_environment = Client(http, make_key()), Client(http, settings.MCP_API_KEY)
    from_environment.rpc("ping")
    before = me.answer("set_preferences", home="Leeds, UK", wind_unit="kn")["preferences"]
    connected = App(http).connect(alice).mcp
    connected.answer("set_preferences", units="imperial")
    orphan = ApiKey.objects.create(name="a deleted person's connection")
    try:
        MigrationExecutor(connection).migrate([("weather", "0007_profiles")])
    finally:
        executor = MigrationExecutor(connection)
        executor.migrate(executor.loader.graph.leaf_nodes())
    saved.invalidate()  # An upgrade restarts every process.

    assert (hours(me), hours(plain), hours(from_environment)) == (24, 24, 24)
    assert me.answer("set_preferences")["preferences"] == before | {"detail": "full"}
    assert (hours(connected), units(connected)) == (6, ("°F", "mph"))
    assert not Owner.objects.filter(key=orphan).exists()
    assert hours(Client(http, make_key("new"))) == 6


# set_preferences


def test_preferences_are_saved_one_by_one_and_shown(me, settings):
    settings.DEFAULT_UNITS = "imperial"
    first = me.answer("set_preferences", home="Portland", country="united states")
    assert "It could also mean Portland, Maine" in first["summary"]
    me.answer("set_preferences", wind_unit="Knots", home="", units="none", language="null")
    shown = me.answer("set_preferences")
    assert shown["preferences"] == {
        "home": "Portland, Oregon, United States",
        "country": "US",
        "wind_unit": "kn",
    }
    assert "Units: imperial (the server's default)." in shown["summary"]
    after = me.answer("set_preferences", home="unset", wind_unit="UNSET")
    assert after["preferences"] == {"country": "US"}


def test_a_new_home_is_found_in_the_new_country_and_not_beside_the_old_home(me):
    me.answer("set_preferences", home="Hamilton, Ontario")
    moved = me.answer("set_preferences", home="Hamilton", country="NZ")
    assert moved["preferences"]["home"].endswith("New Zealand")
    assert "not in New Zealand" not in moved["summary"]
    assert "not in New Zealand" in me.answer("set_preferences", home="Denver, CO")["summary"]


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        ({"home": "Lodnon"}, "Did you mean: London"),
        ({"home": "here"}, "Name the place itself"),
        ({"home": "91,0"}, "latitude"),
        ({"country": "Narnia"}, "Invalid country"),
        ({"language": "the Queen's"}, "Invalid language"),
        ({"wind_unit": "beaufort"}, "Invalid wind_unit"),
        ({"detail": "brief"}, "Invalid detail"),
    ],
)
def test_one_bad_preference_saves_none(me, bad, said):
    assert said in me.refusal("set_preferences", units="imperial", **bad)
    assert me.answer("set_preferences")["preferences"] == {}


def test_a_key_without_the_scope_cannot_change_them(mcp):
    assert "set_preferences" not in mcp.tool_names()
    assert "preferences scope" in mcp.refusal("set_preferences", units="imperial")
    assert "preferences scope" in mcp.refusal("save_place", name="Work", city="Oslo")
    assert units(mcp) == ("°C", "km/h")


@pytest.mark.usefixtures("oauth")
def test_a_persons_connections_share_theirs(http, alice, me):
    phone, laptop = App(http).connect(alice).mcp, App(http).connect(alice).mcp
    phone.answer("set_preferences", home="Leeds, UK")
    assert town(laptop.answer("get_weather")) == ("Leeds", "GB")
    assert "city name is required" in me.refusal("get_weather")


# Cost, and other processes


def test_a_cached_call_reads_nothing_from_the_database(http, make_key, monkeypatch):
    monkeypatch.setattr("weathermcp.storage.memory.SYNC_SECONDS", 3600)
    monkeypatch.setattr("weathermcp.keys.limits.TRUSTED_SECONDS", 3600)
    client = Client(http, make_key(scopes=SCOPES, team="Field"))
    client.answer("set_preferences", home="Leeds, UK", country="GB", units="imperial")
    name_place(EVERYONE, "Site 4", "York, UK")
    calls = [{}, {"city": "Site 4"}, {"city": "Newcastle"}]
    for arguments in calls:
        client.answer("get_weather", **arguments)
    with CaptureQueriesContext(connection) as queries:
        for arguments in calls:
            client.answer("get_weather", **arguments)
    assert queries.captured_queries == []


@pytest.mark.drill
def test_a_change_reaches_another_process_in_two_seconds_and_outlasts_an_outage(
    serve, me, make_key, tmp_path
):
    prepared.link_gazetteer(tmp_path)
    server = serve("--only", "web", WEATHERMCP_HOME=tmp_path, DATABASE_OUTAGE_SECONDS=600).ready()
    there, unread = server.client(me.key), server.client(make_key())
    assert units(there) == ("°C", "km/h")
    unread.rpc("ping")
    me.answer("set_preferences", home="Leeds, UK", units="imperial")
    time.sleep(2)
    assert units(there) == ("°F", "mph")

    me.answer("save_place", name="Work", city="York, UK")
    time.sleep(3)  # The server is not called, so it must read the change by itself.
    with outages.any_outage():
        there.call("get_weather", city="Oslo")
        wait_until(lambda: server.health()["checks"]["database"]["detail"])
        assert town(there.answer("get_weather")) == ("Leeds", "GB")
        assert town(there.answer("get_weather", city="work")) == ("York", "GB")
        # This key's were never read, so it is told that none could be used.
        assert "cannot be read right now" in unread.answer("get_weather", city="Oslo")["summary"]
        assert "cannot be read right now" in unread.answer("find_place", query="Oslo")["summary"]
        assert "cannot be read right now" in unread.refusal("get_weather")


@pytest.mark.drill
@pytest.mark.once
@pytest.mark.parametrize(
    ("command", "setting"), [("stdio", "DEFAULT_COUNTRY"), ("doctor", "DEFAULT_DETAIL")]
)
def test_a_malformed_default_stops_the_start(new_install, command, setting):
    done = manage(command, **{setting: "Narnia"}, **new_install)
    assert done.returncode == 1
    assert f"{setting} is not valid" in done.stderr
