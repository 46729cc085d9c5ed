"""The ways to write a town: other languages, hyphens, short forms, postcodes and counties."""

import httpx
import pytest

from weathermcp.simulation.host import Response


@pytest.fixture
def geocoder(upstreams):
    return upstreams["open_meteo_geocoding"]


def weather(mcp, city, **arguments):
    return mcp.answer("get_weather", city=city, **arguments)


@pytest.mark.parametrize(
    ("name", "town", "country"),
    [
        ("Berlin, Deutschland", "Berlin", "Germany"),
        ("Londres, Royaume-Uni", "London", "United Kingdom"),
        ("Mailand, Italien", "Milan", "Italy"),
        ("Córdoba, Испания", "Córdoba", "Spain"),
        ("東京都渋谷区", "Shibuya", "Japan"),
        ("Hong Kong, China", "Hong Kong", "Hong Kong"),
        ("San Juan, Puerto Rico", "San Juan", "Puerto Rico"),
        ("Saint Tropez", "Saint-Tropez", "France"),
        ("St Emilion", "Saint-Émilion", "France"),
        ("Val d’Isere", "Val-d'Isère", "France"),
        ("La Roche sur Foron", "La Roche-sur-Foron", "France"),
        ("St Augustine, FL", "Saint Augustine", "United States"),
        ("Saint Moritz", "St. Moritz", "Switzerland"),
        ("Ft Lauderdale", "Fort Lauderdale", "United States"),
        ("New York, NY 10001", "New York City", "United States"),
        ("10001-1234", "New York City", "United States"),
        ("75001 Paris", "Paris", "France"),
        ("Paris 75460", "Paris", "United States"),
        ("SW1A 1AA", "London", "United Kingdom"),
        ("M1", "Manchester", "United Kingdom"),
        ("Toronto M5V 3L9", "Toronto", "Canada"),
        ("m5v3l9", "Toronto", "Canada"),
        ("2000, Belgium", "Antwerp", "Belgium"),
        ("Hollywood, Broward County, Florida", "Hollywood", "United States"),
        ("Hollywood, Co. Wicklow", "Hollywood", "Ireland"),
        ("Reading, Berkshire", "Reading", "United Kingdom"),
        ("York, Yorkshire", "York", "United Kingdom"),
    ],
)
def test_a_town_is_found_however_it_is_written(mcp, name, town, country):
    place = weather(mcp, name)["place"]
    assert (place["name"], place["country"]) == (town, country)


def test_a_county_matches_with_or_without_its_kind(mcp, geocoder):
    hits = [
        {"id": number, "name": "Elkville", "latitude": 40 + number, "admin2": county}
        for number, county in enumerate(["Broward", "County Wicklow"], 1)
    ]
    geocoder.handler = lambda call: Response({"results": hits})
    names = ["Elkville, Broward County", "Elkville, Co. Wicklow", "Elkville, Wicklow"]
    found = [weather(mcp, name)["place"]["id"] for name in names]
    assert found == ["geonames:1", "geonames:2", "geonames:2"]


def test_a_territory_gets_the_country_that_the_geocoder_leaves_out(mcp, geocoder):
    hit = {"id": 1, "name": "Elkville", "latitude": 18.4, "longitude": -66.1, "country_code": "PR"}
    geocoder.script = [Response({"results": [hit]})]
    assert weather(mcp, "Elkville, Puerto Rico")["place"]["country"] == "Puerto Rico"


def test_a_postcode_that_is_not_the_towns_is_said_to_be_unused(mcp):
    assert "postcode is not listed for Paris" in weather(mcp, "Paris 99999")["summary"]
    assert "postcode" not in weather(mcp, "Paris 75001")["summary"]
    assert mcp.refusal("get_weather", city="99999").startswith("Place not found.")


def test_another_name_that_may_be_a_typo_is_said_to_be_taken_so(mcp):
    assert "taken as another name of Delhi." in weather(mcp, "Deri")["summary"]
    assert "another name" not in weather(mcp, "Calcutta")["summary"]


