"""The providers' real replies, served through the endpoint at the time that they were recorded."""

import json

import pytest

from tests.harness.needs import facts
from weathermcp.simulation import Response

pytestmark = pytest.mark.once


def test_a_forecast(mcp, replay):
    recorded = replay(
        "open_meteo_forecast", "open-meteo-forecast/toronto-16-days.json", "2026-07-31T09:20Z"
    )
    now = mcp.answer("get_weather", city="Toronto")["current"]
    assert (now["time"], now["temperature"], now["humidity"]) == (
        "2026-07-31T05:15-04:00",
        15.5,
        78,
    )
    days = mcp.answer("get_forecast", city="Toronto", days=16)["daily"]
    theirs = recorded["daily"]
    assert [day["temperature_max"] for day in days[:14]] == theirs["temperature_2m_max"][1:15]
    assert days[-1]["incomplete"]
    for ours, sunrise in zip(days, theirs["sunrise"][1:], strict=True):
        minutes = [int(time[11:13]) * 60 + int(time[14:16]) for time in (ours["sunrise"], sunrise)]
        assert abs(minutes[0] - minutes[1]) <= 2


def test_amounts_move_back_an_hour(mcp, replay):
    hourly = replay(
        "open_meteo_forecast", "open-meteo-forecast/andes-snow.json", "2026-07-31T09:20Z"
    )["hourly"]
    ours = mcp.answer("get_forecast", city="-33.43,-70.09", start="today", time_of_day="all")[
        "hourly"
    ]
    assert [hour["temperature"] for hour in ours] == hourly["temperature_2m"][:24]
    assert [hour["snowfall"] for hour in ours] == hourly["snowfall"][1:25]
    assert [hour["wind_gusts"] for hour in ours] == hourly["wind_gusts_10m"][1:25]
    assert all("snow" in hour["conditions"].lower() for hour in ours if hour["snowfall"] > 0.2)


def test_columns_of_nulls(mcp, replay):
    replay(
        "open_meteo_forecast", "open-meteo-forecast/toronto-null-columns.json", "2026-07-31T09:20Z"
    )
    assert "uv_index" not in json.dumps(mcp.answer("get_weather", city="Toronto"))


def test_polar_day(mcp, replay):
    recorded = replay(
        "open_meteo_forecast", "open-meteo-forecast/svalbard-polar-day.json", "2026-07-31T09:20Z"
    )
    answer = mcp.answer("get_forecast", city="78.21,15.7")
    assert answer["source"]["provider"] == "open-meteo"
    assert answer["daily"][0]["temperature_max"] == recorded["daily"]["temperature_2m_max"][0]
    assert "Midnight sun" in answer["summary"]


@pytest.mark.parametrize(
    ("capture", "status"),
    [
        ("not-covered-nan.txt", 200),
        ("day-16-nulls.json", 200),
        ("anchorage-imperial.json", 200),
        ("error-400-latitude.json", 400),
    ],
)
def test_replies_that_hold_no_usable_forecast_fail_over(mcp, replay, capture, status):
    replay("open_meteo_forecast", f"open-meteo-forecast/{capture}", "2026-10-18T20:00Z", status)
    assert mcp.answer("get_weather", city="Toronto")["source"]["provider"] == "met-norway"


def test_the_archive_over_a_clock_change(mcp, replay):
    hourly = replay(
        "open_meteo_archive", "open-meteo-archive/toronto-dst-fall.json", "2026-07-31T09:20Z"
    )["hourly"]
    (day,) = mcp.answer("get_weather_history", city="Toronto", start="2025-11-02")["daily"]
    its_25_hours = hourly["temperature_2m"][24:49]
    assert (day["temperature_min"], day["temperature_max"]) == (
        min(its_25_hours),
        max(its_25_hours),
    )
    assert day["sunrise"].startswith("2025-11-02T06:5")
    assert "incomplete" not in day


def test_met_norway(mcp, replay, upstreams):
    upstreams["open_meteo_forecast"].fault = "html"
    steps = replay("met_norway", "met-locationforecast/toronto-compact.json", "2026-07-31T09:20Z")[
        "properties"
    ]["timeseries"]
    blocks = [
        step["data"].get("next_1_hours") or step["data"].get("next_6_hours") for step in steps
    ]
    fallen = sum(block["details"]["precipitation_amount"] for block in blocks if block)
    days = mcp.answer("get_forecast", city="Toronto", days=16)["daily"]
    assert sum(day.get("precipitation", 0) for day in days) == pytest.approx(fallen)
    assert fallen > 0


