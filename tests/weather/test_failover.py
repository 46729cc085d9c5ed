"""Turning to the fallback loses nothing, and one place's trouble is its own."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tools.weather import tasks
from tools.weather.sources.met_norway import simulator as met_norway
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.datasets.models import StoredData
from weathermcp.storage import memory
from weathermcp.upstream import budget, service_status

# The simulated MET Norway's last period, fetched at 10:40 on the 25th, ends here.
SEAM = "Sunday 3 January 06:00"


@pytest.fixture
def after_a_failure(mcp, primary, clock, sky):
    """Open-Meteo forecast 10 °C at 10:00. It fails at 10:40, and MET Norway forecasts 4 °C."""
    clock("2026-12-25T10:00Z")
    sky(temperature=10)
    mcp.answer("get_weather", city="London")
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
    assert "no snow" not in whole["summary"]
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


def rejecting(latitudes, reason="Invalid timezone"):
    def respond(call):
        if latitudes & set(call.query["latitude"].split(",")):
            return simulated.error(reason)
        return simulated.forecast(call)

    return respond


@pytest.mark.parametrize("reason", ["Invalid timezone", "No data is available for this location"])
def test_a_rejected_place_harms_no_other_in_its_batch(mcp, primary, reason):
    primary.handler, primary.delay = rejecting({"41", "42", "43", "44"}, reason), 0.05
    with ThreadPoolExecutor(20) as pool:
        answers = pool.map(lambda n: mcp.answer("get_weather", city=f"{n},5"), range(30, 50))
        providers = [answer["source"]["provider"] for answer in answers]
    assert providers == ["open-meteo"] * 11 + ["met-norway"] * 4 + ["open-meteo"] * 5
    assert any(
        "41" in (asked := call.query["latitude"].split(",")) and asked[1:] for call in primary.calls
    )
    assert service_status._breakers["open_meteo_forecast"].failures == 0


@pytest.mark.parametrize("reason", ["Invalid timezone", "A reason that we have never seen"])
def test_the_refresh_passes_over_a_rejected_place(mcp, primary, clock, reason):
    clock("2026-12-25T10:00Z")
    for city in ("10,5", "41,5", "Tokyo"):
        mcp.answer("get_weather", city=city)
    primary.handler = rejecting({"41"}, reason)
    clock("2026-12-25T10:28Z")
    tasks.refresh_forecasts()
    assert set(primary.calls[3].query["timezone"].split(",")) >= {"Africa/Lagos", "Asia/Tokyo"}
    assert StoredData.objects.filter(fetched_at__gte="2026-12-25T10:28Z").count() == 2


def test_our_own_zone_is_sent_and_auto_only_if_that_is_unknown(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    primary.script = [simulated.error("Invalid timezone")]
    assert mcp.answer("get_weather", city="Kyiv")["source"]["provider"] == "open-meteo"
    assert [call.query["timezone"] for call in primary.calls] == ["Europe/Kyiv", "auto"]
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(1 + 22 / 10 * 17 / 14)


def test_met_norway_is_told_the_height_and_its_feels_like_is_read(mcp, primary, backup):
    def with_feels_like(call):
        response = met_norway.respond(call)
        for step in response.body["properties"]["timeseries"]:
            step["data"]["instant"]["details"]["apparent_air_temperature"] = -7.5
        return response

    primary.fault, backup.handler = "html", with_feels_like
    answer = mcp.answer("get_weather", city="DEN")
    assert backup.calls[0].query["altitude"] == "1656"  # 5,434 feet.
    assert answer["current"]["apparent_temperature"] == -7.5


def test_met_norways_alerts_are_not_asked_for_before_they_expire(mcp, backup, clock, sky):
    sky(gusts=80)
    answers = []
    for now in ("10:00", "10:04", "10:06"):
        clock(f"2026-12-25T{now}Z")
        answers.append(mcp.answer("get_alerts", city="Oslo"))
    assert [each["source"]["fetched_at"][11:16] for each in answers] == ["11:00", "11:00", "11:06"]
    assert [each["status"] for each in answers] == ["active"] * 3
    validators = [call.headers["If-Modified-Since"] for call in backup.calls]
    assert validators == [None, "Fri, 25 Dec 2026 10:00:00 GMT"]
