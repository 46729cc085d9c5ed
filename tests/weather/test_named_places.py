"""Named places and groups, through the endpoint."""

import pytest

from tests.harness.client import Client
from tests.harness.profiles import EVERYONE, SCOPES, name_place
from tools.weather.domain.location import point_at
from tools.weather.models import NamedPlace
from tools.weather.profiles import named_places
from tools.weather.profiles.saved import SavedPlace
from weathermcp.keys.models import ApiKey, Owner


@pytest.fixture
def me(http, make_key):
    return Client(http, make_key("me", scopes=SCOPES, team="Field"))


def found(client, city):
    return client.answer("get_sun_and_moon", city=city)["place"]["name"]


def points(count, group=""):
    return [SavedPlace(f"Mast {n}", point_at(50 + n / 100, 8), None, group) for n in range(count)]


def test_a_point_gets_a_name_and_a_height(me, primary):
    me.answer("save_place", name="Site 4", latitude=46.02, longitude=7.75, elevation_m=2600)
    answer = me.answer("get_forecast", city="site four")
    assert answer["summary"].startswith("Site 4 (46.02,7.75), ")
    assert "Site 4 is taken at 2600 m" in answer["summary"]
    assert (answer["place"]["saved_as"], answer["place"]["elevation_m"]) == ("Site 4", 2600)
    assert primary.calls[-1].query["elevation"] == "2600"
    assert me.answer("get_weather", city="Site 4", elevation_m=900)["place"]["elevation_m"] == 900


def test_a_name_is_sent_to_no_upstream(me, upstreams):
    me.answer("save_place", name="Gran's", city="Leeds, UK")
    geocoder = upstreams["open_meteo_geocoding"]
    searches = len(geocoder.calls)
    assert found(me, "grans") == "Leeds"
    assert me.answer("find_place", query="Gran's")["places"][0]["saved_as"] == "Gran's"
    assert len(geocoder.calls) == searches


def test_the_nearest_owners_name_wins_and_any_wins_over_the_search(me, mcp):
    assert found(me, "Paris") == "Paris"
    name_place(EVERYONE, "Paris", "Oslo")
    name_place(Owner.of_team("field"), "Paris", "Cork")
    me.answer("save_place", name="paris", city="Bern")
    assert (found(me, "Paris"), found(mcp, "Paris")) == ("Bern", "Oslo")
    assert found(me, "Paris, France") == "Paris"
    me.answer("forget_place", name="PARIS")
    assert found(me, "Paris") == "Cork"
    assert "only an admin can remove it" in me.refusal("forget_place", name="Paris")
    assert NamedPlace.objects.count() == 2


def test_the_same_name_again_replaces_it_and_says_what_it_was(me):
    me.answer("save_place", name="The office", city="Leeds, UK", group="Work")
    summary = me.answer("save_place", name="Office", city="York, UK")["summary"]
    assert "Before, it was Leeds, England, United Kingdom, in the group Work." in summary
    assert [each["name"] for each in me.answer("set_preferences")["places"]] == ["Office"]
    assert found(me, "my office") == "York"


def test_saving_home_sets_the_home(me):
    me.answer("save_place", name="Home", city="Leeds, UK")
    assert me.answer("get_weather")["place"]["name"] == "Leeds"
    me.answer("forget_place", name="home")
    assert "city name is required" in me.refusal("get_weather", city="home")


def test_a_word_like_work_is_never_taken_for_a_public_place(me):
    for word in ("work", "the farm", "gym", "Downtown", "my store"):
        for refusal in (me.refusal("get_weather", city=word), me.refusal("find_place", query=word)):
            assert "no place is saved under that name" in refusal
            assert "Did you mean" not in refusal
    results = me.answer("compare_weather", cities=["Oslo", "the farm"])["results"]
    assert "no place is saved" in results[1]["error"]
    assert found(me, "College, Alaska") == "College"
    assert "Airport" in found(me, "GYM")
    me.answer("save_place", name="Farm", city="York, UK")
    assert found(me, "the farm") == "York"


