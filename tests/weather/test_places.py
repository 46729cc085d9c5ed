import unicodedata
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.needs import facts
from weathermcp.simulation.host import Response


@pytest.fixture
def geocoder(upstreams):
    return upstreams["open_meteo_geocoding"]


def hit(number, name, **fields):
    """A made-up entry of the geocoder's."""
    where = {"latitude": 40 + number, "longitude": -78, "timezone": "America/New_York"}
    return (
        {"id": number, "name": name, "country_code": "US", "country": "United States"}
        | where
        | fields
    )


def likeliest(mcp, name):
    return mcp.answer("find_place", query=name)["places"][0]


# The ids are GeoNames'.
WELL_KNOWN = {
    3448439: ["São Paulo", "sao paulo"],
    2657896: ["Zürich", unicodedata.normalize("NFD", "Zürich"), "Zuerich"],
    2643743: [
        "  LONDON ",
        "London, UK",
        "London England",
        "London (United Kingdom)",
        "geonames:2643743",
    ],
    1790630: ["Xi'an", "Xi’an"],
    3175121: ["L'Aquila"],
    4407066: ["St. Louis", "Saint Louis", "st louis mo"],
    1816670: ["北京", "Peking"],
    524901: ["Москва"],
    2867714: ["München", "Munich, Bavaria"],
    1275339: ["Bombay"],
    1264527: ["Madras"],
    3169070: ["Roma"],
    2886242: ["Cologne"],
    5128581: ["NYC", "nyc", "New York", "New York NY", "Big Apple"],
    5144336: ["White Plains NY", "White Plains NY, USA"],
    4717560: ["Paris, TX", "Paris Texas"],
    5809844: ["Seattle, Washington, United States", "Seattle Washington United States"],
    6167865: ["Toronto, CA", "Toronto ON"],
    6058560: ["London, CA", "London, Ontario"],
    5368361: ["Los Angeles, CA", "LA"],
    5387428: ["Richmond, CA"],
    4140963: ["Washington", "Washington, D.C.", "Washington DC"],
    4801859: ["Charleston West Virginia"],
    2641673: ["Newcastle, UK"],
    3450554: ["Salvador"],
    3904906: ["Santa Cruz"],
    5379439: ["Ontario, CA"],
    4931972: ["Cambridge, Mass."],
    1835848: ["Seoul, Korea"],
    5110302: ["Brooklyn, New York City"],
    3164603: ["Venice"],
    6174041: ["Victoria"],
    1880252: ["Singapore"],
    611717: ["Tbilisi, Georgia"],
    2925535: ["Frankfurt (Oder)"],
}


@pytest.mark.parametrize("geocoder_fault", [None, "html"], ids=["geocoder up", "geocoder down"])
def test_names_lead_to_the_right_city(mcp, geocoder, geocoder_fault):
    geocoder.fault = geocoder_fault
    expected = {
        name: f"geonames:{number}" for number, names in WELL_KNOWN.items() for name in names
    }
    found = {}
    for name in expected:
        result = mcp.result("find_place", query=name)
        found[name] = result.get("structuredContent", {"places": [{"id": None}]})["places"][0]["id"]
    assert found == expected


@pytest.mark.parametrize(
    "name",
    [
        "Paris, Japan",
        "Paris Japan",
        "Charleston, Virginia",
        "Leeds, Narnia",
        "Leeds, London",
        "ATL, France",
        "?!",
        "geonames:1",
    ],
)
def test_a_qualifier_is_never_dropped(mcp, name):
    text = mcp.refusal("get_weather", city=name)
    assert text.startswith("Place not found.")
    assert name not in text


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("Lodnon", "London, England"),
        ("Chicgo", "Chicago, Illinois"),
        ("Nwe York", "New York"),
        ("Portlnd, ME", "Portland, Maine"),
        ("Marchester", "Manchester, England"),
    ],
)
def test_a_typo_gets_suggestions(mcp, name, suggestion):
    assert f"Did you mean: {suggestion}" in mcp.refusal("get_weather", city=name)


def test_a_word_that_begins_great_cities_is_not_taken_for_a_hamlet(mcp, geocoder):
    geocoder.script = [
        Response((facts() / "captures/open-meteo-geocoding/prefix-new.json").read_bytes())
    ]
    text = mcp.refusal("get_weather", city="New")
    assert text.startswith("Place not found.")
    assert "New York" in text


@pytest.mark.parametrize(
    ("name", "country", "note"),
    [
        ("France", "FR", "France is a country, so this is for Paris"),
        ("Texas", "US", "Texas is a region, so this is for Houston"),
        ("USA", "US", "is a country"),
        ("Mexico", "MX", "is a country"),
        ("Wyoming", "US", "Wyoming is a region, so this is for Cheyenne"),
        ("Delaware", "US", "Delaware is a region"),
        ("Georgia", "US", "also that of a country"),
        ("Cornwall", "GB", "Cornwall is a county"),
        ("Surrey", "CA", "also that of a region in United Kingdom"),
        ("Bali", "ID", "Bali is a region"),
        ("Goa", "IN", "Goa is a region"),
    ],
)
def test_a_country_or_region_says_which_point_was_used(mcp, name, country, note):
    answer = mcp.answer("get_weather", city=name)
    assert answer["place"]["country_code"] == country
    assert note in answer["summary"]


