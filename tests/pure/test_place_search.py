"""Which place a name means, and what the caller is told about the choice.

The search runs on the real gazetteer, and calls the simulated geocoder as a function.
"""

import unicodedata
from types import SimpleNamespace

import orjson
import pytest

from tools.weather import gazetteer
from tools.weather.answers.places import choice_notes
from tools.weather.domain.location import point_at
from tools.weather.domain.names import tidy
from tools.weather.places import ties
from tools.weather.places.ranking import Bias
from tools.weather.places.resolution import Resolved
from tools.weather.places.search import Search
from tools.weather.sources.geocoder import client, simulator
from weathermcp.family.simulation import Response
from weathermcp.family.upstream import Reply, UpstreamError


@pytest.fixture(autouse=True)
def geocoder(monkeypatch):
    """Set `is_down`, or set `hits` to give those in place of the simulator's."""
    state = SimpleNamespace(is_down=False, hits=None)

    def call_service(service, request, read, **_):
        if state.is_down:
            raise UpstreamError("it is down")
        if state.hits is None:
            response = simulator.respond(SimpleNamespace(path=request.path, query=request.params))
        else:
            response = Response({"results": state.hits})
        return read(Reply(response.status, {}, orjson.dumps(response.body)))

    monkeypatch.setattr(client, "call_service", call_service)
    return state


def search(name):
    return Search("en").run(tidy(name))


def place_of(name):
    return search(name).matches[0].place


def resolved(name):
    result = search(name).shortlist()
    best, *rivals = (match.place for match in result.matches)
    return Resolved(best, tuple(rivals), result.remarks)


def notes(name):
    return choice_notes(resolved(name))


# Towns

# The ids are GeoNames'.
WELL_KNOWN = {
    3448439: ["São Paulo", "sao paulo"],
    2657896: ["Zürich", unicodedata.normalize("NFD", "Zürich"), "Zuerich"],
    2643743: [
        "  LONDON ",
        "London, UK",
        "London England",
        "London (United Kingdom)",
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


@pytest.mark.parametrize("is_down", [False, True], ids=["geocoder up", "geocoder down"])
def test_names_lead_to_the_right_city(geocoder, is_down):
    geocoder.is_down = is_down
    expected = {
        name: f"geonames:{number}" for number, names in WELL_KNOWN.items() for name in names
    }
    assert {name: place_of(name).id for name in expected} == expected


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
        ("Liverpool, Merseyside", "Liverpool", "United Kingdom"),
        ("Newcastle, Tyne & Wear", "Newcastle upon Tyne", "United Kingdom"),
        ("Birmingham, West Midlands", "Birmingham", "United Kingdom"),
        ("Newport Gwent", "Newport", "United Kingdom"),
        ("Hull", "Kingston upon Hull", "United Kingdom"),
        ("Patos", "Patos", "Brazil"),
        ("Kong", "Kong", "Ivory Coast"),
        ("Guama", "Guama", "Venezuela"),
        ("Wa", "Wa", "Ghana"),
    ],
)
def test_a_town_is_found_however_it_is_written(name, town, country):
    place = place_of(name)
    assert (place.name, place.country) == (town, country)


def test_a_town_outside_the_gazetteer_is_found_in_another_script():
    assert place_of("Церматт").name == "Zermatt"


@pytest.mark.parametrize(
    ("name", "town", "country_code"),
    [
        ("Colombia", "Bogotá", "CO"),
        ("Puerto Rico", "San Juan", "PR"),
        ("San Marino", "San Marino", "SM"),
        ("Singapore", "Singapore", "SG"),
        ("Columbia", "Columbia", "US"),
        ("MAN", "Manchester Airport", "GB"),
        ("Man", "Man", "CI"),
    ],
)
def test_a_name_that_towns_abroad_have_too(name, town, country_code):
    place = place_of(name)
    assert (place.name, place.country_code) == (town, country_code)


def test_a_name_that_begins_several_towns_lists_the_others():
    place, alternatives, *_ = resolved("Neustadt, Bayern")
    assert {each.region for each in (place, *alternatives)} == {"Bayern"}
    names = {each.name for each in (place, *alternatives)}
    assert names >= {"Neustadt an der Aisch", "Neustadt bei Coburg"}
    assert "could also mean Neustadt" in notes("Neustadt, Bayern")


