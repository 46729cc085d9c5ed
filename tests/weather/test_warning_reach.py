"""Which places, areas, windows and seas a warning reaches, in every tool that carries warnings."""

import pytest

from tests.harness.meteoalarm import coded, info, message, serving
from tools.weather.sources.open_meteo import simulator
from weathermcp.simulation import Response

pytestmark = pytest.mark.once

NONE = "No official warning is out"
NUREMBERG = coded("Stadt Nürnberg", "DE150")
KIEL_BAY = coded("Flensburg bis Fehmarn", "DE808")


@pytest.fixture(autouse=True)
def warn(upstreams, clock, sky, monkeypatch):
    """`warn(info(…), …)` makes each the one hazard of a message, in every country's feed."""
    clock("2026-12-25T11:20Z")
    sky(gusts=10)
    monkeypatch.setattr(simulator, "_is_by_the_sea", lambda *point: True)  # Kiel too.

    def arrange(*infos):
        messages = (message(each, identifier=str(number)) for number, each in enumerate(infos))
        upstreams["meteoalarm"].handler = serving(*messages)

    arrange()
    return arrange


def square(name, south, west, size):
    north, east = south + size, west + size
    corners = [(south, west), (north, west), (north, east), (south, east), (south, west)]
    return {"areaDesc": name, "polygon": [" ".join(f"{y},{x}" for y, x in corners)]}


def districts(rows):
    return [row["area"] for row in rows]


@pytest.mark.parametrize("level", ["red", "yellow"])
def test_a_window_that_a_warning_touches_says_so_first(mcp, warn, sky, level):
    sky({"2026-12-25T19:00Z": {"precipitation": 3}})
    warn(info(level))
    result = mcp.result("find_weather_window", city="Glasgow", start="today", max_precipitation=0)
    answer = result["structuredContent"]
    assert answer["summary"].endswith(
        f"11:00-24:00. Official warning: Storm ({level}) until Friday 18:00. A warning touches 1 "
        "of the 2 windows. 2 windows (dry): 11:00-19:00 (under a warning); 20:00-24:00."
    )
    assert [each.get("warning") for each in answer["windows"]] == [f"Storm ({level})", None]
    assert [each["level"] for each in answer["warnings"]] == [level]
    assert f"Storm ({level})|2026-12-25 11:00" in result["content"][0]["text"].replace(" | ", "|")
    assert "Warning by Met Office" in answer["source"]["attribution"]


def test_a_window_tells_no_warnings_from_unknown_ones(mcp, warn):
    warn(info(), info("red", area=[{"areaDesc": "The Clyde"}], expires="2026-12-25T14:00:00Z"))
    unsure = mcp.answer("find_weather_window", city="Edinburgh", start="today")
    assert (unsure.get("warnings"), unsure["unmatched_areas"]) == (None, ["The Clyde"])
    assert unsure["summary"].split(". ")[1].startswith("Storm (red) is out for The Clyde")
    assert unsure["windows"][0]["warning"] == "perhaps Storm (red)"
    assert mcp.answer("find_weather_window", city="Glasgow", start="sunday")["warnings"] == []
    assert "warnings" not in mcp.answer("find_weather_window", city="Mumbai")


@pytest.mark.parametrize("asked", [{}, {"start": "today"}])
def test_the_sea_has_the_warnings_of_its_port_and_of_the_water_off_it(mcp, warn, asked):
    warn(info("red", area=[KIEL_BAY]), info("yellow", event="Ice", area=[coded("Kiel", "DE418")]))
    answer = mcp.answer("get_marine", city="Kiel", **asked)
    assert [each["event"] for each in answer["warnings"]] == ["Storm", "Ice"]
    assert answer["warnings"][0]["area"] == "Flensburg bis Fehmarn"
    assert answer["summary"].split(". ")[1].startswith("Official warnings: Storm (red) for Flensb")
    assert mcp.answer("get_marine", city="Kiel", start="sunday")["warnings"] == []


@pytest.mark.parametrize("tool", ["get_marine", "find_weather_window", "get_alerts"])
def test_a_point_beyond_territorial_waters_has_the_warnings_of_its_sea_area(mcp, warn, tool):
    warn(info("red", area=[KIEL_BAY]), info(event="Ice", area=[coded("Kiel", "DE418")]))
    summary = mcp.answer(tool, city="54.6,10.4")["summary"]
    assert ("Storm (red)" in summary, "Ice" in summary) == (True, False)


@pytest.mark.parametrize("tool", ["get_marine", "find_weather_window"])
def test_good_hours_where_no_source_has_warnings_do_not_read_as_safe(mcp, tool):
    assert "warnings are not known" in mcp.answer(tool, city="Sydney")["summary"]


