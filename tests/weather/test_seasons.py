"""A season in one call: degree days, means, extremes and normals. It is Friday 25 December."""

from datetime import UTC, date, datetime, timedelta

import pytest

from tools.weather.sources.simulated_weather import Hour

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]

ACCRA = {"city": "Accra"}  # Its days are those of UTC.
SEASON = {**ACCRA, "start": "2026-04-01", "end": "2026-09-30"}
SEASON_DAYS = [date(2026, 4, 1) + timedelta(days=n) for n in range(183)]
DEGREE_DAYS = ("degree_days_above", "degree_days_below")


def low_and_high(day):
    """In °C. The lows run from 2 to 20, and the highs from 7 to 37."""
    low = 2 + day.toordinal() * 7 % 19
    return low, low + 5 + day.toordinal() % 13


@pytest.fixture
def varied_days(upstreams):
    """Each day is at its low for 18 hours, and at its high for six. Noon brings 2 mm."""

    def weather(latitude, longitude, instant):
        when = datetime.fromtimestamp(instant, UTC)
        temperature = low_and_high(when.date())[12 <= when.hour < 18]
        rain = (2 if when.year == 2026 else 2.5) * (when.hour == 12)
        return Hour(temperature=temperature, precipitation=rain, code=61 if rain else 0)

    upstreams.state["sky"] = weather


def degree_days(days, base, cap=None, convert=lambda celsius: celsius):
    above = below = 0
    for day in days:
        low, high = map(convert, low_and_high(day))
        if cap:
            low, high = sorted([base, low, cap])[1], sorted([base, high, cap])[1]
        above += max(0, (low + high) / 2 - base)
        below += max(0, base - (low + high) / 2)
    return pytest.approx((above, below), abs=0.051)


def fahrenheit(celsius):
    return celsius * 1.8 + 32


def pair(row):
    return tuple(row[name] for name in DEGREE_DAYS)


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ({"include": ["degree days"]}, degree_days(SEASON_DAYS, 18)),
        ({"include": ["degree_days"], "base_temperature": 0}, degree_days(SEASON_DAYS, 0)),
        ({"base_temperature": 10, "cap_temperature": 30}, degree_days(SEASON_DAYS, 10, 30)),
        (
            {"include": ["degree_days"], "units": "imperial", "base_temperature": 0},
            degree_days(SEASON_DAYS, 65, None, fahrenheit),
        ),
        (
            {"base_temperature": 50, "cap_temperature": 86, "units": "imperial"},
            degree_days(SEASON_DAYS, 50, 86, fahrenheit),
        ),
    ],
)
def test_a_seasons_degree_days(mcp, varied_days, sent, expected):
    answer = mcp.answer("get_weather_history", **SEASON, **sent, detail="summary")
    assert pair(answer["totals"]) == expected
    assert answer["units"]["degree_days"] == f"{answer['units']['temperature']} days"
    assert answer.keys().isdisjoint({"daily", "monthly"})


def test_a_day_worked_by_hand(says, sky):
    sky({"2026-07-01T04:00Z": {"temperature": 5}, "2026-07-01T15:00Z": {"temperature": 35}})
    day = {**ACCRA, "start": "2026-07-01"}
    # (5 + 35) / 2 is 20°C, or 68°F. Held between 50 and 86°F, the day is (50 + 86) / 2 too.
    words = "2 degree days above a base of 18°C (growing or cooling), and 0 below (heating)."
    says("get_weather_history", [words], **day, include=["degree_days"])
    words = "18 degree days above a base of 50°F, with a cap of 86°F."
    corn = {"base_temperature": 50, "cap_temperature": 86, "units": "imperial"}
    answer = says("get_weather_history", [words], **day, **corn)
    # 22 hours at 10°C, one at 5 and one at 35 make a mean of 10.83°C.
    assert answer["daily"][0]["temperature_mean"] == answer["totals"]["temperature_mean"] == 51.5


def test_a_season_has_every_day_or_every_month_and_the_same_totals(mcp, varied_days):
    asked = SEASON | {"include": ["degree_days", "normal"], "base_temperature": 10}
    by_day = mcp.answer("get_weather_history", **asked, detail="full")
    by_month = mcp.answer("get_weather_history", **asked, interval="month")
    by_default = mcp.answer("get_weather_history", **asked)
    assert by_day["totals"] == by_month["totals"] == by_default["totals"]
    assert by_default["monthly"] == by_month["monthly"]
    assert "so they are by month. Set detail to full for every day." in by_default["summary"]

    assert [pair(row) for row in by_day["daily"]] == [degree_days([d], 10) for d in SEASON_DAYS]
    may, row = SEASON_DAYS[30:61], by_month["monthly"][1]
    assert (row["month"], pair(row)) == ("2026-05", degree_days(may, 10))
    for figures in (row, by_day["totals"]):
        assert figures["precipitation_percent_of_normal"] == 80  # 2 mm a day, against 2.5.
    assert "the precipitation was 80% of the usual 458 mm" in by_day["summary"]


@pytest.mark.parametrize("sent", [{}, {"interval": "month"}, {"units": "imperial"}])
def test_the_mean_and_the_dates_of_the_extremes(mcp, varied_days, sent):
    answer = mcp.answer("get_weather_history", **SEASON, **sent)
    convert = fahrenheit if "units" in sent else float
    for figures, days in (answer["totals"], SEASON_DAYS), (answer["monthly"][0], SEASON_DAYS[:30]):
        mean = sum(18 * low + 6 * high for low, high in map(low_and_high, days)) / 24 / len(days)
        assert figures["temperature_mean"] == pytest.approx(convert(mean), abs=0.051)
        assert figures["temperature_min_date"] == str(min(days, key=lambda d: low_and_high(d)[0]))
        assert figures["temperature_max_date"] == str(max(days, key=lambda d: low_and_high(d)[1]))


