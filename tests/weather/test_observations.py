"""get_observations, through the endpoint. It is Friday 25 December, unless a recording says."""

import json
import re

import pytest

from tests.harness.airport_reports import group, layers, metar, taf
from tests.harness.needs import facts
from tools.weather.sources.aviation_weather import client, simulator
from weathermcp.simulation import Behaviour, Response
from weathermcp.upstream import budget

pytestmark = pytest.mark.once

FAIR = {"wdir": 240, "wspd": 10, "visib": "6+", "clouds": layers("SCT030")}


@pytest.fixture(autouse=True)
def christmas_morning(clock):
    clock("2026-12-25T09:20Z")


@pytest.fixture
def paths(upstreams):
    """Each of the service's two paths, with calls, a script and a handler of its own."""
    behaviours = {"/metar": Behaviour(), "/taf": Behaviour()}

    def respond(call):
        own = behaviours[call.path]
        own.calls.append(call)
        return own.script.pop(0) if own.script else (own.handler or simulator.respond)(call)

    upstreams["aviation_weather"].handler = respond
    return behaviours


@pytest.fixture
def metars(paths):
    return paths["/metar"]


@pytest.fixture
def tafs(paths):
    return paths["/taf"]


@pytest.fixture
def ask(mcp):
    return lambda city, **arguments: mcp.answer("get_observations", city=city, **arguments)


def recorded(name):
    return (facts() / "captures/aviationweather" / name).read_bytes()


def always(service, body, status=200):
    service.handler = lambda call: Response(body, status)


def says(answer, *phrases):
    assert [each for each in phrases if each not in answer["summary"]] == [], answer["summary"]


def test_ceiling_and_visibility_at_kapa_at_10_tomorrow(ask, sky, clock):
    clock("2026-12-25T19:20Z")
    # 10:00 in Denver is 17:00 UTC. A spread of 2°C puts the cloud at 800 ft.
    snow = {"code": 71, "cloud_cover": 100, "humidity": 90, "visibility": 3200}
    sky({"2026-12-26T17:00Z": snow, "2026-12-26T18:00Z": snow})
    answer = ask("KAPA", start="2026-12-26T10:00")
    says(
        answer,
        "Saturday 26 December, 10:00-11:00. Forecast (TAF of Fri 10:40): IFR, ceiling 800 ft "
        "(244 m), visibility 3.22 km (2 mi), light snow",
        "Not for flight planning",
    )
    assert (answer["station"]["id"], answer["source"]["provider"]) == ("KAPA", "aviationweather")
    says(ask("KAPA", start="tomorrow 9am"), "09:00-10:00. ", "): VFR, no ceiling")
    says(
        ask("KAPA", start="tomorrow 18:00"),
        "18:00-19:00. The airport's forecast does not reach that time",
        "to Sat 17:00",
    )
    says(ask("KAPA", start="tomorrow"), "covers only part", "00:00-17:00: VFR to IFR")


def test_is_it_foggy_at_heathrow(ask, sky, clock):
    sky({"2026-12-25T09:00Z": {"code": 45, "visibility": 300}})
    answer = ask("Heathrow")
    says(
        answer,
        "09:00. Measured 20 minutes ago: fog, 10°C",
        "visibility 300 m, ceiling 200 ft (61 m), LIFR",
        "Fri 09:20-10:00 at times LIFR",
    )
    assert answer["observed"]["condition_code"] == "fog"
    clock("2026-12-25T10:05Z")
    says(ask("Heathrow"), "5 minutes ago", "no fog, visibility 10 km or more")