def test_no_warning_for_a_point_ashore_is_no_all_clear_for_the_sea(mcp):
    answer = mcp.answer("get_marine", city="Miami")
    assert ("warnings" in answer, NONE in answer["summary"]) == (False, False)
    assert "not an all-clear for the sea" in answer["summary"]


@pytest.mark.parametrize(
    ("port", "inland", "sea"),
    [("Kiel", "Neumünster", KIEL_BAY), ("Aberdeen", "Dundee", square("Forth", 57, -1.95, 0.4))],
)
def test_a_warning_at_sea_is_mentioned_in_its_port(mcp, warn, port, inland, sea):
    warn(info(area=[sea]))
    alerts, forecast = (mcp.answer(tool, city=port) for tool in ("get_alerts", "get_forecast"))
    assert (alerts["status"], "warnings" in forecast) == ("not_covered", False)
    for answer in (alerts, forecast):
        assert answer["unmatched_areas"] == [sea["areaDesc"]]
        assert f"Storm (orange) is out for {sea['areaDesc']}" in answer["summary"]
    assert mcp.answer("get_alerts", city=inland)["status"] == "none"
    assert len(mcp.answer("get_marine", city=port)["warnings"]) == 1


@pytest.mark.parametrize(
    ("area", "other", "warned"),
    [
        ("Bavaria", "Hesse", NUREMBERG),
        ("Germany", None, NUREMBERG),
        ("Lower Saxony", "Saxony-Anhalt", coded("Kreis Lüchow-Dannenberg", "DE122")),
        ("Brittany, France", "Normandy", coded("Finistère", "FR522", "NUTS3")),
        ("Scotland", "Wales", square("The Cairngorms", 57, -3.8, 0.1)),
        ("Cornwall, England", "Kent, England", square("Land's End", 50, -5.8, 0.3)),
        ("Croatia", None, coded("Zadarska", "HR023")),
        ("Luxembourg", None, square("The north", 50, 6, 0.1)),  # Its capital has the same name.
        ("Istria County", "Zadar County", coded("Istarska", "HR028")),
    ],
)
def test_an_area_has_the_warnings_of_all_its_districts(mcp, warn, area, other, warned):
    warn(info("red", area=[warned]))
    name = warned["areaDesc"]
    for tool in ("get_weather", "get_forecast", "find_weather_window"):
        answer = mcp.answer(tool, city=area)
        assert districts(answer["warnings"]) == [name]
        assert f"Storm (red) for {name} until" in answer["summary"].split(". ")[1]
    assert districts(mcp.answer("get_alerts", city=area)["alerts"]) == [name]
    compared = mcp.answer("compare_weather", cities=[area, other or "Mumbai"])["results"]
    assert districts(compared[0]["warnings"]) == [name]
    if other:
        assert compared[1]["warnings"] == []
        assert mcp.answer("get_alerts", city=other)["status"] == "none"


def test_each_district_keeps_its_own_times(mcp, warn):
    regen, fuerth = coded("Kreis Regen", "DE391"), coded("Kreis und Stadt Fürth", "DE020")
    warn(
        info(area=[NUREMBERG]), info(area=[fuerth]), info(area=[regen], expires="2026-12-25T15:00Z")
    )
    rows = mcp.answer("get_forecast", city="Bavaria")["warnings"]
    assert {row["area"]: row["ends"][11:16] for row in rows} == {
        "Stadt Nürnberg; Kreis und Stadt Fürth": "19:00",
        "Kreis Regen": "16:00",
    }


def test_a_forecast_for_norway_has_all_of_its_warnings(mcp, replay, upstreams):
    recorded = replay("met_norway", "met-alerts/blowing-snow.json", "2026-11-14T09:00Z")
    upstreams["met_norway"].handler = lambda call: Response(
        recorded | {"features": []} if "lat" in call.query else recorded
    )
    assert mcp.answer("get_forecast", city="Oslo")["warnings"] == []
    for tool in ("get_weather", "get_forecast"):
        assert districts(mcp.answer(tool, city="Norway")["warnings"]) == [
            "Parts of the mountins in Southern Norway"
        ]


@pytest.mark.parametrize("area", ["California", "Ontario, Canada", "USA"])
def test_none_at_one_point_of_an_area_is_no_all_clear(mcp, area):
    forecast = mcp.answer("get_forecast", city=area)
    comparison = mcp.answer("compare_weather", cities=[area, "Mumbai"])
    assert ("warnings" in forecast, "warnings" in comparison["results"][0]) == (False, False)
    for summary in (forecast["summary"], comparison["summary"]):
        assert (NONE in summary, "not an all-clear for all of" in summary) == (False, True)