def test_an_island_says_that_it_is_not_a_town(mcp, geocoder):
    geocoder.script = [Response({"results": [hit(1, "Bigisle", feature_code="ISL")]})]
    assert "a point near its centre" in mcp.answer("get_weather", city="Bigisle")["summary"]


def test_an_ambiguous_name_is_given_in_full_with_ids_that_work(mcp, geocoder):
    answer = mcp.answer("get_weather", city="Portland")
    assert answer["summary"].startswith("Portland, Oregon, United States")
    maine = answer["alternatives"][0]
    assert mcp.answer("get_weather", city=maine["id"])["place"]["region"] == "Maine"
    assert len(geocoder.calls) == 1
    assert "alternatives" not in mcp.answer("get_weather", city="Tokyo")


def test_namesakes_in_one_region_are_told_apart(mcp, geocoder):
    counties = {"Erie": 3000, "Berks": 9000, "York County": 2000}
    hits = [
        hit(number, "Elkville", admin1="Pennsylvania", admin2=county, population=people)
        for number, (county, people) in enumerate(counties.items(), 1)
    ]
    geocoder.handler = lambda call: Response({"results": hits})
    others = mcp.answer("get_weather", city="Elkville")["alternatives"]
    assert [(each["county"], each["population"]) for each in others] == [
        ("Erie", 3000),
        ("York County", 2000),
    ]
    assert likeliest(mcp, "Elkville, Erie, PA")["id"] == "geonames:1"
    assert likeliest(mcp, "Elkville, York")["id"] == "geonames:3"


def test_a_common_name_is_searched_again_with_its_qualifier(mcp, geocoder):
    crowd = [hit(number % 40, "Elkville", admin1="Ohio", id=number) for number in range(1, 101)]
    geocoder.script = [
        Response({"results": crowd}),
        Response({"results": [hit(0, "Elkville", id=500, admin1="Utah")]}),
    ]
    assert likeliest(mcp, "Elkville, UT")["id"] == "geonames:500"
    assert geocoder.calls[1].query["name"] == "Elkville, UT"


def test_a_town_outside_the_gazetteer_is_found_in_another_script(mcp):
    assert likeliest(mcp, "Церматт")["name"] == "Zermatt"


@pytest.mark.parametrize(
    ("arguments", "point", "zone"),
    [
        ({"city": "51.5,-0.12"}, (51.5, -0.12), "Europe/London"),
        ({"city": "33.9° S, 18.4° E"}, (-33.9, 18.4), "Africa/Johannesburg"),
        ({"latitude": 0, "longitude": 0}, (0, 0), "Etc/GMT"),
        ({"latitude": "46.561234567", "longitude": 7.96}, (46.5612, 7.96), "Europe/Zurich"),
        ({"city": 10001}, (40.71427, -74.00597), "America/New_York"),
        (
            {"city": "London", "latitude": "n/a", "longitude": 1},
            (51.50853, -0.12574),
            "Europe/London",
        ),
    ],
)
def test_coordinates_and_postcodes_work_and_their_ids_can_be_passed_back(
    mcp, arguments, point, zone
):
    place = mcp.answer("get_weather", **arguments)["place"]
    assert ((place["latitude"], place["longitude"]), place["timezone"]) == (point, zone)
    assert mcp.answer("get_weather", city=place["id"])["place"] == place


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"latitude": 5}, "both latitude and longitude"),
        ({"city": "151.2,-33.9"}, "latitude (-90 to 90) first"),
        ({"latitude": True, "longitude": 1}, "number"),
        ({"city": "x" * 201}, "200 characters"),
    ],
)
def test_a_bad_place_is_refused_with_advice(mcp, arguments, words):
    assert words in mcp.refusal("get_weather", **arguments)


def test_a_repeated_name_costs_no_upstream_call_whether_known_or_not(mcp, geocoder):
    for name in ("Zermatt", "Qqqqzz", "ZERMATT ", "qqqqzz"):
        mcp.call("get_weather", city=name)
    assert len(geocoder.calls) == 2


def test_with_the_geocoder_down_known_towns_resolve_and_others_are_not_called_unknown(
    mcp, geocoder, clock
):
    zermatt = likeliest(mcp, "Zermatt")
    clock((timezone.now() + timedelta(days=40)).isoformat())
    geocoder.script = ["html", "html"]
    assert likeliest(mcp, "Zermatt") == zermatt
    assert "unavailable right now" in mcp.refusal("find_place", query="Chamonix-Mont-Blanc")
    clock((timezone.now() + timedelta(seconds=20)).isoformat())
    assert likeliest(mcp, "Chamonix-Mont-Blanc")["country_code"] == "FR"


def test_find_place_takes_only_a_country_as_its_country(mcp):
    places = mcp.answer("find_place", query="Richmond", country="CA")["places"]
    assert {place["country"] for place in places} == {"Canada"}
    assert "Invalid country" in mcp.refusal("find_place", query="Paris", country="Texas")


@pytest.mark.parametrize(
    "ref",
    [
        {"type": "ref/prompt", "name": "daily_briefing"},
        {"type": "ref/resource", "uri": "weather://current/{city}"},
    ],
)
def test_city_names_are_completed(mcp, geocoder, ref):
    reply = mcp.rpc(
        "completion/complete", {"ref": ref, "argument": {"name": "city", "value": "londo"}}
    )
    assert reply.json()["result"]["completion"]["values"][:2] == [
        "London",
        "London, Ontario, Canada",
    ]
    assert not geocoder.calls
