"""get_marine. It is Friday 25 December, 11:20 UTC."""

from datetime import UTC, datetime

import pytest

from tests.harness.weather import minutes_off

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


def test_waves_at_biarritz(mcp, upstreams):
    upstreams.state["values"] = {"wave_height": 3.05, "wave_direction": 310, "wave_period": 12}
    assert (
        "Waves 3.1 m from the NW every 12 s" in mcp.answer("get_marine", city="Biarritz")["summary"]
    )
    assert (
        mcp.answer("get_marine", city="Biarritz", units="imperial")["current"]["wave_height"] == 10
    )


def test_surf_and_wind_at_dawn(says, sky):
    # The simulator's waves are 0.3 m, and 0.08 m more for each km/h of wind.
    sky({"2026-12-26T14:00Z": {"wind_speed": 10, "wind_direction": 45}})
    dawn = {"city": "Huntington Beach", "start": "tomorrow", "time_of_day": "6"}
    says("get_marine", ["Saturday 26 December, 06:00-07:00", "Waves 1.1 m"], **dawn)
    (hour,) = says("get_forecast", ["06:00-07:00"], **dawn)["hourly"]
    assert (hour["wind_speed"], hour["wind_direction"]) == (10, 45)


def test_high_tide_in_brighton(says):
    answer = says("get_marine", ["Brighton, England", "not for navigation"], city="Brighton")
    # The simulator's sea is highest when its angle, plus the longitude, is a whole turn.
    period, now = 12.42 * 3600, datetime(2026, 12, 25, 11, 20, tzinfo=UTC).timestamp()
    turns = answer["place"]["longitude"] / 6.283185
    high = datetime.fromtimestamp(now + (-(now / period + turns) % 1) * period, UTC)
    assert minutes_off(answer["summary"], "high ", f"{high:%H:%M}") <= 5


def test_waves_over_a_day_and_a_sea_without_tides(mcp, sky, upstreams):
    # The simulator's waves are 0.3 m, and 0.08 m more for each km/h of wind.
    sky({"2026-12-27T14:00Z": {"wind_speed": 40}}, wind_speed=10)
    upstreams.state["values"] = {"sea_level_height_msl": 0.02}
    answer = mcp.answer("get_marine", city="Biarritz", start="sunday")
    assert "Waves 1.1 to 3.5 m, highest at 15:00" in answer["summary"]
    assert "No tides can be told" in answer["summary"]
    assert not {"tides", "hourly"} & answer.keys()
    assert "reaches only to" in mcp.refusal("get_marine", city="Biarritz", start="2027-01-05")


def test_the_summary_has_every_tide_of_the_asked_hours(mcp):
    answer = mcp.answer("get_marine", city="Lisbon", start="saturday night")
    times = [tide["time"][:16] for tide in answer["tides"]]
    that_night = [each for each in times if "2026-12-26T18:00" <= each < "2026-12-27T06:00"]
    assert len(that_night) == 2
    assert [each for each in that_night if each[11:] not in answer["summary"]] == []


def test_waves_that_have_passed_are_not_told_as_coming(says, sky):
    # The simulator's waves are 0.3 m, and 0.08 m more for each km/h of wind.
    windy = {"2026-12-25T03:00Z": {"wind_speed": 50}, "2026-12-27T14:00Z": {"wind_speed": 30}}
    sky(windy, wind_speed=10)
    words = ["Waves 1.1 m", "Building to 2.7 m on Sunday, after 4.3 m earlier today."]
    says("get_marine", words, city="Biarritz")
    words = ["Waves 1.1 m", "Outside these hours, waves reach 4.3 m."]
    says("get_marine", words, city="Biarritz", start="today")
