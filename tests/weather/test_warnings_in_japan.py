"""Japan's warnings through the endpoint: what is fetched, what is said, and when nothing is."""

import threading
from collections import Counter

import pytest

from tests.harness import jma as files
from tests.harness.background import finish_background_fetches
from tests.harness.client import Client
from tests.harness.jma import HACHIOJI, OSAKA, SHINJUKU, flood, warning_map
from tests.harness.watches import SCOPES, kinds, look
from weathermcp.health import checks
from weathermcp.simulation import Response

pytestmark = pytest.mark.once

TILES = {f"class20s_{number}.json" for number in range(10)}


@pytest.fixture
def jma(upstreams, clock):
    """JMA's files by their names. A test may replace one, or give a function that replies."""
    clock(files.NOW)
    served = dict.fromkeys(TILES, files.outlines())
    served |= {"map.json": warning_map(), "flood_xml.json": []}
    served["map_time.json"] = {"latestControlDatetime": files.NOW}

    def respond(call):
        file = served[call.path.rpartition("/")[2]]
        return file() if callable(file) else Response(file)

    upstreams["jma"].handler = respond
    return served


def fetched(upstreams):
    return Counter(call.path.rpartition("/")[2] for call in upstreams["jma"].calls)


def forecast(mcp, **arguments):
    """The answer that a forecast gives once the warnings have arrived."""
    mcp.answer("get_forecast", **arguments)
    finish_background_fetches()
    return mcp.answer("get_forecast", **arguments)


def test_a_town_gets_its_warning_in_english_or_japanese(mcp, jma):
    jma["map.json"] = warning_map({OSAKA: "03"})
    answer = mcp.answer("get_alerts", city="Osaka")
    assert answer["alerts"] == [
        {
            "id": "jma-03-2710000",
            "event": "Level 3 heavy rain warning",
            "severity": "Severe",
            "level": "orange",
            "area": "Osaka City",
            "sender": "Japan Meteorological Agency",
            "issued": "2026-10-31T15:30+09:00",
            "description": "注意してください。",
        }
    ]
    assert "出典：気象庁ホームページ" in answer["source"]["attribution"]
    (alert,) = mcp.answer("get_alerts", city="Osaka", language="ja")["alerts"]
    assert (alert["event"], alert["area"]) == ("レベル3大雨警報", "大阪市")
    assert mcp.answer("get_alerts", city="Yokohama")["status"] == "none"


def test_a_city_tells_of_the_warnings_in_the_prefecture_of_its_name(mcp, jma, clock):
    assert mcp.answer("get_alerts", city="Osaka")["summary"].endswith("alerts are in force.")
    clock("2026-10-31T06:36Z")
    jma["map_time.json"] = {"latestControlDatetime": "2026-10-31T06:35:00Z"}
    jma["map.json"] = warning_map({HACHIOJI: "03"})
    answer = mcp.answer("get_alerts", city="Tokyo")
    assert answer["status"] == "none"
    assert answer["summary"].endswith(
        "This is for the city, and not all of Tokyo region. "
        "Elsewhere in that: Level 3 heavy rain warning (orange) for Hachioji City."
    )


def test_the_files_are_shared_and_the_map_is_fetched_again_only_when_it_has_changed(
    mcp, jma, upstreams, clock
):
    for city in ("Osaka", "Tokyo", "Japan"):
        assert mcp.answer("get_alerts", city=city)["status"] == "none"
    assert fetched(upstreams) == Counter([*TILES, "map.json", "flood_xml.json"])

    upstreams["jma"].calls.clear()
    clock("2026-10-31T06:33Z")
    jma["flood_xml.json"] = [flood()]
    assert "Level 4 river flood" in mcp.answer("get_alerts", city="Tokyo")["summary"]
    assert fetched(upstreams) == Counter(["map_time.json", "flood_xml.json"])

    # The new time comes first with the old map, as it may from a cache on the way.
    jma["map_time.json"] = {"latestControlDatetime": "2026-10-31T06:35:00Z"}
    clock("2026-10-31T06:36Z")
    assert mcp.answer("get_alerts", city="Osaka")["status"] == "none"
    jma["map.json"] = warning_map({OSAKA: "03"}, at="2026-10-31T06:35:00Z")
    clock("2026-10-31T06:39Z")
    assert mcp.answer("get_alerts", city="Osaka")["status"] == "active"