def test_a_recorded_report_and_forecast(ask, metars, tafs, clock):
    clock("2026-07-29T14:45Z")
    always(metars, recorded("metar-us.json"))
    always(tafs, recorded("taf-kjfk.json"))
    answer = ask("JFK", units="imperial", wind_unit="kn")
    assert answer["observed"] == {
        **{"time": "2026-07-29T09:51-04:00", "temperature": 75, "dew_point": 66.9, "humidity": 76},
        **{"conditions": "Broken cloud", "condition_code": "partly_cloudy", "pressure": 29.54},
        **{"wind_speed": 7, "wind_direction": 290, "ceiling": 3300, "flight_category": "VFR"},
        **{"visibility": 10, "visibility_bound": "at_least"},
        "raw": json.loads(recorded("metar-us.json"))[1]["rawOb"],
    }
    units = answer["units"]
    assert (units["wind_speed"], units["visibility"], units["ceiling"]) == ("kn", "mi", "ft")
    names = ("change", "probability", "wind_speed", "visibility", "ceiling", "flight_category")
    assert [
        (row["start"][8:13], row["end"][8:13], *map(row.get, names)) for row in answer["forecast"]
    ] == [
        ("29T11", "29T14", None, None, 8, 6, 3500, "VFR"),
        ("29T11", "29T14", "TEMPO", None, 8, 6, 1500, "MVFR"),
        ("29T14", "30T08", "FM", None, 10, 6, 3500, "VFR"),
        ("29T15", "29T21", "PROB", 30, 10, 3, 3500, "MVFR"),
        ("30T08", "30T14", "FM", None, 12, 6, 2500, "MVFR"),
    ]
    says(answer, "54 minutes ago", "Wed 15:00-21:00 30% chance of MVFR", "from Thu 08:00 MVFR")
    says(
        ask("JFK", start="4pm", units="imperial"),
        "16:00-17:00. Forecast (TAF of Wed 10:37): VFR, possibly MVFR at times",
        "visibility 3 mi, light rain showers, mist",
    )
    assert (len(metars.calls), len(tafs.calls)) == (1, 1)


def test_recorded_stations_that_come_twice_and_have_no_forecast(ask, metars, tafs, clock):
    clock("2026-09-27T12:40Z")
    always(metars, json.loads(recorded("metar-asia-pacific.json"))[::-1])
    empty = json.loads(recorded("taf-204-with-headers.json"))
    always(tafs, empty["body"].encode(), empty["status_code"])
    changi = ask("WSSS")
    assert (changi["observed"]["temperature"], changi["observed"]["visibility"]) == (27, 10)
    assert changi["forecast"] == []
    says(changi, "WSSS has no current airport forecast")
    # 0.2° south of Brisbane's airport.
    brisbane = ask("-27.591,153.13")
    assert brisbane["station"] == {
        **{"id": "YBBN", "name": "Brisbane Intl", "distance_km": 22.2, "elevation_m": 3}
    }
    assert "wind_direction" not in brisbane["observed"]
    says(brisbane, "22 km away", "far away", "height is not known", "calm", "40 minutes ago")


def test_either_state_may_hold_during_a_gradual_change(ask, tafs):
    becoming = group("BECMG", 12, 18, becomes=14, clouds=layers("OVC008"))
    always(tafs, [taf(group(None, 6, 12, **FAIR), becoming)])
    says(ask("EGLL", start="13:00"), "VFR to IFR", "becoming (by 14:00) IFR", "Either state")
    says(ask("EGLL", start="14:00"), "14:00-15:00. ", "): IFR, ceiling 800 ft")
    says(ask("EGLL", start="05:00"), "does not cover", "already passed")


def test_a_long_forecast_keeps_the_text_small_and_its_worst_in_sight(mcp, tafs):
    wet = {"visib": 2.49, "wxString": "+SHRA BR", "wdir": 200, "wspd": 25, "wgst": 45}
    showers = [
        group("TEMPO", hour, hour + 1, **wet, clouds=layers(f"BKN0{hour}"))
        for hour in range(10, 34)
    ]
    fog = group("PROB", 35, 36, probability=30, visib=0.12, wxString="FG")
    always(tafs, [taf(group(None, 6, 36, **FAIR), *showers, fog, station="KSGF")])
    result = mcp.result("get_observations", city="Springfield")
    assert len(result["content"][0]["text"].encode()) < 2500
    assert len(result["structuredContent"]["forecast"]) == 26
    says(result["structuredContent"], "VFR, possibly LIFR at times", "with a risk of fog")