@pytest.mark.parametrize("name", ["Paris", "London", "Portland, ME", "Springfield 62701"])
def test_a_clear_choice_names_no_rival(name):
    assert "also" not in notes(name)


@pytest.mark.parametrize(
    ("name", "region", "rival"),
    [
        ("Pasadena", "California", "Pasadena, Texas."),
        ("Newcastle", "New South Wales", "Newcastle upon Tyne, England"),
        ("Hull", "England", "Hull, Quebec"),
        ("Cambridge", "England", "Cambridge, Massachusetts"),
    ],
)
def test_the_better_known_places_come_first(name, region, rival):
    assert place_of(name).region == region
    assert f"could also mean {rival}" in notes(name)


# Qualifiers and postcodes


@pytest.mark.parametrize(
    "name",
    [
        "Paris, Japan",
        "Paris Japan",
        "Charleston, Virginia",
        "Leeds, Narnia",
        "Leeds, London",
        "Leeds, Merseyside",
        "ATL, France",
        "?!",
    ],
)
def test_a_qualifier_is_never_dropped(name):
    assert not search(name).matches


def test_a_county_matches_with_or_without_its_kind(geocoder):
    geocoder.hits = [
        {"id": number, "name": "Elkville", "latitude": 40 + number, "admin2": county}
        for number, county in enumerate(["Broward", "County Wicklow"], 1)
    ]
    names = ["Elkville, Broward County", "Elkville, Co. Wicklow", "Elkville, Wicklow"]
    assert [place_of(name).id for name in names] == ["geonames:1", "geonames:2", "geonames:2"]


def test_a_territory_gets_the_country_that_the_geocoder_leaves_out(geocoder):
    hit = {"id": 1, "name": "Elkville", "latitude": 18.4, "longitude": -66.1, "country_code": "PR"}
    geocoder.hits = [hit]
    assert place_of("Elkville, Puerto Rico").country == "Puerto Rico"


def test_a_postcode_that_is_not_the_towns_is_said_to_be_unused():
    assert "postcode is not listed for Paris" in notes("Paris 99999")
    assert "postcode" not in notes("Paris 75001")
    assert not search("99999").matches


@pytest.mark.parametrize("text", ["97214, OR", "97214, US", "97214 Oregon", "00000, USA"])
def test_an_unlisted_postcode_with_its_area_is_not_that_area_nor_a_namesake(text):
    assert not search(text).matches


@pytest.mark.parametrize(("text", "town"), [("12043 Berlin", "Berlin"), ("Leeds LS1 4AP", "Leeds")])
def test_an_unlisted_postcode_beside_its_town_gives_the_town(text, town):
    assert place_of(text).name == town
    assert "postcode is not listed" in notes(text)


# Typos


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
def test_a_typo_gets_suggestions(name, suggestion):
    result = search(name)
    assert not result.matches
    assert result.suggestions[0].label.startswith(suggestion)


@pytest.mark.parametrize(
    ("name", "city", "far_fetched"),
    [("Casa", "Casablanca", "Chas"), ("Ouaga", "Ouagadougou", "Ulan Bator")],
)
def test_a_name_cut_short_suggests_its_city_and_no_stray_alias(name, city, far_fetched):
    suggested = [place.name for place in search(name).suggestions]
    assert suggested[0] == city
    assert far_fetched not in suggested


def test_a_citys_own_name_is_not_refused_as_a_typo_when_a_longer_name_beats_it():
    assert "Saint-Michel" in [match.place.name for match in search("Saint-Michel").matches]


def test_a_short_name_has_no_rival_that_only_has_it_in_some_other_language():
    assert "Caen" not in [match.place.name for match in search("Kang").matches]


def test_a_well_known_region_has_no_far_fetched_rival():
    assert notes("Bali").endswith("this is for Denpasar.")
    assert place_of("Bāli").country == "India"
    assert "could also mean Laç" in notes("Lac")  # Few know the region of that name.


def test_another_name_that_may_be_a_typo_is_said_to_be_taken_so():
    assert "taken as another name of Delhi." in notes("Deri")
    assert "another name" not in notes("Calcutta")


def test_a_small_town_found_by_another_name_is_said_to_be_taken_so():
    assert "taken as another name of Wheaton." in notes("Viton")