def test_an_extreme_is_dated_by_the_places_clock(mcp, sky):
    sky({"2026-07-10T20:00Z": {"temperature": -4}, "2026-07-20T02:00Z": {"temperature": 30}})
    july = {"city": "Auckland", "start": "July"}
    answer = mcp.answer("get_weather_history", **july, time_of_day="22-10")
    assert answer["totals"]["temperature_min_date"] == "2026-07-11"  # In the night of the 10th.
    words = "warmest on Monday 20 July"
    assert words in mcp.answer("get_weather_history", **july)["summary"]


@pytest.mark.parametrize("interval", ["day", "month"])
def test_a_past_month_has_no_forecasts_caution_of_ground_frost(says, sky, interval):
    sky({"2026-07-10T05:00Z": {"temperature": 1}})
    asked = {**ACCRA, "start": "July", "include": ["humidity"], "interval": interval}
    assert "frost" not in says("get_weather_history", ["1 to 10°C"], **asked)["summary"]


def test_a_whole_leap_year_has_every_day_with_all_that_a_grower_includes(mcp, sky):
    sky(precipitation=0.1, code=61)
    include = ["degree_days", "normal", "evapotranspiration", "sunshine", "soil_temperature"]
    year = {**ACCRA, "start": "2024", "include": include}
    answer = mcp.answer("get_weather_history", **year, detail="full")
    assert (len(answer["daily"]), pair(answer["totals"])) == (366, (0, 8 * 366))


def test_days_that_are_too_large_to_read_become_months(mcp, varied_days):
    plain = mcp.answer("get_weather_history", **ACCRA, start="2026-06-01", end="2026-09-08")
    assert len(plain["daily"]) == 100
    asked = {**ACCRA, "start": "last 90 days", "include": ["humidity", "normal"]}
    assert len(mcp.answer("get_weather_history", **asked)["daily"]) == 90
    summer = {**ACCRA, "start": "June", "end": "August", "include": ["degree_days", "normal"]}
    answer = mcp.answer("get_weather_history", **summer)
    assert (len(answer["monthly"]), "daily" in answer) == (3, False)


def test_days_that_lack_hours_are_not_counted_and_give_no_percentage(says, sky):
    sky({"2026-07-02T09:00Z": {"temperature": None}}, precipitation=1, code=61)
    asked = {**ACCRA, "start": "2026-07-01", "end": "2026-07-03"}
    words = [
        "16 degree days below a base of 18°C (heating), and 0 above",
        "on the 2 of 3 days that have all their hours",
    ]
    answer = says("get_weather_history", words, **asked, include=["degree_days", "normal"])
    assert "degree_days_below" not in answer["daily"][1]
    assert "precipitation_percent_of_normal" not in answer["totals"]


def test_a_desert_has_no_percentage_of_normal(mcp, sky):
    sky({"2026-07-02T09:00Z": {"precipitation": 3}})
    totals = mcp.answer("get_weather_history", **ACCRA, start="July", include=["normal"])["totals"]
    assert (totals["precipitation_normal"], "precipitation_percent_of_normal" in totals) == (
        0,
        False,
    )


def test_the_warmest_month_is_compared_with_its_own_normal(mcp, upstreams):
    upstreams.state["sky"] = lambda _, __, at: Hour(
        temperature=26 if datetime.fromtimestamp(at, UTC).month == 7 else 10
    )
    answer = mcp.answer("get_weather_history", **ACCRA, start="July", include=["normal"])
    assert answer["totals"]["temperature_vs_normal"] == 0


def test_degree_days_ahead_and_across_places(mcp, says, sky):
    sky(temperature=12)
    weekend = {"start": "weekend", "include": ["degree_days"]}
    assert pair(mcp.answer("get_forecast", **ACCRA, **weekend)["totals"]) == (0, 12)
    words = ["Most degree days below the base first:", "Degree days have a base of 18°C."]
    says("compare_weather", words, cities=["Accra", "Lagos"], **weekend)


def test_a_forecasts_ragged_last_day_does_not_lose_the_normals(says, sky):
    sky(
        {"2027-01-09T22:00Z": {"precipitation": None}, "2027-01-09T23:00Z": {"precipitation": None}}
    )
    words = ["About as warm as usual", "Later hours are incomplete"]
    answer = says("get_forecast", words, **ACCRA, days=16, include=["normal"])
    assert "Missing" not in answer["summary"]


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ({"base_temperature": 50}, "base_temperature: it is in °C here, and must be from -5 to 30"),
        ({"base_temperature": 10, "units": "imperial"}, "in °F here, and must be from 23 to 86"),
        ({"base_temperature": 10, "cap_temperature": 86}, "cap_temperature: it is in °C here"),
        ({"cap_temperature": 15}, "must be above the base, which is 18°C"),
    ],
)
def test_thresholds_in_the_wrong_scale_are_refused_before_any_fetch(mcp, upstreams, sent, words):
    assert words in mcp.refusal("get_weather_history", **SEASON, **sent)
    assert not upstreams["open_meteo_archive"].calls


def test_the_zeros_that_a_proxy_fills_in_ask_for_no_degree_days(mcp):
    zeros = {"base_temperature": 0, "cap_temperature": 0}
    assert "degree" not in mcp.text("get_weather_history", **ACCRA, start="yesterday", **zeros)