def test_jma_is_neither_asked_nor_probed_until_someone_asks_about_japan(mcp, jma, upstreams):
    def is_watched():
        return any(check.name == "jma" for check in checks.upstreams())

    forecast(mcp, city="Miami")
    assert (fetched(upstreams), is_watched()) == ({}, False)
    mcp.answer("get_alerts", city="Osaka")
    assert is_watched()


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_map_that_has_been_still_for_six_hours_is_a_failure(mcp, jma, clock, is_stored):
    if is_stored:
        clock("2026-10-31T12:25Z")
        assert mcp.answer("get_alerts", city="Osaka")["status"] == "none"
    clock("2026-10-31T12:31Z")
    assert "not been updated in the last six hours" in mcp.refusal("get_alerts", city="Osaka")
    assert "warnings" not in forecast(mcp, city="Osaka")


def test_without_the_floods_the_other_warnings_are_given_but_no_all_clear(mcp, jma):
    jma["map.json"] = warning_map({OSAKA: "03"})
    jma["flood_xml.json"] = lambda: Response(b"Not Found", 404)
    assert mcp.answer("get_alerts", city="Osaka")["status"] == "active"
    answer = mcp.answer("get_alerts", city="Yokohama")
    assert (answer["status"], "not an all-clear" in answer["summary"]) == ("not_covered", True)
    assert [check.status for check in checks.upstreams() if check.name == "jma"] == ["ok"]


def test_a_damaged_file_of_outlines_is_a_failure_and_only_it_is_fetched_again(mcp, jma, upstreams):
    jma["class20s_5.json"] = {"features": [{}]}
    assert "could not be read" in mcp.refusal("get_alerts", city="Osaka")
    finish_background_fetches()
    upstreams["jma"].calls.clear()
    jma["class20s_5.json"] = files.outlines()
    assert mcp.answer("get_alerts", city="Osaka")["status"] == "none"
    assert fetched(upstreams) == {"class20s_5.json": 1}


def test_a_forecast_does_not_wait_for_the_outlines(mcp, jma):
    answered = threading.Event()
    jma["class20s_5.json"] = lambda: answered.wait(10) and Response(files.outlines())
    answer = mcp.answer("get_forecast", city="Osaka")
    answered.set()
    assert "Official warnings could not be checked just now" in answer["summary"]
    assert forecast(mcp, city="Osaka")["warnings"] == []


def test_an_old_advisory_that_still_stands_is_for_today_and_not_for_next_week(mcp, jma):
    old = warning_map({OSAKA: "21"}, at="2026-10-27T00:00:00Z")
    jma["map.json"] = [old[0], *warning_map()[1:]]
    today = forecast(mcp, city="Osaka", start="today")
    assert today["warnings"] == [
        {"event": "Dry air advisory", "severity": "Moderate", "level": "yellow"}
    ]
    assert "Official warning: Dry air advisory (yellow)." in today["summary"]
    assert forecast(mcp, city="Osaka", start="2026-11-05")["warnings"] == []


def test_the_country_and_a_prefecture_are_answered_in_whole(mcp, jma):
    jma["map.json"] = warning_map({HACHIOJI: "09", files.SOUTH_YOKOHAMA: "09"})
    answer = mcp.answer("get_alerts", city="Japan")
    assert answer["summary"].startswith("All of Japan")
    assert answer["alerts"][0]["area"] == "Hachioji City; Southern Yokohama City"
    (warning,) = forecast(mcp, city="Kanagawa Prefecture")["warnings"]
    assert warning["area"] == "Southern Yokohama City"


def test_a_watch_is_told_once_while_reports_repeat_a_warning(http, make_key, jma, clock):
    def look_at(instant, warned):
        clock(instant)
        jma["map.json"] = warning_map(warned, status="継続", at=instant)
        jma["map_time.json"] = {"latestControlDatetime": instant}
        return kinds(look()).count("warning")  # The jump in time is told too, as a gap in checks.

    mcp = Client(http, make_key("office", scopes=SCOPES))
    mcp.answer("watch_weather", name="Office", cities=["Tokyo"], warning_level="yellow")
    assert look_at("2026-10-31T07:00:00Z", {SHINJUKU: "10"}) == 1
    assert look_at("2026-10-31T16:00:00Z", {SHINJUKU: "10"}) == 0
    assert look_at("2026-11-03T16:00:00Z", {SHINJUKU: "10"}) == 0
    assert look_at("2026-11-03T17:00:00Z", {SHINJUKU: "03"}) == 1


@pytest.mark.parametrize(("gusts", "events"), [(20, []), (45, ["Storm warning"])])
def test_the_simulators_warnings_follow_its_weather(mcp, sky, gusts, events):
    sky(gusts=gusts)
    for city in ("Tokyo", "Sapporo", "Naha", "Japan"):
        answer = mcp.answer("get_alerts", city=city)
        assert [alert["event"] for alert in answer["alerts"]] == events
        assert answer["status"] == ("active" if events else "none")
