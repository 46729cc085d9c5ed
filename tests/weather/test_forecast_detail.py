"""`detail` in the forecasts, the history and comparisons. It is Friday 25 December, 11:20 UTC."""

import json

import pytest

from tests.harness.weather import hours, rain, snow

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("friday_at_11")]


@pytest.fixture(autouse=True)
def steady_rain(sky):
    sky(**rain(1))


def row_counts(answer):
    return {name: len(answer[name]) for name in ("hourly", "daily", "monthly") if name in answer}


def test_each_level_of_the_weather_now_is_cached_apart(mcp):
    expected = {
        "summary": {},
        "normal": {"hourly": 6, "daily": 1},
        "full": {"hourly": 24, "daily": 1},
    }
    answers = [mcp.answer("get_weather", city="Leeds", detail=each) for each in 3 * [*expected]]
    assert list(map(row_counts, answers)) == 3 * [*expected.values()]
    assert len({answer["summary"] for answer in answers}) == 1


@pytest.mark.parametrize("tool", ["get_weather", "get_forecast"])
def test_a_cached_answer_is_not_given_to_a_caller_who_prefers_another_level(mcp, settings, tool):
    for _ in range(3):
        assert "daily" in mcp.answer(tool, city="Leeds")
    settings.DEFAULT_DETAIL = "summary"
    assert "daily" not in mcp.answer(tool, city="Leeds")


def test_many_hours_of_a_forecast_need_full_or_no_rows(mcp):
    asked = {"city": "Leeds", "start": "tomorrow", "days": 14, "time_of_day": "all"}
    refusal = mcp.refusal("get_forecast", **asked)
    assert "(about 100 rows). Ask for fewer days" in refusal
    assert "set detail to summary for the totals alone, or to full for up to 400 rows." in refusal
    full, brief = (mcp.answer("get_forecast", **asked, detail=each) for each in ("full", "summary"))
    assert (row_counts(full), row_counts(brief)) == ({"hourly": 336, "daily": 14}, {})
    assert (brief["summary"], brief["totals"]) == (full["summary"], full["totals"])
    assert brief["totals"]["precipitation"] == 336
    text = mcp.text("get_forecast", **asked, detail="summary")
    assert "|" not in text
    # A client that shows only the text still learns of a wind that is too light for the summary.
    assert "wind 18 km/h, gusts 36" in text


def test_history_has_up_to_400_rows_and_no_limit_without_them(mcp):
    asked = {"city": "Leeds", "start": "2026-12-01", "interval": "hour"}
    full = mcp.answer("get_weather_history", **asked, end="2026-12-16", detail="full")
    assert row_counts(full) == {"hourly": 384, "daily": 16}
    assert "or to full" in mcp.refusal("get_weather_history", **asked, end="2026-12-05")
    refusal = mcp.refusal("get_weather_history", **asked, end="2026-12-17", detail="full")
    assert "(about 400 rows)" in refusal
    assert refusal.endswith("Or set detail to summary for the totals alone.")
    brief = mcp.answer("get_weather_history", **asked, end="2026-12-17", detail="summary")
    assert (row_counts(brief), brief["totals"]["precipitation"]) == ({}, 408)


def test_a_summary_of_over_400_days_is_summed_from_months(mcp):
    asked = {"city": "Leeds", "start": "2025-01-01", "end": "2026-02-28"}
    answer = mcp.answer("get_weather_history", **asked, detail="summary")
    assert (row_counts(answer), answer["totals"]["precipitation"]) == ({}, 424 * 24)
    assert "10176 mm of precipitation; 424 wet days in 424." in answer["summary"]
    full = mcp.answer("get_weather_history", **asked, detail="full")
    assert (row_counts(full), full["totals"]) == ({"monthly": 14}, answer["totals"])
    assert full["summary"].endswith("That is too long for daily rows, so they are by month.")
    # Months cannot tell nights from days.
    nights = {"time_of_day": "night", "detail": "summary"}
    assert "400" in mcp.refusal("get_weather_history", **asked, **nights)


@pytest.mark.parametrize("tool", ["get_weather", "get_forecast"])
def test_a_summary_has_only_the_rivals_that_it_names(mcp, tool):
    others = mcp.answer(tool, city="Cambridge")["alternatives"]
    brief = mcp.answer(tool, city="Cambridge", detail="summary")
    named = [each for each in others if f"{each['name']}, {each['region']}" in brief["summary"]]
    assert 0 < len(named) < len(others)
    assert brief["alternatives"] == named


def test_a_comparison_without_rows_keeps_the_totals_that_it_ranks(mcp):
    asked = {"cities": ["Paris", "Portland"], "start": "tomorrow"}
    normal = mcp.answer("compare_weather", **asked)
    brief = mcp.answer("compare_weather", **asked, detail="summary")
    assert brief["summary"] == normal["summary"]
    for result, whole in zip(brief["results"], normal["results"], strict=True):
        assert (result["totals"], whole["precipitation"]) == (whole["totals"], 24)
        assert "precipitation" not in result
    assert ["alternatives" in each for each in brief["results"]] == [False, True]


def test_400_months_are_fetched_in_replies_that_are_small_enough(mcp):
    asked = {"city": "Leeds", "start": "1993-08-01", "end": "2026-11-30", "interval": "month"}
    months = mcp.answer("get_weather_history", **asked, detail="full")["monthly"]
    expected = [(1993 + (7 + n) // 12, (7 + n) % 12 + 1) for n in range(400)]
    assert [each["month"] for each in months] == [f"{year}-{month:02}" for year, month in expected]
    assert not any(each.get("incomplete") for each in months)


def test_a_long_summary_keeps_its_size_and_still_names_the_rival(mcp, sky):
    sky(hours("2026-12-27T10:00Z", 60, **snow(1)), temperature=-4.5, gusts=80.5, wind_speed=45.5)
    answer = mcp.answer("get_forecast", city="Santiago", days=16, detail="summary")
    assert "It could also mean Santiago de los Caballeros" in answer["summary"]
    assert len(json.dumps(answer, separators=(",", ":"), ensure_ascii=False).encode()) <= 1500


def test_rain_today_is_the_last_rain(mcp, sky):
    sky({f"2026-12-{day}T08:00Z": rain(3) for day in (10, 20, 25)})
    summary = mcp.answer("get_weather_history", city="Leeds", start="last 30 days")["summary"]
    assert "Today so far: 3 mm of rain, until 09:00." in summary
    assert "last wet" not in summary
