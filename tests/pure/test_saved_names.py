"""How a caller's text is compared with saved names, and how a country is read."""

import pytest

from tools.weather.profiles import values
from tools.weather.profiles.saved import fold, means_home


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        (
            "Site 4",
            ["site 4", "SITE4", " Site\u00a0 4 ", "site-4", "Site #4", "site four", "Ｓite ４"],
        ),
        ("The Café", ["cafe", "at the cafe", "Cafe\u0301", "my café."]),
        ("Mum\u2019s", ["mum's", "Mums"]),
        ("Mast 012", ["mast twelve", "Mast 12"]),
        ("Warehouse", ["Ware\u00adhouse", "ware\u200dhouse", "\u200eWarehouse", "ware house"]),
        ("St Mary's A&E", ["Saint Marys A and E"]),
        ("Tromsø", ["tromso"]),
        ("Straße", ["STRASSE"]),
        ("東京本社", ["東京本社 "]),
    ],
)
def test_spellings_of_one_name(name, typed):
    assert {fold(each) for each in typed} == {fold(name)}


@pytest.mark.parametrize(
    "names",
    [
        ("Site 12", "Site 1-2", "Site 1", "Site 21"),
        ("Km 1.05", "Km 1.5", "Km 105", "Km 10", "Km 0"),
        ("02134", "2134"),
        ("Block A", "Block A+", "Block"),
        ("काम", "कम"),
        ("かき", "かぎ"),
        ("The", "At", "My"),
    ],
)
def test_different_names_stay_apart(names):
    assert len({fold(each) for each in names}) == len(names)


@pytest.mark.parametrize(
    "text", ["Home, WA", "Homer", "Rome", "ME", "ICI", "Hereford", "None, Italy"]
)
def test_a_place_is_not_the_home(text):
    assert not means_home(text)


@pytest.mark.parametrize(
    ("text", "code"),
    [("gb", "GB"), ("UK", "GB"), ("USA", "US"), ("Deutschland", "DE"), ("CA", "CA"), ("no", "NO")],
)
def test_a_country_by_its_code_or_its_name(text, code):
    assert values.country_of(text) == code
