"""compare_weather: rankings and trips. It is Friday 25 December, 11:20 UTC."""

import pytest

from tests.harness.weather import hours, rain, snow
from tools.weather.sources.simulated_weather import Hour
from weathermcp.simulation import Response

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_places_are_ranked_over_the_hours_that_all_have(mcp, upstreams):
    upstreams.state["sky"] = lambda latitude, *_: Hour(precipitation=1.2 if latitude > 53 else 1)
    mcp.answer("get_weather", city="Bristol")
    upstreams["open_meteo_forecast"].fault = "html"  # So Leeds has MET Norway's nine days.
    answer = mcp.answer("compare_weather", cities=["Leeds", "Bristol"], start="2027-01-02", days=4)
    leeds, bristol = (each["totals"]["precipitation"] for each in answer["results"])
    assert (leeds, bristol) == (36, 96)
    assert "ranked over the 30 hours that all have" in answer["summary"]
    assert "Driest first: Bristol (30 mm); Leeds (36 mm)." in answer["summary"]


def test_a_trip_goes_forwards_and_a_leg_out_of_reach_fails_alone(mcp):
    cities, dates = ["Rome", "Milan", "Turin"], ["thursday", "friday", "2300-03-01"]
    results = mcp.answer("compare_weather", cities=cities, dates=dates)["results"]
    assert results[1]["first_date"] == "2027-01-01"
    assert "1900 to 2199" in results[2]["error"]
    assert "one entry for each city" in mcp.refusal("compare_weather", cities=cities, dates=["mon"])


@pytest.mark.parametrize("last", ["2027-01-08/2027-01-11", "2027-02-01"])
def test_a_trip_that_outruns_the_forecast_is_not_called_whole(mcp, last):
    answer = mcp.answer("compare_weather", cities=["Nice", "Rome"], dates=["tomorrow", last])
    assert answer["summary"].startswith("Only part of the trip has a forecast.")


def test_cities_as_text_are_refused_with_an_example(mcp):
    assert '["Nice", "Paris, TX"]' in mcp.refusal("compare_weather", cities="Nice, Rome")


def test_warmest_on_sunday_of_three_cities_and_a_bad_one(mcp, upstreams):
    by_latitude = {37: 18, 44: 13, 38: 19.5}
    sunday_noon = 1798372800
    upstreams.state["sky"] = lambda latitude, longitude, at: Hour(
        temperature=by_latitude[round(latitude)] if at == sunday_noon else 5
    )
    answer = mcp.answer(
        "compare_weather", cities=["Malaga", "Nice", "Qqqqzz", "Palermo"], start="Sunday"
    )
    assert [result.get("temperature_max") for result in answer["results"]] == [18, 13, None, 19.5]
    assert "not found" in answer["results"][2]["error"]
    assert (
        "by the high: Palermo, Sicilia, Italy (20°C); Málaga, Andalucía, Spain (18°C); Nice"
        in answer["summary"]
    )


def test_what_to_pack_for_three_cities(says, skies):
    skies(
        {
            41.9: {"2026-12-29T12:00Z": {"temperature": 17}, "2026-12-30T12:00Z": rain(30)},
            43.8: {"2026-12-30T12:00Z": rain(6)},
            45.4: {"2027-01-01T05:00Z": {"temperature": -1}},
        }
    )
    says(
        "compare_weather",
        ["The whole trip: -1 to 17°C; wet in Florence.", "Wednesday 30 December: ", "6 mm"],
        cities=["Rome", "Florence", "Venice"],
        dates=["monday/tuesday", "wednesday", "thursday/friday"],
    )


def test_the_sunniest_of_three(says, skies):
    sunny = {38.7: 3, 36.7: 7, 43.7: 5}
    skies({at: hours("2026-12-27T09:00Z", sunny[at], sunshine=3600) for at in sunny})
    says(
        "compare_weather",
        [
            "December. Sunniest first: Málaga, Andalucía, Spain (7 h); Nice, ",
            "France (5 h); Lisbon, Lisboa, Portugal (3 h).",
        ],
        cities=["Lisbon", "Malaga", "Nice"],
        start="weekend",
        include=["sunshine"],
    )


@pytest.mark.parametrize(
    ("laramie", "words"),
    [
        (hours("2026-12-26T18:00Z", 3, **snow(4)), "Snowiest first: Laramie (12 cm); "),
        ({}, "No rain or snow is forecast in any of them."),
    ],
)
def test_snow_along_a_drive(says, skies, laramie, words):
    skies({41.3: laramie})
    route = ["Denver", "Cheyenne", "Laramie", "Rock Springs, WY", "Salt Lake City"]
    says("compare_weather", ["Saturday 26 December", words], cities=route, start="tomorrow")


def test_snow_or_warnings_along_a_drive(says, skies, upstreams):
    skies({41.3: hours("2026-12-26T18:00Z", 3, **snow(4))})
    blizzard = {"id": "1", "event": "Blizzard Warning", "severity": "Extreme"}
    blizzard |= {"onset": "2026-12-26T17:00:00Z", "ends": "2026-12-27T01:00:00Z"}
    upstreams["nws"].handler = lambda call: Response(
        {"features": [{"properties": blizzard}] if call.query["point"].startswith("41.3") else []}
    )
    route = ["Denver", "Cheyenne", "Laramie", "Rock Springs, WY", "Salt Lake City"]
    words = [
        "Snowiest first: Laramie (12 cm); ",
        "warning is out so far for Denver, Cheyenne, Rock Springs and Salt Lake",
    ]
    assert says("compare_weather", words, cities=route, start="tomorrow")["summary"].startswith(
        "Saturday 26 December. Official warning for Laramie: Blizzard Warning from Saturday 10:00 "
        "until Saturday 18:00."
    )
