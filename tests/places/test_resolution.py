"""Places as a caller meets them: ids, alternatives, refusals, languages and stored lookups.

tests/pure/test_place_search.py has the many cases of which place a name means.
"""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.harness.needs import facts
from tests.harness.profiles import HintingClient
from weathermcp.simulation import Response
from weathermcp.storage import memory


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


def weather(mcp, city, **arguments):
    return mcp.answer("get_weather", city=city, **arguments)


def likeliest(mcp, name):
    return mcp.answer("find_place", query=name)["places"][0]


@pytest.mark.parametrize("geocoder_fault", [None, "html"], ids=["geocoder up", "geocoder down"])
def test_cities_and_airports_are_found_by_name_and_by_id(mcp, geocoder, geocoder_fault):
    geocoder.fault = geocoder_fault
    expected = dict.fromkeys(["geonames:2643743", "  LONDON "], "geonames:2643743")
    expected |= dict.fromkeys(["airport:ord", "O'Hare"], "airport:KORD")
    assert {name: likeliest(mcp, name)["id"] for name in expected} == expected


@pytest.mark.parametrize("name", ["Leeds, Narnia", "?!", "geonames:1"])
def test_an_unknown_place_is_refused_and_is_not_repeated(mcp, name):
    text = mcp.refusal("get_weather", city=name)
    assert text.startswith("Place not found.")
    assert name not in text


@pytest.mark.parametrize(
    ("city", "region"),
    [("Portland, ME 04101", "Maine"), ("Victoria, BC V8W 1P6", "British Columbia")],
)
def test_a_town_that_has_a_regions_name_is_found_beside_an_unlisted_postcode(mcp, city, region):
    answer = mcp.answer("get_sun_and_moon", city=city)
    assert answer["place"]["region"] == region
    assert "postcode is not listed" in answer["summary"]


def test_a_name_with_brackets_takes_a_country(mcp):
    place = mcp.answer("get_sun_and_moon", city="Kempten (Allgäu), Germany")["place"]
    assert (place["name"], place["country_code"]) == ("Kempten (Allgäu)", "DE")
    assert "not found" in mcp.refusal("get_sun_and_moon", city="Kempten (Allgäu), France")


def test_an_unlisted_postcode_is_refused_with_advice(mcp):
    assert "unlisted postcode" in mcp.refusal("get_weather", city="97214, OR")


def test_a_typo_gets_suggestions(mcp):
    assert "Did you mean: London, England" in mcp.refusal("get_weather", city="Lodnon")


def test_a_country_says_which_town_stands_for_it(mcp):
    assert "France is a country, so this is for Paris" in weather(mcp, "France")["summary"]


def test_a_word_that_begins_great_cities_is_not_taken_for_a_hamlet(mcp, geocoder):
    geocoder.script = [
        Response((facts() / "captures/open-meteo-geocoding/prefix-new.json").read_bytes())
    ]
    text = mcp.refusal("get_weather", city="New")
    assert text.startswith("Place not found.")
    assert "New York" in text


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


def test_an_airport_has_its_height_and_an_id_that_can_be_passed_back(mcp):
    place = weather(mcp, "DEN")["place"]
    # Denver's lies at 5,434 feet.
    assert (place["kind"], place["timezone"]) == ("airport", "America/Denver")
    assert place["elevation_m"] == pytest.approx(1656, abs=2)
    memory.clear_all()
    assert weather(mcp, place["id"])["place"] == place
    assert mcp.refusal("get_weather", city="airport:QQQQ").startswith("Place not found.")


def test_an_airports_data_is_credited(mcp):
    assert mcp.answer("find_place", query="ORD")["attribution"] == "airportsdata, MIT"


def test_a_summit_is_forecast_at_its_height(mcp, sky, upstreams):
    sky(temperature=10)
    answer = weather(mcp, "Ben Nevis")
    assert upstreams["open_meteo_forecast"].calls[0].query["elevation"] == "1345"
    # The simulator's air cools by 0.65°C for each 100 m.
    assert answer["current"]["temperature"] == pytest.approx(10 - 0.65 * 13.45, abs=0.06)
    assert answer["place"]["elevation_m"] == 1345
    memory.clear_all()
    assert weather(mcp, answer["place"]["id"])["current"] == answer["current"]