@pytest.mark.parametrize(
    ("name", "found", "lookalike"),
    [
        ("Cortland", "Cortland", "Portland, Oregon, United States"),
        ("Agar", "Agar", "Agra, Uttar Pradesh, India"),
        ("Homburg", "Homburg", "Hamburg, Germany"),
        ("enri", "Ringebu Airfield Frya", "Tenri, Nara, Japan"),
    ],
)
def test_a_far_larger_city_one_typo_away_is_named(name, found, lookalike):
    assert place_of(name).name == found
    assert f"{found} may be a typo. It could also mean {lookalike}." in notes(name)


def test_a_lookalike_that_is_also_the_rival_is_named_once():
    assert notes("Cordova").count("It could also mean Córdoba") == 1


@pytest.mark.parametrize(
    "name",
    ["Cortland, NY", "Košíře", "ENRI", "Hamburg", "Zermatt", "Aspen", "Capri", "Kos", "Corfu"],
)
def test_no_lookalike_is_named_for_a_place_that_is_plainly_meant(name):
    assert "typo" not in notes(name)


def test_two_letters_are_too_little_for_an_obscure_name():
    result = search("Ab")
    assert (result.matches, result.suggestions[0].name) == ((), "Ibb")


# Airports


@pytest.mark.parametrize("is_down", [False, True], ids=["geocoder up", "geocoder down"])
def test_airports_are_found_by_code_and_by_name(geocoder, is_down):
    geocoder.is_down = is_down
    airports = {
        "KPHL": ["PHL"],
        "KAUS": ["AUS"],
        "KSAN": ["SAN"],
        "KORD": ["ORD", "KORD", "O'Hare", "ORD airport"],
        "KAPA": ["KAPA"],
        "KS21": ["KS21"],  # It has the form of a British postcode.
        "KJFK": ["jfk", "JFK Airport", "New York airport"],
        "KLGA": ["LaGuardia"],
        "KBOS": ["Boston Logan", "Logan Airport, Boston"],
        "EGLL": ["Heathrow", "LHR", "Heathrow, London", "Heathrow, UK", "London airport"],
        "LFPG": ["Paris CDG"],
        "YAMK": ["ADO"],
        "EHAM": ["Schiphol"],
        "EDDM": ["Flughafen München", "Munich Airport"],
    }
    expected = {name: f"airport:{code}" for code, names in airports.items() for name in names}
    assert {name: place_of(name).id for name in expected} == expected


def test_an_airports_full_name_wins_over_its_citys_larger_airport():
    assert place_of("Miami Regional Airport").region == "Oklahoma"
    assert place_of("Miami airport").name == "Miami International Airport"


@pytest.mark.parametrize(
    ("name", "town"),
    [
        ("USA", "Washington"),
        ("Usa", "Washington"),
        ("NYC", "New York City"),
        ("LON", "London"),
        ("Napa", "Napa"),
        ("Orly", "Orly"),
        ("Luton", "Luton"),
    ],
)
def test_an_airport_does_not_take_an_everyday_name(name, town):
    place = place_of(name)
    assert (place.name, place.kind) == (town, "town")
    assert "Airport" not in notes(name)


def test_a_joining_word_and_two_letters_are_too_little_for_an_airport():
    assert not search("Dĩ nA").matches
    assert place_of("de Gaulle").id == "airport:LFPG"


# Peaks, parks and islands


@pytest.mark.parametrize(
    ("name", "kind", "region"),
    [
        ("Ben Nevis", "mountain", "Scotland"),
        ("Snowdon", "mountain", "Wales"),
        ("Mt. Rainier", "mountain", "Washington"),
        ("Mount Kilimanjaro", "mountain", "Kilimanjaro"),
        ("Everest", "mountain", None),
        ("Central Park", "park", "New York"),
        ("Central Park, New York", "park", "New York"),
        ("Yosemite", "park", "California"),
        ("Disney World", "park", "Florida"),
        ("Long Island", "island", "New York"),
        ("Skye", "island", "Scotland"),
        ("Capri", "town", "Campania"),
        ("Banff", "town", "Alberta"),
        ("Park City", "town", "Utah"),
        ("Huntington Beach", "town", "California"),
        ("Brooklyn", "town", "New York"),
        ("Brighton", "town", "England"),
        ("Gudauri", "town", "Mtskheta-Mtianeti"),
    ],
)
def test_a_place_without_people_does_not_lose_for_that(name, kind, region):
    place = place_of(name)
    assert (place.kind, place.region or None) == (kind, region)