def test_a_bar_in_a_name_does_not_shift_a_tables_columns(me):
    me.answer("save_place", name="Gate | 9", city="Oslo")
    text = me.result("set_preferences")["content"][0]["text"]
    assert text.endswith("Name|Place\n-|-\nGate \\| 9|Oslo, Norway")


def test_a_typo_gets_the_callers_own_name_as_a_suggestion(me, mcp):
    me.answer("save_place", name="Warehouse 9", city="Leeds, UK")
    assert "one of these named places: Warehouse 9?" in me.refusal("get_weather", city="Warehose 9")
    assert "Warehouse" not in mcp.refusal("get_weather", city="Warehose 9")
    assert "named places: Warehouse 9?" in me.refusal("get_weather", city="work")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"name": "Work"}, "Give a place, or both latitude and longitude"),
        ({"name": "Work", "city": "", "latitude": 0, "longitude": 0}, "Give a place"),
        ({"name": "Work", "latitude": 5}, "Give a place"),
        ({"name": "Work", "city": "Qzxwv"}, "Place not found"),
        ({"name": "...", "city": "Oslo"}, "Invalid name"),
        ({"name": "51.5,-0.1", "city": "Oslo"}, "coordinates"),
        ({"name": "None", "city": "Oslo"}, "no place at all"),
        ({"name": "geonames:1", "city": "Oslo"}, "an id"),
        ({"name": "x" * 81, "city": "Oslo"}, "at most 80"),
        ({"name": "Work", "city": "Oslo", "group": "work"}, "both a place and a group"),
    ],
)
def test_a_bad_place_is_not_saved(me, arguments, said):
    assert said in me.refusal("save_place", **arguments)
    assert not NamedPlace.objects.exists()


def test_an_owner_has_at_most_500(me):
    named_places.save(Owner.of_key(ApiKey.objects.get()), points(500))
    assert "the most is 500" in me.refusal("save_place", name="One more", city="Oslo")
    me.answer("save_place", name="Mast 499", city="Oslo")
    assert found(me, "Mast 499") == "Oslo"
    assert "Of 500 named places, the first 100" in me.answer("set_preferences")["summary"]


# Groups


def test_a_groups_name_works_in_cities(me, skies, friday_at_11):
    skies({53.8: {"2026-12-25T14:00Z": {"temperature": 19}}})
    for name, city in (("North", "Leeds, UK"), ("South", "50.8,-0.1")):
        me.answer("save_place", name=name, city=city, group="Depots")

    def compared(cities):
        answer = me.answer("compare_weather", cities=cities, start="today")
        return [each["place"].get("saved_as") for each in answer["results"]], answer["summary"]

    names, summary = compared(["depots"])
    assert names == ["North", "South"]
    assert summary.index("North (Leeds") < summary.index("South (50.8,-0.1)")
    assert compared("the depots")[0] == ["North", "South"]
    assert compared(["Oslo", "South", "Depots"])[0] == [None, "South", "North"]
    listed = me.answer("find_place", query="Depots")["places"]
    assert [each["saved_as"] for each in listed] == ["North", "South"]
    refusal = me.refusal("get_weather", city="Depots")
    assert "a group of 2 named places" in refusal
    assert "one of them: North; South." in refusal
    assert "one entry for each city" in me.refusal(
        "compare_weather", cities=["Depots"], dates=["monday"]
    )


def test_a_group_that_is_too_large_or_too_small_is_refused(me):
    named_places.save(EVERYONE, points(11, "Masts"))
    name_place(EVERYONE, "Only", "Oslo", group="Lonely")
    refusal = me.refusal("compare_weather", cities=["Masts"])
    assert "that is 11 places, and the most is 10" in refusal
    assert "Mast 10" in refusal
    assert "that group has only Only" in me.refusal("compare_weather", cities=["Lonely"])
    assert "these groups: Masts; Lonely." in me.refusal("compare_weather", cities=["All of them"])


def test_the_nearest_owners_group_is_not_mixed_with_another(me):
    named_places.save(EVERYONE, points(3, "Masts"))
    for name in ("A", "B"):
        me.answer("save_place", name=name, city="Oslo", group="masts")
    results = me.answer("compare_weather", cities=["Masts"])["results"]
    assert [each["place"]["saved_as"] for each in results] == ["A", "B"]