def test_a_town_is_forecast_at_the_terrains_height(mcp, upstreams):
    assert weather(mcp, "Telluride")["place"]["elevation_m"] == 2667
    assert "elevation" not in upstreams["open_meteo_forecast"].calls[0].query


@pytest.mark.parametrize(
    ("name", "rival"),
    [
        ("PHL", "also that of a country (Philippines)."),
        ("AUS", "also that of a country (Australia)."),
        ("SAN", "could also mean the town San, Ségou, Mali."),
        ("Heathrow", "could also mean the town Heathrow, Florida, United States."),
        ("Stewart Airport", "could also mean Stewart Airport, British Columbia, Canada."),
        ("Snowdon", "could also mean the town Snowdon, Quebec, Canada."),
        ("Central Park, New York", "could also mean the town Bethpage, New York."),
        ("Long Island", "could also mean the town Long Island City, New York."),
        ("Banff", "could also mean the park Banff National Park, Alberta."),
        ("Cornwall", "could also mean Cornwall, Ontario, Canada."),
        ("Yorkshire", "could also mean Yorkshire, Virginia, United States."),
        ("Włochy", "could also mean Włochy, Mazowieckie, Poland."),
        ("Portland", "could also mean Portland, Maine."),
        ("2000", "could also mean Antwerp"),
    ],
)
def test_the_summary_names_the_rival_in_a_close_call(mcp, name, rival):
    result = mcp.result("get_forecast", city=name)
    assert rival in result["structuredContent"]["summary"]
    assert len(result["content"][0]["text"].encode()) < 2500


def test_an_alternative_has_its_kind_and_country_code(mcp):
    (town,) = weather(mcp, "Snowdon")["alternatives"]
    assert (town["kind"], town["country_code"]) == ("town", "CA")


# Languages


@pytest.mark.parametrize(
    ("tool", "argument"),
    [("find_place", "query"), ("get_weather", "city"), ("get_sun_and_moon", "city")],
)
def test_the_language_chooses_what_a_name_means(mcp, geocoder, tool, argument):
    in_english = mcp.answer(tool, **{argument: "Monaco"})["summary"]
    in_italian = mcp.answer(tool, **{argument: "Monaco"}, language="it-CH")["summary"]
    assert "Munich" not in in_english
    assert "Munich, Bayern, Germany" in in_italian
    assert "could also mean Monaco" in in_italian
    assert [call.query["language"] for call in geocoder.calls if call.path == "/search"] == [
        "en",
        "it",
    ]


def test_a_comparison_takes_a_language_too(mcp):
    answer = mcp.answer("compare_weather", cities=["Monaco", "Londra"], language="it")
    assert {each["place"]["name"] for each in answer["results"]} == {"Munich", "London"}


def test_one_callers_language_does_not_rename_a_place_for_the_next(mcp):
    place = weather(mcp, "Церматт", language="ru")["place"]
    assert (place["name"], weather(mcp, place["id"])["place"]["name"]) == ("Zermatt", "Zermatt")


def test_find_place_takes_its_country_in_any_language(mcp):
    places = mcp.answer("find_place", query="Valencia", country="Espagne")["places"]
    assert {place["country"] for place in places} == {"Spain"}


def test_a_language_that_is_no_tag_is_refused_with_advice(mcp):
    assert "such as de or pt-BR" in mcp.refusal("find_place", query="Rome", language="!")


# Who is asking


def hinted(mcp, country, name, **arguments):
    return HintingClient(mcp, {"country": country}).answer("find_place", query=name, **arguments)


@pytest.mark.parametrize(
    ("name", "language", "country"),
    [
        ("Newcastle", "en-GB", "GB"),
        ("Newcastle", "en_Latn_gb", "GB"),
        ("Newcastle", "en-x-gb", "AU"),
        ("Penrith", "en-AU", "AU"),
        ("Valencia", "es-ES", "ES"),
        ("Cordoba", "es-ES", "ES"),
        ("Cordoba", "es-419", "AR"),
        ("Paris", "en-US", "FR"),
        ("Birmingham", "en-US", "GB"),
    ],
)
def test_a_languages_region_breaks_a_tie(mcp, name, language, country):
    found = mcp.answer("find_place", query=name, language=language)["places"][0]
    assert found["country_code"] == country


