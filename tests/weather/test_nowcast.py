"""The next two hours in get_weather. It is Friday 25 December, 11:20 UTC, and 12:20 in Oslo."""

import threading
import time
from datetime import datetime
from email.utils import formatdate

import orjson
import pytest

from tests.harness.background import finish_background_fetches
from tests.harness.forecasts import pin_every_place
from tests.harness.weather import hours, rain, snow
from tools.weather.datasets import nowcasts, refresh, warning_checks
from tools.weather.domain.location import parse_coordinates
from tools.weather.sources.met_norway import simulator as met_norway
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from tools.weather.sources.open_meteo.forecast import FORECAST_SOURCE
from weathermcp.datasets.background import BackgroundFetch
from weathermcp.datasets.sources import Wanted
from weathermcp.simulation import Response
from weathermcp.upstream import budget
from weathermcp.upstream.models import Observation

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]

NO_RADAR = "There is no radar data right now, only hourly."
NO_MODEL = "There is no 15-minute model data right now, only hourly."


@pytest.fixture
def rates(upstreams, sky):
    """`rates({"11:40": 2, "12:10": 0})` sets the mm an hour from each UTC time on."""
    sky()

    def arrange(changes):
        at = {datetime.fromisoformat(f"2026-12-25T{t}Z").timestamp(): changes[t] for t in changes}
        upstreams.state["rates"] = lambda now: [0, *(at[t] for t in at if t <= now)][-1]

    return arrange


def radar_calls(backup):
    return [call for call in backup.calls if "nowcast" in call.path]


def asked_blocks(primary):
    return [[name for name in ("hourly", "minutely_15") if name in c.query] for c in primary.calls]


def quota_used():
    return budget.used(open_meteo.quota())["day"]


def test_a_first_call_says_when_radar_has_rain_start_and_stop(says, sky, rates, settings):
    settings.FORECAST_WARNINGS = False  # They would credit MET Norway too.
    rates({"11:40": 3, "12:20": 0})
    sky(hours("2026-12-25T11:00Z", 2, **rain(1)))
    said = "Rain starts in about 20 minutes, at 12:40, and stops around 13:20; about 2 mm by 14:15"
    answer = says("get_weather", [f"{said} (radar). Next 24 hours"], city="Oslo")
    assert answer["next_2_hours"] == {
        "kind": "radar",
        "precipitation": 2,
        "starts": "2026-12-25T12:40+01:00",
        "ends": "2026-12-25T13:20+01:00",
    }
    assert "MET Norway" in answer["source"]["attribution"]


def test_a_first_call_has_the_model_in_one_request_that_weighs_under_2_8(says, sky, primary):
    sky(hours("2026-12-25T12:00Z", 1, **rain(2.54)))
    said = "Rain starts in about 40 minutes, at 06:00, and stops around 07:00; about 0.1 in by"
    answer = says(
        "get_weather", [said, "(15-minute model). Next 24"], city="Chicago", units="imperial"
    )
    assert answer["next_2_hours"] == {
        "kind": "model",
        "precipitation": 0.1,
        "starts": "2026-12-25T06:00-06:00",
        "ends": "2026-12-25T07:00-06:00",
    }
    finish_background_fetches()
    assert asked_blocks(primary) == [["hourly", "minutely_15"]]
    variables = sum(
        len(primary.calls[0].query[block].split(","))
        for block in ("current", "hourly", "minutely_15")
    )
    assert quota_used() == pytest.approx(variables / 10 * 17 / 14)
    assert quota_used() <= 2.8


@pytest.mark.parametrize("city", ["London", "Amsterdam", "Tokyo", "Reykjavik"])
def test_hourly_data_promises_no_minutes(mcp, sky, primary, backup, city):
    sky(hours("2026-12-25T12:00Z", 1, **rain(2)))
    answer = mcp.answer("get_weather", city=city)
    assert "next_2_hours" not in answer
    assert "minute" not in answer["summary"]
    assert (asked_blocks(primary), radar_calls(backup)) == ([["hourly"]], [])