def test_an_island_says_that_it_is_not_a_town(geocoder):
    geocoder.hits = [{"id": 1, "name": "Bigisle", "feature_code": "ISL", "latitude": 41}]
    assert "a point near its centre" in notes("Bigisle")


# Countries, regions and counties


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
def test_a_country_or_region_says_which_point_was_used(name, country, note):
    assert place_of(name).country_code == country
    assert note in notes(name)


@pytest.mark.parametrize(
    ("name", "towns", "note"),
    [
        ("Włochy", {"Rome"}, "Italy is a country"),
        ("Allemagne", {"Berlin"}, "Germany is a country"),
        ("日本", {"Tokyo"}, "Japan is a country"),
        ("Trinidad & Tobago", {"Port of Spain"}, "Trinidad and Tobago is a country"),
        ("Cornwall, UK", {"Truro", "Redruth", "St Austell", "Falmouth"}, "Cornwall is a county"),
        ("Yorkshire", {"Leeds", "Sheffield", "York", "Harrogate"}, "Yorkshire is a county"),
        ("Saint Clair County, MI", {"Port Huron"}, "Saint Clair County is a county"),
        ("Kerala", {"Thiruvananthapuram"}, "Kerala is a region"),
        ("Merseyside", {"Liverpool"}, "Merseyside is a county"),
        ("DC", {"Washington"}, "District of Columbia is a region"),
        ("d.c.", {"Washington"}, "District of Columbia is a region"),
        ("nsw", {"Sydney"}, "New South Wales is a region"),
        ("WA", {"Seattle"}, "Washington is a region"),
        ("OR", {"Portland"}, "Oregon is a region"),
        ("NC", {"Charlotte"}, "North Carolina is a region"),
        ("SA, Australia", {"Adelaide"}, "South Australia is a region"),
        ("County Kerry", {"Tralee"}, "Kerry is a county"),
        ("Orange County, CA", {"Anaheim"}, "Orange County is a county"),
        ("Orange County, FL", {"Orlando"}, "Orange County is a county"),
    ],
)
def test_an_area_is_answered_for_a_town_in_it(name, towns, note):
    town = place_of(name).name
    assert town in towns
    assert f"{note}, so this is for {town}." in notes(name)


@pytest.mark.parametrize("text", ["me", "ok", "CA"])
def test_a_states_code_that_is_also_a_word_or_a_countrys_is_not_guessed_at(text):
    assert not search(text).matches


@pytest.mark.parametrize(("code", "countries"), [("IL", {"US", "IL"}), ("PA", {"US", "PA"})])
def test_a_code_of_both_a_state_and_a_country_offers_just_those(code, countries):
    assert {place.country_code for place in search(code).suggestions} == countries


@pytest.mark.parametrize(("code", "country"), [("TAS", "UZ"), ("SA", "SA")])
def test_an_airport_or_a_far_larger_country_keeps_its_code_and_the_state_is_named(code, country):
    assert place_of(code).country_code == country
    assert "also that of a region in Australia" in notes(code)


def test_a_county_named_after_its_town_means_the_town():
    assert "county" not in notes("Cologne")


def test_an_area_of_one_kind_is_not_taken_for_another():
    assert place_of("Lake County, IL").name == "Waukegan"
    assert not search("Lake District").matches


def test_a_region_that_only_the_geocoder_knows_says_that_it_is_not_a_town(geocoder):
    region = {"id": 1, "name": "Elkland", "feature_code": "RGN", "latitude": 40, "longitude": -78}
    geocoder.hits = [region]
    assert place_of("Elkland").kind == "area"
    assert "Elkland is a region, not a town" in notes("Elkland")


def test_each_countrys_own_name_leads_into_it():
    countries = [each for each in gazetteer.countries() if each.seat]
    elsewhere = {
        each.name for each in countries if place_of(each.name).country_code != each.country_code
    }
    assert len(countries) > 200
    assert elsewhere == {"Georgia"}  # The state is larger, and the summary names the country.


# Who is asking