def test_a_country_outranks_a_languages_region(mcp):
    answer = hinted(mcp, "GB", "Newcastle", language="en-AU")
    assert answer["places"][0]["name"] == "Newcastle upon Tyne"
    assert "because of the client's location" in answer["summary"]


@pytest.mark.parametrize(
    ("cities", "region"),
    [
        (["London", "Leeds", "York", "Newcastle"], "England"),
        (["Gatineau", "Ottawa", "Montreal", "Hull"], "Quebec"),
        (["Edinburgh", "Glasgow", "Perth"], "Scotland"),
        (["London", "Ottawa", "Rome", "Tokyo", "Hull"], "England"),
        (["Dallas", "Houston", "Paris"], "Île-de-France"),
        (["Newcastle", "Penrith"], "England"),
        (["Seattle", "Portland", "Vancouver"], "British Columbia"),
    ],
)
def test_a_lists_other_places_break_a_tie_and_the_rival_is_named(mcp, cities, region):
    answer = mcp.answer("compare_weather", cities=cities)
    (last,) = (each["place"] for each in answer["results"] if cities[-1] in each["place"]["name"])
    assert last["region"] == region
    assert re.search(f"could also mean [^.]*{cities[-1]}", answer["summary"])


@pytest.mark.parametrize(
    ("location", "cities", "countries"),
    [
        ({"country": "US"}, ["London", "Manchester", "Birmingham"], ["GB", "GB", "GB"]),
        ({"country": "US"}, ["Toronto", "Vancouver"], ["CA", "CA"]),
        ({"country": "US"}, ["Manchester", "Birmingham"], ["US", "US"]),
        ({"latitude": 33.5, "longitude": -86.8}, ["London", "Birmingham"], ["GB", "US"]),
    ],
)
def test_a_callers_country_does_not_split_a_list_abroad(mcp, location, cities, countries):
    results = HintingClient(mcp, location).answer("compare_weather", cities=cities)["results"]
    assert [each["place"]["country_code"] for each in results] == countries


@pytest.mark.parametrize("is_in_memory", [True, False], ids=["from memory", "from the table"])
def test_callers_share_one_search_and_none_changes_the_nexts_answer(mcp, geocoder, is_in_memory):
    found = []
    for country in ("GB", "ZA", "JP", "GB"):
        found.append(hinted(mcp, country, "Newcastle")["places"][0]["country_code"])
        if not is_in_memory:
            memory.clear_all()
    assert found == ["GB", "ZA", "AU", "GB"]
    assert len(geocoder.calls) == 1


def test_a_small_town_that_wins_for_one_caller_gets_its_english_name(mcp, geocoder):
    def respond(call):
        if call.path == "/get":
            number = int(call.query["id"])
            return Response(hit(number, "Elkville", country_code=("US", "CA")[number - 1]))
        larger = hit(1, "Элквиль", population=4000)
        return Response(
            {"results": [larger, hit(2, "Элквиль", population=2000, country_code="CA")]}
        )

    geocoder.handler = respond
    found = hinted(mcp, "CA", "Элквиль", language="ru")["places"][0]
    assert (found["id"], found["name"]) == ("geonames:2", "Elkville")


# Stored lookups


def test_a_repeated_name_costs_no_upstream_call_whether_known_or_not(mcp, geocoder):
    for name in ("Zermatt", "Qqqqzz", "ZERMATT ", "qqqqzz"):
        mcp.call("get_weather", city=name)
    assert len(geocoder.calls) == 2


@pytest.mark.parametrize("names", [("u.s.a.", "U.S.A."), ("U.S.A.", "u.s.a.")])
def test_an_answer_does_not_depend_on_who_asked_first(mcp, names):
    assert [weather(mcp, name)["place"]["country_code"] for name in names] == ["US", "US"]


def test_a_code_and_a_name_in_the_same_letters_are_kept_apart(mcp):
    found = [weather(mcp, name)["place"]["country_code"] for name in ("San", "SAN", "San")]
    assert found == ["ML", "US", "ML"]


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
