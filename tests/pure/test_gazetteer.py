"""The gazetteer's data and its queries. The ids are GeoNames', and the codes ISO's."""

import pytest

from data import regions as region_files
from tools.weather import gazetteer
from tools.weather.domain.names import key_of
from tools.weather.gazetteer.file import select


@pytest.fixture(scope="module")
def by_iso_code():
    return {each.iso_code: each for each in gazetteer.subdivisions() if each.iso_code}


@pytest.fixture(scope="module")
def town_counties():
    return region_files.town_counties()


def test_a_misspelt_macron_is_corrected_and_a_real_combining_mark_is_kept():
    capital = "Al \u2018\u0100\u015fimah"
    assert gazetteer.cities_named("amman")[0].region == capital
    assert capital in [each.area.name for each in gazetteer.areas_named(capital)]
    assert gazetteer.cities_named("kirtipur")[0].name == "K\u012brtipur"
    assert gazetteer.cities_named("salalah")[0].region == "Z\u0327uf\u0101r"


def test_a_region_has_its_names_and_codes(by_iso_code):
    bavaria = by_iso_code["DE-BY"]
    assert (bavaria.name, bavaria.country_code, bavaria.is_region) == ("Bayern", "DE", True)
    assert (bavaria.geonames_id, bavaria.geonames_code) == (2951839, "DE.02")
    assert "Bavaria" in bavaria.aliases


@pytest.mark.parametrize(("country_code", "count"), [("DE", 16), ("CA", 13), ("CH", 26)])
def test_a_country_has_all_its_regions(by_iso_code, country_code, count):
    regions = [each for each in by_iso_code.values() if each.is_region]
    assert sum(each.country_code == country_code for each in regions) == count


def test_a_short_name_drops_what_iso_puts_after_a_comma(by_iso_code):
    assert by_iso_code["ES-MD"].short_name == "Madrid"


def test_a_county_is_not_a_region(by_iso_code):
    kent = by_iso_code["GB-KEN"]
    assert (kent.name, kent.is_region) == ("Kent", False)


@pytest.mark.parametrize(
    ("town_id", "county"),
    [
        pytest.param(4158928, "Broward County", id="Hollywood, Florida"),
        pytest.param(4887398, "Cook County", id="Chicago"),
        pytest.param(4250542, "Sangamon County", id="Springfield, Illinois"),
        pytest.param(5122432, "Tompkins County", id="Ithaca, New York"),
        pytest.param(2653877, "Kent", id="Canterbury, England"),
    ],
)
def test_a_town_has_its_county(town_counties, town_id, county):
    assert town_counties[town_id].name == county


def test_a_county_has_its_id_and_code(town_counties):
    broward = town_counties[4158928]
    assert (broward.geonames_id, broward.geonames_code) == (4149007, "US.FL.011")


def test_new_york_city_has_no_one_county(town_counties):
    assert 5128581 not in town_counties


def test_a_country_has_its_names():
    countries = region_files.country_names()
    bolivia = countries["BO"]
    assert bolivia.iso_name == "Bolivia, Plurinational State of"
    assert bolivia.official_name == "Plurinational State of Bolivia"
    assert bolivia.common_name == "Bolivia"
    assert "Ivory Coast" in countries["CI"].aliases


def test_a_city_is_found_by_its_id_and_by_a_name_in_any_language():
    munich = gazetteer.city(2867714)
    assert (munich.label, munich.timezone) == ("Munich, Bayern, Germany", "Europe/Berlin")
    assert gazetteer.cities_named("munchen") == gazetteer.cities_named("мюнхен") == [munich]


def test_a_town_too_small_to_be_a_city_can_still_be_a_seat():
    (saba,) = (
        name.area for name in gazetteer.areas_named("Saba") if name.area.country_code == "BQ"
    )
    assert saba.seat.name == "The Bottom"
    assert gazetteer.city(2657928) is None  # Zermatt.


@pytest.mark.parametrize("word", ["%", "_ew", "'", "Ne"])
def test_a_first_word_is_no_pattern_and_no_prefix(word):
    assert gazetteer.cities_with_first_word(word) == []


def test_a_first_word_finds_the_largest_cities_in_any_case():
    assert gazetteer.cities_with_first_word("nEW")[0].name == "New York City"


def test_the_file_was_built_with_todays_keys():
    """If this fails, run bin/build-gazetteer."""
    rows = select("SELECT name, key FROM city")
    assert len(rows) > 30_000
    assert [row["name"] for row in rows if key_of(row["name"]) != row["key"]] == []
