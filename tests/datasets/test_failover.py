"""Fresh data, then the fallback's, then stale data. Turning to the fallback loses no hours."""

import pytest

from tests.harness.forecasts import pin_every_place, provider
from tools.weather import tasks
from weathermcp.datasets.models import StoredData
from weathermcp.history.models import Record
from weathermcp.storage import memory

# The simulated MET Norway's last period, fetched at 10:40 on the 25th, ends here.
SEAM = "Sunday 3 January 06:00"


@pytest.fixture
def after_a_failure(mcp, primary, clock, sky):
    """Open-Meteo forecast 10 °C at 10:00. It fails at 10:40, and MET Norway forecasts 4 °C."""
    clock("2026-12-25T10:00Z")
    sky(temperature=10)
    mcp.answer("get_weather", city="London")
    pin_every_place()
    clock("2026-12-25T10:40Z")
    sky(temperature=4)
    primary.fault = "html"


def forecast(mcp, **arguments):
    return mcp.answer("get_forecast", city="London", **arguments)


@pytest.mark.usefixtures("after_a_failure")
@pytest.mark.parametrize("by", ["a caller", "the refresh"])
def test_each_hour_has_the_newest_data_and_older_hours_are_labelled(mcp, by):
    if by == "the refresh":
        tasks.refresh_forecasts()
        assert StoredData.objects.get(dataset="forecast").provider == "met-norway"
    near, far = forecast(mcp, start="2026-12-27", days=2), forecast(mcp, start="2027-01-07", days=1)
    memory.clear_all()
    whole = forecast(mcp, days=15)

    highs = [day["temperature_max"] for day in whole["daily"]]
    assert highs == [10] + [4] * 8 + [10] * 6  # Today began at 10 °C, and 3 January ends so.
    assert [day["date"] for day in whole["daily"][1:] if day.get("incomplete")] == []
    assert (
        f"From {SEAM} on, this is an older forecast for London, fetched 40 min" in whole["summary"]
    )
    assert "This is an older forecast for London" in far["summary"]
    assert "older" not in near["summary"]
    sources = [answer["source"] for answer in (near, whole, far)]
    assert [(each["provider"], each["fetched_at"][11:16], each["stale"]) for each in sources] == [
        ("met-norway", "10:40", False),
        ("met-norway", "10:00", True),
        ("open-meteo", "10:00", True),
    ]
    assert ["Open-Meteo" in each["attribution"] for each in sources] == [False, True, True]
    for today in (forecast(mcp, days=1), mcp.answer("get_weather", city="London")):
        assert "Hours before Friday 25 December 10:00 are from an older" in today["summary"]
        assert ("Open-Meteo" in today["source"]["attribution"], today["source"]["stale"]) == (
            True,
            False,
        )
    compared = mcp.answer("compare_weather", cities=["London", "London, UK"], start="2027-01-07")
    assert compared["results"][0]["stale"] is True
    window = mcp.answer("find_weather_window", city="London", start="2027-01-07", max_wind_speed=99)
    assert all("older forecast" in each["summary"] for each in (compared, window))


@pytest.mark.usefixtures("after_a_failure")
def test_no_total_comes_from_the_older_hours_alone(mcp, sky):
    sky(temperature=-3, precipitation=1, snowfall=0.7, code=73)
    whole = forecast(mcp, days=15)
    assert "snowfall" not in whole["totals"]
    assert "mm as water" in whole["summary"]
    assert " cm" not in whole["summary"]
    assert whole["daily"][-1]["snowfall"] == 0


@pytest.mark.usefixtures("after_a_failure")
def test_older_hours_last_through_a_long_outage_until_they_are_too_old(
    mcp, backup, clock, settings
):
    settings.FORECAST_FRESH_SECONDS = 60
    forecast(mcp)
    for now, age in (
        ("25T11:15", "75 minutes"),
        ("25T11:50", "110 minutes"),
        ("26T09:00", "23 hours"),
    ):
        clock(f"2026-12-{now}Z")
        assert f"fetched {age} ago" in forecast(mcp, start="2027-01-07")["summary"]
    assert backup.calls[2].headers["If-Modified-Since"] == "Fri, 25 Dec 2026 11:00:00 GMT"
    clock("2026-12-26T10:30Z")
    assert "does not cover that time" in mcp.refusal(
        "get_forecast", city="London", start="2027-01-07"
    )


@pytest.mark.usefixtures("after_a_failure")
@pytest.mark.parametrize("by", ["a caller", "the refresh"])
def test_back_to_open_meteo_soon_after_it_returns(mcp, primary, backup, clock, by):
    forecast(mcp)
    clock("2026-12-25T10:41Z")
    sources = [forecast(mcp)["source"] for _ in range(3)]
    assert {(each["provider"], each["stale"]) for each in sources} == {("met-norway", False)}
    assert (len(primary.calls), len(backup.calls)) == (3, 1)
    primary.fault = None
    clock("2026-12-25T10:44Z")
    if by == "the refresh":
        tasks.refresh_forecasts()
        assert StoredData.objects.get(dataset="forecast").provider == "open-meteo"
    whole = forecast(mcp, days=15)
    assert (whole["source"]["provider"], whole["source"]["stale"]) == ("open-meteo", False)
    assert {day["temperature_max"] for day in whole["daily"]} == {4}


def test_the_order_of_answers(mcp, primary, backup, clock, sky):
    sky({"2026-12-26T09:00Z": {"temperature": -3}})
    clock("2026-12-25T10:00Z")
    assert provider(mcp) == "open-meteo"
    primary.fault = "html"
    clock("2026-12-25T10:29Z")
    assert provider(mcp) == "open-meteo"
    clock("2026-12-25T10:31Z")
    assert provider(mcp) == "met-norway"
    backup.fault = "html"
    clock("2026-12-26T09:31Z")
    stale = mcp.answer("get_weather", city="London")
    assert stale["summary"].startswith("Stale: this data is 23 hours old")
    assert (stale["current"]["time"], stale["current"]["temperature"]) == (
        "2026-12-26T09:00+00:00",
        -3,
    )
    clock("2026-12-26T10:32Z")
    assert "unavailable right now" in mcp.refusal("get_weather", city="London")
    results = Record.objects.order_by("time").values_list("cache", flat=True)
    assert list(results) == ["miss", "hit", "miss", "stale", "miss"]