LONDON_ONTARIO, TORONTO, VANCOUVER = (42.98, -81.25), (43.65, -79.38), (49.28, -123.12)
BOSTON = (42.36, -71.06)


def for_caller(name, country="", home=None, **known):
    bias = Bias(country, home and point_at(*home), **known)
    result = ties.for_caller(search(name).shortlist(), bias)
    best, *rivals = (match.place for match in result.matches)
    return Resolved(best, tuple(rivals), result.remarks, result.area)


@pytest.mark.parametrize(
    ("name", "known", "region", "reason", "rival"),
    [
        ("Newcastle", {"country": "GB"}, "England", "the user's country", "Newcastle, New South"),
        ("Birmingham", {"country": "US"}, "Alabama", "the user's country", "Birmingham, England"),
        ("2000", {"country": "BE"}, "Vlaams Gewest", "the user's country", "Sydney"),
        ("Cornwall", {"country": "CA"}, "Ontario", "the user's country", "Cornwall, United King"),
        ("WA", {"country": "AU"}, "Western Australia", "the user's country", "Washington"),
        ("Portland", {"home": BOSTON}, "Maine", "the user's home", "Portland, Oregon"),
        ("London", {"home": LONDON_ONTARIO}, "Ontario", "the user's home", "London, England"),
        ("Cambridge", {"home": VANCOUVER}, "Ontario", "the user's home", "Cambridge, England"),
        ("Halifax", {"country": "GB", "country_source": "hint"}, "England", "the client's", "H"),
        ("Hamilton", {"country": "NZ", "country_source": "server"}, "Waikato", "this server", "H"),
    ],
)
def test_the_caller_breaks_a_tie_and_is_told_so(name, known, region, reason, rival):
    found = for_caller(name, **known)
    assert found.place.region == region
    why, _, rivals = choice_notes(found).partition("It could also mean ")
    assert f"was chosen because of {reason}" in why
    assert rivals.startswith(rival)


@pytest.mark.parametrize(
    ("name", "known"),
    [
        *((name, {"country": "US"}) for name in ("Paris", "Athens", "Florence", "Heathrow")),
        ("Lebanon", {"country": "US"}),
        ("Washington", {"country": "GB"}),
        ("Cambridge", {"country": "AU"}),
        ("London", {"country": "CA", "home": VANCOUVER}),
        ("London", {"country": "CA", "home": TORONTO}),
        ("Bali", {"country": "FR"}),
        ("Bali", {"country": "IN"}),
        ("Paris, TX", {"country": "FR"}),
        ("Richmond, CA", {"country": "CA", "home": VANCOUVER}),
        ("Paris 75460", {"country": "FR"}),
        ("SAN", {"country": "ML"}),
    ],
)
def test_the_caller_overrules_neither_fame_nor_what_was_written(name, known):
    found = for_caller(name, **known)
    assert found.place == place_of(name)
    assert "was chosen" not in choice_notes(found)


@pytest.mark.parametrize(
    ("name", "country", "rival"),
    [("London", "CA", "London, Ontario"), ("Perth", "GB", "Perth, Scotland")],
)
def test_the_callers_own_namesake_is_named_when_it_loses(name, country, rival):
    assert rival not in notes(name)
    assert f"could also mean {rival}" in choice_notes(for_caller(name, country))


def test_the_remarks_and_the_area_are_those_of_the_winner():
    county, town = for_caller("Surrey", "GB"), for_caller("Cornwall", "CA")
    assert (county.area, town.area) == (("Surrey", "GB-SRY"), None)
    assert choice_notes(county).startswith("Surrey is a county, so this is for")
    assert "county" not in choice_notes(town)


def test_a_country_keeps_its_town_among_many_larger_namesakes(geocoder):
    def hit(number, country, people):
        where = {"latitude": number, "country_code": country, "timezone": "UTC"}
        return {"id": number, "name": "Elkville", "population": people} | where

    geocoder.hits = [*(hit(number, "US", 9000) for number in range(1, 60)), hit(60, "IE", 2000)]
    assert len(search("Elkville").contenders) == 30
    assert for_caller("Elkville", "IE").place.id == "geonames:60"


# The simulated geocoder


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
def test_the_demos_geocoder_is_as_strict_as_the_real_one(name, language, first):
    assert next((hit.name for hit in client.search(name, language)), None) == first
