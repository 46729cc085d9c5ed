"""The parts of the place search on their own: ranking, postcodes and spellings."""

import pytest

from tools.weather.domain import names
from tools.weather.domain.location import Location
from tools.weather.places import query, ranking
from tools.weather.places.query import spellings_of
from tools.weather.places.ranking import Candidate


def place(number=1, **fields):
    """Each lies 111 km north of the one before."""
    where = {"latitude": number, "longitude": 0, "timezone": "UTC"}
    return Location(id=f"geonames:{number}", name="Elkville", **where | fields)


@pytest.mark.parametrize(
    ("evidence", "weight"),
    [
        ({}, 1000),
        ({"match": "code"}, 1000),
        ({"match": "everyday"}, 1000),
        ({"match": "short"}, 500),
        ({"fame": 3}, 1000),
        ({"fame": 160}, 2000),
        ({"fame": 160, "match": "other"}, 20),
        ({"fame": 160, "place": place(is_district=True)}, 2000),
        ({"match": "stem"}, 100),
        ({"match": "part"}, 20),
        ({"match": "other"}, 20),
        ({"place": place(is_district=True)}, 250),
        ({"has_same_accents": True}, 4000),
        ({"is_in_named_region": True}, 5000),
        ({"match": "short", "has_same_accents": True, "is_in_named_region": True}, 10_000),
    ],
)
def test_each_piece_of_evidence_has_its_weight(evidence, weight):
    candidate = Candidate(place(), 999, "own")._replace(**evidence)
    assert ranking.likelihood(candidate) == pytest.approx(weight)


def test_a_postcode_or_a_demotion_outweighs_any_size():
    village, capital = Candidate(place(1), 50, "own"), Candidate(place(2), 30_000_000, "own")
    assert ranking.ranked([village, capital])[0].size == capital.size
    assert ranking.ranked([capital, village._replace(has_postcode=True)])[0].size == 50
    assert ranking.ranked([capital._replace(is_demoted=True), village])[0].size == 50


def test_a_place_is_ranked_once_by_its_best_evidence():
    best = Candidate(place(), 10, "own")
    assert ranking.ranked([best._replace(match="other"), best]) == [best]


@pytest.mark.parametrize(
    ("fields", "size"),
    [
        ({"population": 70}, 70),
        ({"feature": "MT", "elevation_m": 4478}, 44_780),
        ({"feature": "MT"}, 5000),
        ({"feature": "PRK"}, 5000),
        ({"feature": "ISL"}, 15_000),
        ({"feature": "ISL", "population": 900_000}, 900_000),
    ],
)
def test_a_place_without_people_counts_as_a_town(fields, size):
    assert ranking.size_of(place(**fields)) == size


@pytest.mark.parametrize(
    ("rival", "is_close"),
    [
        (Candidate(place(2), 10_000, "own"), True),
        (Candidate(place(2), 9000, "own"), False),
        (Candidate(place(2, latitude=1.1), 90_000, "own"), False),  # The same weather.
        (Candidate(place(2, latitude=1.1, feature="MT"), 5000, "own"), True),
        (Candidate(place(2, feature="PRK"), 5000, "own"), True),
        (Candidate(place(2, feature="PRK"), 5000, "part"), False),
    ],
)
def test_a_call_is_close_at_a_tenth_or_between_kinds(rival, is_close):
    assert ranking.is_close_call(Candidate(place(), 100_000, "own"), rival) is is_close


@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("10001", ["10001"]),
        ("10001-1234", ["10001-1234", "10001"]),
        ("SW1A 1AA", ["SW1A 1AA", "SW1A"]),
        ("sw1a1aa", ["sw1a1aa", "sw1a"]),
        ("M1 1AE", ["M1 1AE", "M1"]),
        ("M5V 3L9", ["M5V 3L9", "M5V"]),
        ("D02 X285", ["D02 X285", "D02"]),
        ("1012 AB", ["1012 AB", "1012"]),
        ("114 55", ["114 55"]),
        ("Paris", []),
        ("66", []),
    ],
)
def test_a_postcode_is_tried_whole_and_then_by_its_first_half(text, forms):
    assert query.postcode_forms(text) == forms


@pytest.mark.parametrize(
    ("text", "words", "postcode"),
    [
        ("New York, NY 10001", "New York NY", "10001"),
        ("75001 Paris", "Paris", "75001"),
        ("London SW1A 1AA, UK", "London UK", "SW1A 1AA"),
        ("Surrey V3T 1V8", "Surrey", "V3T 1V8"),
        ("Dublin D02 X285", "Dublin", "D02 X285"),
        ("1600 Main Street 20500", "1600 Main Street", "20500"),
        ("100 Mile House", "100 Mile House", ""),
    ],
)
def test_a_postcode_is_found_among_words(text, words, postcode):
    rest, found = query.split_postcode(text)
    assert (rest.replace(",", " ").split(), found) == (words.split(), postcode)


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("Saint Tropez", "Saint-Tropez"),
        ("St Tropez", "Saint-Tropez"),
        ("Saint Moritz", "St. Moritz"),
        ("St. Ives", "St Ives"),
        ("Ft. Bragg", "Fort Bragg"),
        ("Palm-Springs", "Palm Springs"),
        ("L’Aquila", "L'Aquila"),
        ("St David's", "Saint David’s"),
        ("La Roche sur Foron", "La Roche-sur-Foron"),
    ],
)
def test_one_of_the_spellings_begins_the_listed_name(typed, listed):
    first, *others = (each.text for each in spellings_of(typed, "en"))
    assert first == typed
    assert any(listed.lower().startswith(each.lower()) for each in others)
    assert names.key_of(typed) == names.key_of(listed)


@pytest.mark.parametrize(
    ("name", "language", "languages"),
    [
        ("Zermatt", "en", ["en"]),
        ("Monaco", "it", ["it", "en"]),
        ("Церматт", "en", ["ru", "uk", "en"]),
        ("渋谷", "ja", ["ja", "zh", "en"]),
        ("75001", "fr", ["en"]),
    ],
)
def test_a_name_is_searched_in_the_callers_language_then_in_those_of_its_script(
    name, language, languages
):
    assert [each.language for each in spellings_of(name, language)] == languages