def test_an_island_of_unknown_extent_is_clear_only_if_its_country_is(mcp, warn, clock):
    assert mcp.answer("get_forecast", city="Isle of Skye")["warnings"] == []
    clock("2026-12-25T11:30Z")
    warn(info(area=[square("Trotternish", 57.4, -6.4, 0.3)]), info(area=[square("Kent", 51, 0, 1)]))
    answer = mcp.answer("get_forecast", city="Isle of Skye")
    assert (answer.get("warnings"), answer["unmatched_areas"]) == (None, ["Trotternish"])
    assert "not an all-clear for all of" in answer["summary"]


@pytest.mark.parametrize(("feature", "words"), [("MT", "another country"), ("MTS", "for all of")])
def test_the_geocoders_kind_of_place_reaches_the_all_clear_rule(mcp, upstreams, feature, words):
    place = {"id": 1, "name": "Grenzort", "latitude": 45.8326, "longitude": 6.8652}
    place |= {"feature_code": feature, "country_code": "FR", "timezone": "Europe/Paris"}
    upstreams["open_meteo_geocoding"].script = [Response({"results": [place]})]
    answer = mcp.answer("get_alerts", city="Grenzort")
    assert (answer["status"], words in answer["summary"]) == ("not_covered", True)


@pytest.mark.parametrize(
    ("city", "status"),
    [("Zadar", "active"), ("44.03,15.61", "active"), ("Split", "none"), ("45.8,16", "none")],
)
def test_an_area_with_no_outline_is_matched_by_the_places_own_region(mcp, replay, city, status):
    recorded = replay("meteoalarm", "meteoalarm/croatia-hungary.json", "2026-10-27T13:00Z")
    assert recorded["warnings"][0]["alert"]["info"][0]["area"][0]["areaDesc"] == "Zadarska"
    assert mcp.answer("get_alerts", city=city)["status"] == status


def test_an_area_that_is_called_after_a_town_may_reach_further(mcp, warn):
    warn(info(area=[coded("Zadar", "HR099")]))
    assert mcp.answer("get_alerts", city="Zadar")["status"] == "active"
    assert mcp.answer("get_alerts", city="Šibenik")["unmatched_areas"] == ["Zadar"]


@pytest.mark.parametrize("tool", ["get_alerts", "get_weather"])
def test_an_unmatched_warning_names_its_hazard_and_colour(mcp, warn, tool):
    warn(
        info("yellow", event="Rain", area=[{"areaDesc": "The Glens"}]),
        info("red", area=[{"areaDesc": "The Clyde"}]),
    )
    assert (
        "Storm (red) is out for The Clyde; Rain (yellow) is out for The Glens. It is not known "
        "whether that includes Glasgow. This is not an all-clear."
    ) in mcp.answer(tool, city="Glasgow")["summary"]


def test_one_warning_under_two_ids_is_one_alert(mcp, warn):
    warn(info(), info(), info(description="Trees may fall."))
    assert "2 active alerts" in mcp.answer("get_alerts", city="Glasgow")["summary"]


def test_a_warning_in_force_that_is_sent_again_with_a_later_start_is_one_alert(mcp, warn):
    warn(*(info(onset=f"2026-12-25T{begins}Z") for begins in ("08:00", "08:05", "15:00")))
    summary = mcp.answer("get_alerts", city="Glasgow")["summary"]
    assert "1 active alert and 1 alert still to come" in summary


def test_one_american_warning_under_two_ids_is_one_alert(mcp, replay, upstreams):
    recorded = replay("nws", "nws/siskiyou-heat-advisory.json", "2026-08-05T22:00Z")
    recorded["features"].append({"properties": recorded["features"][0]["properties"] | {"id": "2"}})
    upstreams["nws"].handler = lambda call: Response(recorded)
    assert len(mcp.answer("get_alerts", city="41.5,-122.5")["alerts"]) == 1


def test_coordinates_that_share_a_time_zone_with_a_covered_country_get_no_all_clear(mcp):
    pristina, nis = "42.66,21.16", "43.32,21.9"
    assert [mcp.answer("get_alerts", city=each)["status"] for each in (pristina, nis)] == [
        "not_covered",
        "none",
    ]


@pytest.mark.parametrize(
    ("altitude", "ceiling", "heights"),
    [(0, 2743, {}), (800, 2743, {"above_m": 800}), (0, 183, {"below_m": 183})],
)
def test_a_norwegian_warning_keeps_its_heights(mcp, replay, upstreams, altitude, ceiling, heights):
    recorded = replay("met_norway", "met-alerts/blowing-snow.json", "2026-11-14T09:00Z")
    recorded["features"][0]["properties"] |= {
        "altitude_above_sea_level": altitude,
        "ceiling_above_sea_level": ceiling,
    }
    upstreams["met_norway"].handler = lambda call: Response(recorded)
    for tool, field in (("get_alerts", "alerts"), ("get_weather", "warnings")):
        (row,) = mcp.answer(tool, city="61.1,8.5")[field]
        assert {name: row[name] for name in row.keys() & {"above_m", "below_m"}} == heights