@pytest.mark.parametrize(
    ("city", "changes", "said", "known"),
    [
        ("Berlin", {}, "Dry for the next 2 hours (15-minute model).", {"precipitation": 0}),
        ("Oslo", {}, "Dry for the next 110 minutes (radar).", {"precipitation": 0}),
        (
            "Berlin",
            {"11:00": 2},
            "Rain goes on for at least the next 2 hours; about 4 mm by 14:20",
            {"precipitation": 4},
        ),
        (
            "Oslo",
            {"11:00": 6, "11:30": 0, "12:45": 2},
            "Rain stops in about 10 minutes, at 12:30, with more from 13:45; about 2 mm",
            {"precipitation": 2, "ends": "2026-12-25T12:30+01:00"},
        ),
        (
            "Oslo",
            {"11:35": 1, "12:00": None, "12:05": 0},
            "Rain starts in about 15 minutes, at 12:35; not known after 13:00 (radar).",
            {"starts": "2026-12-25T12:35+01:00"},
        ),
        ("Oslo", {"12:00": None}, "Dry for the next 35 minutes; not known after 13:00", {}),
    ],
)
def test_spells_and_gaps(says, rates, clock, city, changes, said, known):
    clock("2026-12-25T11:20:01Z")
    rates(changes)
    field = says("get_weather", [said], city=city).get("next_2_hours")
    assert field == ({"kind": "radar" if city == "Oslo" else "model"} | known if known else None)


def test_snow_is_called_snow(says, sky):
    sky(hours("2026-12-25T12:00Z", 3, **snow(1)))
    says("get_weather", ["Snow starts in about 40 minutes", "as water"], city="Helsinki")


def test_a_disagreement_is_said(says, sky, rates):
    sky(**rain(1))
    rates({})
    current = "The current conditions differ."
    hourly = "The hourly forecast differs: it is wetter."
    says("get_weather", [f"minutes (radar). {current} {hourly} Next 24"], city="Stockholm")


@pytest.mark.parametrize(
    "state",
    [
        {"radar_coverage": "no coverage"},
        {"radar_coverage": "temporarily unavailable"},
        {"rates": lambda instant: None},
        {"radar_delay": 20 * 60},
    ],
)
def test_missing_or_old_radar_is_not_dry(says, upstreams, state):
    upstreams.state.update(state)
    answer = says("get_weather", [NO_RADAR], city="Stockholm")
    assert "next_2_hours" not in answer
    assert "MET Norway" not in answer["source"]["attribution"]


def test_a_point_outside_the_radars_area_is_asked_about_once(says, backup):
    backup.handler = lambda call: Response(b"Outside", 422)
    for _ in range(2):
        says("get_weather", [NO_RADAR], city="Copenhagen")
    assert len(radar_calls(backup)) == 1


def test_minutes_count_from_now_and_radar_is_fetched_every_five(says, rates, clock, backup):
    rates({"11:40": 2})
    for _ in range(3):  # The third answer is from the response cache.
        says("get_weather", ["starts in about 20 minutes"], city="Oslo")
    clock("2026-12-25T11:24Z")
    says("get_weather", ["starts in about 15 minutes"], city="Oslo")
    assert len(radar_calls(backup)) == 1
    rates({"11:30": 2})
    clock("2026-12-25T11:26Z")
    says("get_weather", ["starts in about 5 minutes"], city="Oslo")
    assert radar_calls(backup)[1].headers["If-Modified-Since"] == "Fri, 25 Dec 2026 11:20:00 GMT"


def test_radar_is_not_asked_before_its_reply_expires_nor_used_after_five_minutes(
    says, clock, backup
):
    def lasting(call):
        response = met_norway.respond(call)
        response.headers["Expires"] = formatdate(time.time() + 600, usegmt=True)
        return response

    backup.handler = lasting
    says("get_weather", ["(radar)"], city="Stockholm")
    clock("2026-12-25T11:26Z")
    says("get_weather", [NO_RADAR], city="Stockholm")
    assert len(radar_calls(backup)) == 1


def test_after_five_minutes_the_model_alone_is_fetched_for_one_call(says, rates, clock, primary):
    says("get_weather", ["Dry for the next 2 hours"], city="Paris")
    first = quota_used()
    rates({"11:45": 2})
    clock("2026-12-25T11:24Z")
    says("get_weather", ["Dry for the next 2 hours"], city="Paris")
    clock("2026-12-25T11:26Z")
    for _ in range(2):
        says("get_weather", ["Rain starts in about 20 minutes"], city="Paris")
    assert asked_blocks(primary)[1:] == [["minutely_15"]]
    assert quota_used() - first == pytest.approx(1)


def test_a_failing_model_is_not_served_stale_and_leaves_forecasts_alone(
    mcp, says, clock, primary, monkeypatch
):
    mcp.answer("get_weather", city="Paris")
    clock("2026-12-25T11:26Z")
    primary.handler = lambda call: (
        simulated.forecast(call) if "hourly" in call.query else Response(b"Not JSON")
    )
    for _ in range(5):
        monkeypatch.setattr("weathermcp.datasets.background._failed_at", {})
        assert "next_2_hours" not in says("get_weather", [NO_MODEL], city="Paris")
    assert asked_blocks(primary).count(["minutely_15"]) == 3  # Then its own breaker is open.
    assert Observation.objects.exclude(failure="").get().service == "open_meteo_forecast/nowcast"
    assert nowcasts.failing_nowcasts().endswith(": its reply could not be read")
    assert mcp.answer("get_weather", city="Rome")["source"]["provider"] == "open-meteo"


