"""What check_weather_limits finds. It is Friday 25 December, 11:20 UTC."""

from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness.answers import OfflineTools
from tests.harness.weather import hours, rain, snow

SATURDAY = {"start": "tomorrow"}


@pytest.fixture
def offline(clock):
    clock("2026-12-25T11:20Z")
    return OfflineTools()


def check(offline, city="Leeds", **arguments):
    answer = offline.answer("check_weather_limits", cities=[city], **arguments)
    return answer["results"][0], answer["summary"]


def test_a_breach_has_its_hours_and_its_peak(offline):
    gusts = {13: 55, 14: 62.4, 15: 50.1, 16: 50}
    offline.sky({f"2026-12-26T{hour}:00Z": {"gusts": gusts[hour]} for hour in gusts})
    result, summary = check(offline, max_wind_gusts=50, **SATURDAY)
    assert (result["status"], result["breaches"]) == (
        "breached",
        [
            {
                "limit": "max_wind_gusts",
                "start": "2026-12-26T13:00+00:00",
                "end": "2026-12-26T16:00+00:00",
                "peak": 62.4,
                "peak_time": "2026-12-26T14:00+00:00",
            }
        ],
    )
    assert summary == (
        "Out of limits, Saturday 26 December (gusts at most 50 km/h). Leeds, England, United "
        "Kingdom: gusts as high as 62 km/h (12 over), 13:00-16:00. Gusts are at 10 m, and stronger "
        "higher up."
    )


@pytest.mark.parametrize(
    ("limits", "at_ten", "words"),
    [
        ({"min_wind_speed": 15}, {"wind_speed": 9}, "wind as low as 9 km/h (6 under)"),
        ({"max_uv_index": 5}, {"uv_index": 7.2}, "UV index as high as 7 (2 over)"),
        ({"max_snowfall": 0.5}, snow(1.2), "hourly snowfall as high as 1.2 cm (0.7 over)"),
        ({"max_snowfall": 0, "units": "imperial"}, snow(0.01), "a trace of snowfall"),
        ({"no_thunderstorm": True}, {"code": 95}, "a thunderstorm"),
        ({"max_precipitation": 0}, rain(0.4), "hourly precipitation as high as 0.4 mm"),
        ({"min_temperature": 0}, {"temperature": -0.2}, "temperature as low as -0.2°C (0.2 under)"),
        # -2 °C is 28.4 °F.
        ({"min_temperature": 32, "units": "f"}, {"temperature": -2}, "as low as 28°F (4 under)"),
    ],
)
def test_each_limit_gives_a_breach_and_a_gap_between_windows(offline, limits, at_ten, words):
    offline.sky({"2026-12-26T10:00Z": at_ten})
    assert f"{words}, 10:00-11:00." in check(offline, **limits, **SATURDAY)[1]
    windows = offline.answer("find_weather_window", city="Leeds", **limits, **SATURDAY)["windows"]
    assert [each["hours"] for each in windows] == [10, 13]


def test_a_week_names_its_clear_days_and_a_limit_with_decimals_its_true_excess(offline):
    offline.sky({"2026-12-27T12:00Z": {"gusts": 42.5}, "2026-12-31T12:00Z": {"gusts": None}})
    summary = check(offline, max_wind_gusts=42.2, days=6, **SATURDAY)[1]
    assert "gusts as high as 42.5 km/h (0.3 over), Sunday 12:00-13:00." in summary
    clear = "Saturday 26 December and Monday 28 December to Wednesday 30 December."
    assert f"The asked hours are within limits on {clear}" in summary


def test_an_hour_with_no_data_is_never_within(offline):
    offline.sky(hours("2026-12-26T10:00Z", 2, gusts=None))
    result, summary = check(offline, max_wind_gusts=50, min_temperature=0, **SATURDAY)
    assert result["status"] == "unknown"
    assert "breaches" not in result
    assert result["error"] == "There is no fresh data on gusts for Saturday 10:00-12:00."
    assert "Within" not in summary


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"start": "today", "time_of_day": "06-09"}, "That time has passed there."),
        ({"start": "2027-01-09", "days": 3}, "The forecast ends on Saturday 9 January."),
        ({"time_of_day": "22-04", "daylight_only": True}, "holds no whole hour of daylight."),
    ],
)
def test_a_time_that_was_not_checked_is_unknown(offline, asked, reason):
    offline.sky()
    result, _ = check(offline, max_wind_gusts=50, **asked)
    assert (result["status"], result["error"].endswith(reason)) == ("unknown", True)