def test_a_small_town_found_by_another_name_is_said_to_be_taken_so(mcp):
    assert "taken as another name of Wheaton." in weather(mcp, "Viton")["summary"]


@pytest.mark.parametrize(
    ("name", "found", "lookalike"),
    [
        ("Cortland", "Cortland", "Portland, Oregon, United States"),
        ("Homburg", "Homburg", "Hamburg, Germany"),
        ("enri", "Ringebu Airfield Frya", "Tenri, Nara, Japan"),
    ],
)
def test_a_far_larger_city_one_typo_away_is_named(mcp, name, found, lookalike):
    answer = weather(mcp, name)
    assert answer["place"]["name"] == found
    assert f"{found} may be a typo. It could also mean {lookalike}." in answer["summary"]


def test_a_lookalike_that_is_also_the_rival_is_named_once(mcp):
    assert weather(mcp, "Cordova")["summary"].count("It could also mean Córdoba") == 1


@pytest.mark.parametrize("name", ["Cortland, NY", "Košíře", "ENRI", "Hamburg", "Zermatt"])
def test_no_lookalike_is_named_for_a_place_that_is_plainly_meant(mcp, name):
    assert "typo" not in weather(mcp, name)["summary"]


def test_a_joining_word_and_two_letters_are_too_little_for_an_airport(mcp):
    assert mcp.refusal("get_weather", city="Dĩ nA").startswith("Place not found.")
    assert weather(mcp, "de Gaulle")["place"]["id"] == "airport:LFPG"


def test_two_letters_are_too_little_for_an_obscure_name(mcp):
    assert "Did you mean: Ibb" in mcp.refusal("get_weather", city="Ab")


@pytest.mark.parametrize("names", [("u.s.a.", "U.S.A."), ("U.S.A.", "u.s.a.")])
def test_an_answer_does_not_depend_on_who_asked_first(mcp, names):
    assert [weather(mcp, name)["place"]["country_code"] for name in names] == ["US", "US"]


def test_a_code_and_a_name_in_the_same_letters_are_kept_apart(mcp):
    found = [weather(mcp, name)["place"]["country_code"] for name in ("San", "SAN", "San")]
    assert found == ["ML", "US", "ML"]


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


@pytest.mark.parametrize(
    ("name", "language", "first"),
    [
        ("SAINT-TROPEZ", "en", "Saint-Tropez"),
        ("Saint Tropez", "en", None),
        ("Ft Lauderdale", "en", None),
        ("saint-emil", "en", "Saint-Émilion"),
        ("Mailand", "en", None),
        ("Mailand", "de", "Mailand"),
        ("Церматт", "de", None),
        ("Zermat", "en", "Zermatt"),
        ("Zermtt", "en", None),
        ("Z", "en", None),
        ("Broward County", "en", None),
    ],
)
def test_the_demos_geocoder_is_as_strict_as_the_real_one(upstreams, name, language, first):
    url = f"{upstreams.url}/open_meteo_geocoding/search"
    reply = httpx.get(url, params={"name": name, "language": language}, trust_env=False).json()
    assert reply.get("results", [{"name": None}])[0]["name"] == first


@pytest.mark.parametrize("text", ["97214, OR", "97214, US", "97214 Oregon", "00000, USA"])
def test_an_unlisted_postcode_with_its_area_is_not_that_area_nor_a_namesake(mcp, text):
    assert "unlisted postcode" in mcp.refusal("get_weather", city=text)


@pytest.mark.parametrize(("text", "town"), [("12043 Berlin", "Berlin"), ("Leeds LS1 4AP", "Leeds")])
def test_an_unlisted_postcode_beside_its_town_gives_the_town(mcp, text, town):
    answer = mcp.answer("get_weather", city=text)
    assert answer["place"]["name"] == town
    assert "postcode is not listed" in answer["summary"]