def test_met_norways_complete_form(mcp, upstreams, clock):
    recorded = json.loads(
        (facts() / "captures/met-locationforecast/london-complete-with-headers.json").read_text()
    )
    upstreams["open_meteo_forecast"].fault = "html"
    upstreams["met_norway"].script = [Response(recorded["data"])]
    clock("2020-07-20T11:45Z")
    now = mcp.answer("get_weather", city="London")["current"]
    assert (now["temperature"], now["wind_speed"], now["conditions"], now["uv_index"]) == (
        18.8,
        8.3,
        "Clear",
        6.4,
    )
    assert not {"apparent_temperature", "wind_gusts"} & now.keys()


def test_air_quality(mcp, replay):
    recorded = replay(
        "open_meteo_air_quality", "open-meteo-air-quality/berlin.json", "2026-07-31T09:20Z"
    )
    answer = mcp.answer("get_air_quality", city="Berlin")
    assert "Air quality moderate now (European AQI 51)." in answer["summary"]
    assert (answer["current"]["us_aqi"], answer["current"]["us_aqi_category"]) == (52, "moderate")
    assert answer["current"]["pollen"]["mugwort"] == recorded["hourly"]["mugwort_pollen"][11]
    assert "CAMS" in answer["source"]["attribution"]
    replay("open_meteo_air_quality", "open-meteo-air-quality/toronto.json", "2026-07-31T09:20Z")
    assert "No pollen data" in mcp.answer("get_air_quality", city="Toronto")["summary"]


def test_marine(mcp, replay):
    replay("open_meteo_marine", "open-meteo-marine/north-sea.json", "2026-10-03T11:50Z")
    answer = mcp.answer("get_marine", city="53.04,3.96")
    assert (answer["current"]["wave_height"], answer["current"]["sea_temperature"]) == (0.76, 18.4)
    assert answer["daily"][0]["wave_height_max"] == 0.88
    assert "Waves 0.8 m" in answer["summary"]
    assert "sea 18°C" in answer["summary"]


@pytest.mark.parametrize(
    ("capture", "query", "first"),
    [
        ("london", "London, Kentucky", 4298960),
        ("toronto", "Toronto", 6167865),
        ("missing-fields", "Ile MacMurdo", 1546314),
        ("missing-fields", "Antarctica", 6255152),
    ],
)
def test_the_geocoder(mcp, replay, capture, query, first):
    recorded = replay(
        "open_meteo_geocoding", f"open-meteo-geocoding/{capture}.json", "2026-01-20T12:00Z"
    )
    answer = mcp.answer("find_place", query=query)
    (theirs,) = (hit for hit in recorded["results"] if hit["id"] == first)
    ours = answer["places"][0]
    assert "unavailable" not in answer["summary"]
    # The gazetteer has no counties, and populations of its own.
    assert (ours["id"], ours.get("county"), ours.get("population")) == (
        f"geonames:{first}",
        theirs.get("admin2"),
        theirs.get("population"),
    )


def test_the_geocoder_finding_nothing(mcp, replay):
    replay("open_meteo_geocoding", "open-meteo-geocoding/no-results.json", "2026-01-20T12:00Z")
    assert mcp.refusal("find_place", query="Zermatt").startswith("Place not found.")


def test_an_alert_ends_with_its_hazard_and_not_its_message(mcp, replay):
    replay("nws", "nws/siskiyou-heat-advisory.json", "2026-08-06T18:00Z")
    (alert,) = mcp.answer("get_alerts", city="41.73,-122.63")["alerts"]
    assert (alert["event"], alert["ends"]) == ("Heat Advisory", "2026-08-06T23:00-07:00")


def test_several_alerts_stay_apart_and_small(mcp, replay):
    replay("nws", "nws/seattle-four.json", "2026-08-05T21:20Z")
    result = mcp.result("get_alerts", city="Seattle")
    assert len({alert["id"] for alert in result["structuredContent"]["alerts"]}) == 4
    assert len(result["content"][0]["text"].encode()) < 2500


@pytest.mark.parametrize(
    ("service", "capture", "status", "city", "expected"),
    [
        ("nws", "nws/minneapolis-clear.json", 200, "Minneapolis", "none"),
        ("nws", "nws/out-of-bounds.json", 400, "35,-40", "not_covered"),
        ("met_norway", "met-alerts/blowing-snow.json", 200, "61.1,8.5", "active"),
    ],
)
def test_alert_statuses(mcp, replay, service, capture, status, city, expected):
    replay(service, capture, "2026-11-14T09:00Z", status)
    assert mcp.answer("get_alerts", city=city)["status"] == expected