def test_damaged_quarter_hours_do_not_spoil_their_forecast(says, primary):
    def damaged(call):
        response = simulated.forecast(call)
        response.body["minutely_15"]["precipitation"][3] = "wet"
        return response

    primary.handler = damaged
    assert says("get_weather", [NO_MODEL], city="Paris")["source"]["provider"] == "open-meteo"


@pytest.mark.parametrize("place", ["48,11", "10,10"])
def test_a_caller_is_charged_what_its_forecast_weighs(place):
    with budget.as_a_tenant("caller") as costs:
        FORECAST_SOURCE.fetch(Wanted(parse_coordinates(place)))
    assert costs == [pytest.approx(quota_used())]


def test_the_model_leaves_three_quarters_of_the_quota(mcp, says, clock, primary):
    mcp.answer("get_weather", city="Paris")
    clock("2026-12-25T11:26Z")
    budget.spend(open_meteo.quota(), 150, budget.LIVE)  # Of 600 a minute.
    says("get_weather", [NO_MODEL], city="Paris")
    assert len(primary.calls) == 1
    says("get_weather", ["(15-minute model)"], city="Berlin")


def test_the_model_is_not_asked_while_open_meteo_is_down(says, primary):
    primary.fault = "html"
    says("get_weather", [NO_MODEL], city="Paris")
    assert ["minutely_15"] not in asked_blocks(primary)


def test_slow_radar_holds_no_forecast_up_and_is_in_the_next_answer(says, backup, monkeypatch):
    answered = threading.Event()
    backup.handler = lambda call: answered.wait(10) and met_norway.respond(call)
    monkeypatch.setattr(warning_checks, "WAIT_SECONDS", 0)
    monkeypatch.setattr(warning_checks, "begin", lambda *_: warning_checks.WarningCheck("off"))
    for _ in range(2):  # The response cache now has it.
        says("get_weather", [NO_RADAR], city="Stockholm")
    answered.set()
    finish_background_fetches()
    says("get_weather", ["(radar)"], city="Stockholm")


def test_the_wait_for_the_model_counts_from_the_start_of_the_call(mcp, clock, monkeypatch):
    mcp.answer("get_weather", city="Paris")
    clock("2026-12-25T11:26Z")
    waits = []
    monkeypatch.setattr(
        BackgroundFetch, "result_within", lambda fetch, wait: waits.append((fetch.name, wait))
    )
    mcp.answer("get_weather", city="Paris")
    (wait,) = [wait for name, wait in waits if name.startswith("nowcast")]
    assert wait < warning_checks.WAIT_SECONDS


def test_the_refresh_and_other_tools_ask_for_no_nowcast(mcp, clock, primary, backup):
    for city in ("Paris", "Oslo"):
        mcp.answer("get_forecast", city=city)
    pin_every_place()
    clock("2026-12-25T11:49Z")
    refresh.refresh_due()
    assert (asked_blocks(primary)[2:], radar_calls(backup)) == ([["hourly"]], [])


def test_the_recorded_radar_of_trondheim(says, replay, sky):
    sky()
    replay("met_norway", "met-nowcast/trondheim-rain-coming.json", "2023-08-14T18:17Z")
    said = "Rain starts in about 45 minutes, at 21:00; about 2 mm by 22:10 (radar)."
    answer = says("get_weather", [said, "differs: it is drier"], city="Trondheim")
    # Its 14 rates add up to 20.2 mm an hour, and each lasts a twelfth of an hour.
    assert answer["next_2_hours"] == {
        "kind": "radar",
        "precipitation": 1.7,
        "starts": "2023-08-14T21:00+02:00",
    }


@pytest.mark.parametrize("city", ["Oslo", "Stockholm", "Springfield"])
def test_an_answer_of_summary_detail_has_it_and_stays_small(mcp, sky, rates, city):
    sky(**snow(1))
    rates({"11:30": 2, "11:45": 0, "12:00": 1, "12:15": 0, "12:30": 1})
    result = mcp.result("get_weather", city=city, detail="summary")
    assert result["structuredContent"]["next_2_hours"]["starts"]
    assert len(orjson.dumps(result["structuredContent"])) <= 1500
