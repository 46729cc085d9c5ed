"""What a story picks from recorded forecasts. Each expected value is read from the recording.

Open-Meteo dates an amount or a gust by the end of its hour, and a step is dated by its start.
"""

import json
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.harness.needs import facts
from tools.weather.domain import aggregates, asked_time, story, variables
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.domain.timeline import Timeline
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.open_meteo import parser as open_meteo

ZONE = ZoneInfo("Etc/GMT+4")  # Of Toronto and of the Andes, at the time of the recordings.
TORONTO, ANDES = "open-meteo-forecast/toronto-16-days", "open-meteo-forecast/andes-snow"
TORONTO_FROM_NORWAY = "met-locationforecast/toronto-compact"
FRIDAY, SATURDAY, SUNDAY = date(2026, 7, 31), date(2026, 8, 1), date(2026, 8, 2)


def recording(name):
    return json.loads((facts() / "captures" / f"{name}.json").read_text())


def summed(name, start, **asked):
    document = recording(name)
    if "hourly" in document:
        timeline = open_meteo.timeline(document, open_meteo.names(variables.AHEAD))
    else:
        timeline = met_norway.parse_forecast(document).timeline
    now = datetime(2026, 7, 31, tzinfo=ZONE).timestamp()
    return aggregates.aggregate(
        timeline, asked_time.ahead(now, ZONE, TimeArguments(f"{start}", **asked))
    )


def recorded_days(name, variable, *, is_an_amount=False):
    hourly = recording(name)["hourly"]
    days = {}
    for time, value in zip(hourly["time"], hourly[variable][is_an_amount:], strict=False):
        days.setdefault(date.fromisoformat(time[:10]), []).append(value)
    return days


def local(instant):
    return f"{datetime.fromtimestamp(instant, ZONE):%a %H}"


def times(spells):
    return [(*map(local, each.span), each.has_breaks) for each in spells]


def test_two_spells_are_told_apart_however_short_their_break():
    # The amounts dated 01:00 to 16:00 and 18:00 to 21:00 are not nil.
    steps = summed(ANDES, FRIDAY).steps
    first, second = spells = story.wet_spells(steps)
    assert times(spells) == [("Fri 00", "Fri 16", False), ("Fri 17", "Fri 21", False)]
    assert story.falling(steps, first) == (["snow"], "heavy_at_times")  # Codes 85 and 86.
    assert story.falling(steps, second) == (["snow"], "light")


def test_more_spells_are_joined_across_their_shortest_breaks():
    spells = story.wet_spells(summed(ANDES, FRIDAY, days=2).steps)
    assert times(spells) == [("Fri 00", "Fri 21", True), ("Sat 13", "Sun 00", False)]


def test_a_spell_runs_on_into_six_hour_steps():
    # In UTC, Sunday has rain from 03:00 to 19:00, and from 22:00 into the period that ends at noon.
    aggregate = summed(TORONTO_FROM_NORWAY, SATURDAY, days=3)
    spells = story.wet_spells(aggregate.steps)
    assert times(spells) == [("Sat 23", "Sun 15", False), ("Sun 18", "Mon 08", False)]
    # Saturday has 0.2 mm and Monday 0.2 mm. The period of 1.7 mm from 20:00 is Sunday's.
    assert story.bulk_of(aggregate.days, "precipitation") == (SUNDAY, pytest.approx(49 / 49.4))
    assert story.wet_days(aggregate.days) == ([SUNDAY], [SATURDAY, date(2026, 8, 3)], [])
    flags = [amount == 1.7 for amount in aggregate.steps.column("precipitation")]
    assert story.days_with(aggregate, flags) == [SUNDAY]


def test_days_are_sorted_by_their_amounts():
    amounts = recorded_days(TORONTO, "precipitation", is_an_amount=True)
    days = summed(TORONTO, FRIDAY, days=14).days
    wet, damp, dry = story.wet_days(days)
    assert wet == [day for day in days if round(sum(amounts[day]), 2) >= 1]
    assert dry == [day for day in days if not any(amounts[day])]
    assert SATURDAY in damp  # It has 0.03 mm.
    assert story.standout_days(days, "precipitation", max) == [
        max(days, key=lambda day: sum(amounts[day]))
    ]
    assert story.standout_days(days, "precipitation", min) == []  # Too many are dry.


def test_a_day_that_the_recording_lacks_is_neither_dry_nor_whole():
    aggregate = summed(ANDES, FRIDAY, days=10)
    # It ends with Thursday 6 August, whose last hour has no amount.
    assert max(story.whole_days(aggregate)) == date(2026, 8, 5)
    assert not any(day > date(2026, 8, 5) for day in story.wet_days(aggregate.days).dry)