def test_the_last_half_hour_of_a_working_day_in_india_is_checked(offline):
    offline.sky({"2026-12-26T11:00Z": {"gusts": 70}})  # 16:30 to 17:30 there.
    result, summary = check(offline, "28.6,77.2", max_wind_gusts=50, time_of_day="7-17", **SATURDAY)
    assert result["status"] == "breached"
    assert "Saturday 26 December, 06:30-17:30" in summary


def test_the_first_half_hour_of_a_day_in_india_is_checked(offline):
    offline.sky({"2026-12-25T18:00Z": {"gusts": 70}})
    summary = check(offline, "28.6,77.2", max_wind_gusts=50, **SATURDAY)[1]
    assert "(20 over), Friday 23:30 to Saturday 00:30." in summary


def test_rows_that_are_cut_short_keep_the_worst(offline):
    days = (f"2026-12-{day}T{hour:02}:00Z" for day in (26, 27, 28) for hour in range(0, 24, 2))
    offline.sky({at: {"gusts": 55} for at in days} | {"2026-12-29T12:00Z": {"gusts": 90}})
    answer = offline.answer(
        "check_weather_limits", cities=["Leeds"] * 25, days=5, max_wind_gusts=50
    )
    assert [each["peak"] for each in answer["results"][0]["breaches"]] == [55] * 11 + [90]
    assert "at most 12 breaches listed" in answer["summary"]


def covered(rows):
    ends = (
        [datetime.fromisoformat(row[end]).timestamp() for end in ("start", "end")] for row in rows
    )
    return [hour for start, end in ends for hour in range(int(start), int(end), 3600)]


AN_HOUR = st.fixed_dictionaries(
    {
        "gusts": st.sampled_from([None, 20, 49.9, 50, 50.1, 80]),
        "temperature": st.sampled_from([None, -3, 0, 0.1, 12, 12, 12]),
        "precipitation": st.sampled_from([0, 0, 0, 0.1, 3]),
        "code": st.sampled_from([0, 0, 0, 0, 95]),
    }
)
BREAKS = {
    "max_wind_gusts": (50, "gusts", lambda value: value > 50),
    "min_temperature": (0, "temperature", lambda value: value < 0),
    "max_precipitation": (0, "precipitation", lambda value: value > 0),
    "no_thunderstorm": (True, "code", lambda value: value == 95),
}


@settings(max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    weather=st.lists(AN_HOUR, min_size=72, max_size=72),
    names=st.sets(st.sampled_from(list(BREAKS)), min_size=1),
    first=st.integers(0, 23),
    length=st.integers(1, 23),
)
def test_windows_breaches_and_unknown_hours_cover_the_asked_hours_exactly(
    offline, weather, names, first, length
):
    midnight = int(datetime.fromisoformat("2026-12-26T00:00Z").timestamp())
    by_hour = {midnight + 3600 * n: each for n, each in enumerate(weather)}
    offline.sky(
        {datetime.fromtimestamp(at).astimezone().isoformat(): by_hour[at] for at in by_hour}
    )
    asked = [midnight + 3600 * (24 * day + first + n) for day in (0, 1) for n in range(length)]
    question = {name: BREAKS[name][0] for name in names} | SATURDAY
    question |= {"days": 2, "time_of_day": f"{first:02}-{(first + length) % 24:02}"}

    answer = offline.build("check_weather_limits", cities=["Leeds"], **question)
    (result,), (grid,) = answer.results, answer.grid
    windows = offline.answer("find_weather_window", city="Leeds", **question)["windows"]

    broken, unknown = set(), set()
    for name in names:
        _, field, breaks = BREAKS[name]
        values = {at: by_hour[at][field] for at in asked}
        expected = [at for at in asked if values[at] is not None and breaks(values[at])]
        assert (
            covered(row for row in result.get("breaches", []) if row["limit"] == name) == expected
        )
        broken |= set(expected)
        unknown |= {at for at in asked if values[at] is None}
    assert covered(windows) == [at for at in asked if at not in broken | unknown]
    letters = ("b" if at in broken else "u" if at in unknown else "w" for at in asked)
    assert grid["states"] == "".join(letters)
    assert result["status"] == ("breached" if broken else "unknown" if unknown else "within")