def test_a_shortened_forecast_has_the_weather_that_lasts_under_what_it_leaves_out(ask, tafs):
    showers = [
        group("TEMPO", hour, hour + 1, clouds=layers(f"BKN0{hour}")) for hour in range(10, 29)
    ]
    always(tafs, [taf(group(None, 6, 36, **FAIR), *showers)])
    assert re.search(r"From \w+ \d\d:00: VFR, possibly MVFR at times\.", ask("EGLL")["summary"])


def test_an_airport_with_no_report_does_not_become_another(ask, metars):
    metars.script = [Response(b"", 204), Response([metar("EGWU", 51.553, -0.418, **FAIR)])]
    answer = ask("EGLL")
    says(answer, "has no recent report. All of this is for another station: EGWU Arpt")
    assert answer["place"]["id"] == "airport:EGLL"


def test_an_old_report_and_an_expired_forecast(ask, metars, tafs):
    always(metars, [metar(hour=4.3)])
    always(tafs, [taf(group(None, 0, 9, **FAIR))])
    answer = ask("EGLL")
    says(answer, "about 5 hours ago", "That report is old", "no current airport forecast")
    assert (answer["observed"].keys(), answer["forecast"]) == ({"time"}, [])
    assert "no fog" not in answer["summary"]


def test_a_station_far_below_a_summit(ask, metars):
    always(metars, [metar("EGXX", 56.82, -5.1, elev=20)])
    answer = ask("Ben Nevis")  # It is 1,345 m high.
    says(answer, "The station is 1300 m lower", "may be quite different")


def test_the_search_crosses_the_date_line_and_gives_up_in_the_ocean(mcp, ask, metars):
    assert ask("-16.7,179.99")["station"]["id"] == "NFNM"  # At 179.88 west.
    metars.calls.clear()
    assert "No station within 150 km" in mcp.refusal("get_observations", city="-45,-130")
    assert len(metars.calls) == 2


def test_a_reply_that_was_cut_off_is_followed_by_a_smaller_box(ask, metars):
    crowd = [metar(f"X{number:03}", 51.7, 0) for number in range(400)]
    metars.script = [Response(crowd), Response([metar("NEAR", 51.52, 0)])]
    assert ask("51.5,0")["station"]["id"] == "NEAR"
    assert metars.calls[1].query["bbox"].split(",")[::2] == ["51.3", "51.7"]


def test_failing_forecasts_spoil_no_observation(ask, tafs):
    always(tafs, b"<html>Down for maintenance</html>")
    for city in ("EGLL", "EGLL", "EGLL", "EGKK"):  # Three failures open a breaker.
        answer = ask(city, start="15:00")
        assert ("temperature" in answer["observed"], "forecast" in answer) == (
            True,
            False,
        )
        says(answer, "could not be fetched right now, so this says nothing of that time")


def test_in_an_outage_the_age_is_still_the_reports(mcp, ask, metars, tafs, clock):
    ask("EGLL")
    always(metars, {"status": "error", "error": "Invalid"}, 400)
    always(tafs, b"<html>Bad Gateway</html>", 502)
    clock("2026-12-25T09:50Z")
    answer = ask("EGLL")
    says(answer, "Stale:", "50 minutes ago", "That forecast is stale")
    assert (answer["source"]["stale"], "30 minutes" in answer["summary"]) == (True, False)
    clock("2026-12-25T13:00Z")
    assert "unavailable" in mcp.refusal("get_observations", city="EGLL")


def test_no_minute_can_hold_over_100_requests(mcp, ask, metars):
    budget.spend(client.QUOTA, 48, budget.LIVE)
    ask("EGLL")
    assert "budget of calls for this minute" in mcp.refusal("get_observations", city="EGKK")
    assert len(metars.calls) == 1


def test_a_date_weeks_ahead_is_not_promised_a_forecast(mcp):
    assert "about 30 hours" in mcp.refusal("get_observations", city="EGLL", start="2027-03-01")