def test_a_summer_day():
    aggregate = summed(TORONTO, FRIDAY)
    steps = aggregate.steps
    assert (story.wet_spells(steps), story.hazards(steps), story.frost(aggregate)) == ([], {}, None)
    assert local(steps.starts[story.change_of_sky(steps.conditions)]) == "Fri 17"  # Code 3 begins.
    assert story.sky(steps.conditions) == "mostly_clear"  # For 17 hours of 24.
    assert local(story.peak_of_heat(aggregate)) == "Fri 16"  # 27.6°C.
    assert story.uv_matters(aggregate)  # 7.05.
    assert not story.is_windy(aggregate.totals)  # Gusts of 19.8 km/h.
    assert not story.uv_matters(summed(TORONTO, FRIDAY, time_of_day="night"))


def test_thunder_is_found_on_its_days():
    codes = recorded_days(TORONTO, "weather_code", is_an_amount=True)
    aggregate = summed(TORONTO, FRIDAY, days=14)
    stormy = [day for day in aggregate.days if max(codes[day]) >= 95]
    assert stormy
    assert story.days_with(aggregate, story.hazards(aggregate.steps)["thunder"]) == stormy


def test_a_winter_weekend():
    aggregate = summed(ANDES, SUNDAY)
    assert story.frost(aggregate) == "frost"
    # It is -0.2°C at noon, and above freezing from 13:00.
    frosty = story.spells(aggregate.steps, story.frosty(aggregate.steps))
    assert times(frosty) == [("Sun 00", "Sun 13", False)]
    assert story.has_strong_gusts(aggregate.totals)
    assert local(story.time_of(aggregate.steps, "wind_gusts", 61.6)) == "Sun 03"
    assert story.measure_of(aggregate.totals, ["snow"]) == "snowfall"

    saturday = summed(ANDES, SATURDAY, time_of_day="all")
    assert story.is_windy(saturday.totals)  # Gusts of 53.6 km/h.
    assert not story.has_strong_gusts(saturday.totals)
    assert story.peak_of_heat(saturday) is None  # UV reaches 4.2, but the high is -1.1°C.


def test_frosty_days_are_those_with_a_low_of_zero_or_less():
    temperatures = recorded_days(ANDES, "temperature_2m")
    frosty = [day for day in temperatures if min(temperatures[day]) <= 0]
    assert 0 < len(frosty) < 7
    assert story.frosty_days(summed(ANDES, FRIDAY, days=7).days) == frosty


def test_the_hours_that_have_passed_count_only_if_they_were_well_beyond_the_rest():
    steps = summed(TORONTO, FRIDAY).steps
    ahead = aggregates.sum_up(steps[10:], incomplete=False)  # 20.1 to 27.6°C.
    assert story.passed_extremes(steps[:10], ahead) == (15.2, None)
    assert story.passed_extremes(steps[:2], ahead) == (None, None)  # 19 and 18.8°C.


def test_a_period_that_opens_the_asked_time_counts_though_its_middle_is_in_the_next_day():
    # An hour behind UTC, the period with 1.7 mm begins at 23:00 on Sunday. The next has 0.2 mm.
    timeline = met_norway.parse_forecast(recording(TORONTO_FROM_NORWAY)).timeline
    arguments = TimeArguments("2026-08-02T23:00", "2026-08-04T12:00")
    now = datetime(2026, 7, 31, tzinfo=ZONE).timestamp()
    asked = asked_time.ahead(now, ZoneInfo("Etc/GMT+1"), arguments)
    aggregate = aggregates.aggregate(timeline, asked)
    assert aggregate.totals.figures["precipitation"] == pytest.approx(1.9)
    assert story.wet_spells(aggregate.steps)[0].span.start == asked.span.start


@pytest.mark.parametrize(
    ("pressures", "is_told"),
    [
        ([1000, 1010, 1001, 1010], False),
        ([1000, 1012, 1003, 1011, 1002], False),
        ([1000, 1006, 1004, 1010], True),
        ([1000, 1010, 1005, 1006, 1002], True),
    ],
)
def test_a_trend_does_not_hide_a_large_move_the_other_way(pressures, is_told):
    starts = [3600 * hour for hour in range(len(pressures))]
    ends, conditions = [start + 3600 for start in starts], ["clear"] * len(starts)
    steps = Timeline(starts, ends, conditions, {"pressure": pressures})
    assert bool(story.trend(steps, "pressure", 1.5)) == is_told
