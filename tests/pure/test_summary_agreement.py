"""A seeded property: every claim of a summary is true of its hourly rows, and none is left out.

Each seed makes up some weather and a question. The rows come from the whole weather, and the
summary from what is left of it after some hours or variables were lost, so that the gaps are known.
"""

import math
import os
import re
from contextlib import suppress
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

import pytest

from tests.harness.answers import OfflineTools
from tests.harness.clock_changes import SCENES
from tests.harness.listener import FIGURE, Listener, Step, is_said, points_of
from tools.weather.domain.timeline import Timeline
from weathermcp.family import Unavailable

HOUR = 3600
SEEDS = int(os.environ.get("SUMMARY_SEEDS", "30"))  # For each scene. Raise it to search further.
DRY = [["clear"], ["overcast"], ["fog"], ["clear", "mainly_clear", "partly_cloudy", "overcast"]]
WET = [
    ["moderate_rain"],
    ["light_snow", "heavy_snow"],
    ["light_rain", "heavy_rain", "light_drizzle"],
    ["light_rain_showers"],
    ["moderate_snow", "light_rain", "sleet"],
    ["thunderstorm"],
    ["light_freezing_drizzle", "dense_freezing_drizzle"],
    ["light_drizzle", "dense_freezing_drizzle"],
    ["heavy_freezing_rain", "light_freezing_drizzle"],
    ["thunderstorm_with_heavy_hail", "light_freezing_rain", "moderate_rain"],
]


def weather(random, now, *, with_long_steps, days_back=2):
    """Steps for 17 days, each as its start, its hours, its condition and its values."""
    pick = random.choice
    warmth, wind, sun, chill = (
        pick([-6, 3, 6, 10, 27]),
        pick([15, 15, 45]),
        pick([0, 4, 10]),
        pick([0, 6, -4]),
    )
    starts_to_fall, stops = pick([0, 0.01, 0.03, 0.1, 1]), pick([0, 0.1, 0.3, 0.7])
    most, doubt, skies, kinds = pick([2, 8, 40]), pick([0, 0, 40, 70, 100]), pick(DRY), pick(WET)
    by_day = [random.uniform(-3.5, 3.5) for _ in range(40)]
    hourly_until = now + HOUR * (random.randint(30, 60) if with_long_steps else 999)
    at, is_wet, sky, direction, steps = now - days_back * 24 * HOUR, False, pick(skies), 200, []
    while at < now + (17 - days_back) * 24 * HOUR:
        hours = 6 if at >= hourly_until and at % (6 * HOUR) == 0 else 1
        is_wet = random.random() >= stops if is_wet else random.random() < starts_to_fall
        if random.random() < 0.1:
            sky, direction = pick(skies), random.randrange(360)
        condition, amount = (pick(kinds), random.randint(1, most) / 10) if is_wet else (sky, 0)
        daylight = math.sin(at / HOUR * math.tau / 24)
        temperature = round(warmth + 3 * daylight + by_day[at // (24 * HOUR) % 40], 1)
        speed = round(wind * random.random(), 1)
        values = {
            "temperature": temperature,
            "apparent_temperature": round(temperature - chill, 1),
            "precipitation": amount,
            "precipitation_probability": random.randint(20, 90)
            if is_wet
            else random.randint(0, doubt),
            "snowfall": round(0.7 * amount, 2) if "snow" in condition else 0,
            "wind_speed": speed,
            "wind_gusts": round(speed * random.uniform(1, 1.8), 1),
            "wind_direction": direction,
            "uv_index": round(max(0, sun * daylight), 1),
        }
        steps.append((at, hours, condition, values))
        at += hours * HOUR
    return steps


def damaged(random, steps, asked):
    """The steps as a provider might give them: most often whole, but else with something lost."""
    names = list(steps[0][3])
    first = random.choice(asked)
    end = first + HOUR * random.choice([1, 3, 30, 999])
    loss = random.choice([None, None, None, None, "hours", "values", "variables"])
    if loss == "hours":
        return [step for step in steps if not first <= step[0] < end]
    lost = random.sample(names, random.randint(1, 6)) if loss == "variables" else []
    patchy = [random.choice(["temperature", "precipitation"])] if loss == "values" else []

    def left(at, values):
        gone = lost + (patchy if first <= at < end else [])
        gone += ["snowfall"] if "precipitation" in gone else []
        return {name: value for name, value in values.items() if name not in gone}

    return [(at, hours, condition, left(at, values)) for at, hours, condition, values in steps]


def timeline(steps, names):
    starts, lengths, conditions, values = map(list, zip(*steps, strict=True))
    ends = [at + hours * HOUR for at, hours in zip(starts, lengths, strict=True)]
    return Timeline(starts, ends, conditions, {n: [each.get(n) for each in values] for n in names})


def question(random, now):
    """A tool and its arguments, and more arguments that make it give hourly rows."""
    kind = random.choice(["now", "hours", "days", "days", "days", "days", "past", "past"])
    if kind == "now":
        return "get_weather", {}, {}
    if kind == "hours":
        start = now.timestamp() + HOUR * random.randint(0, 70)
        ends = (start, start + HOUR * random.choice([1, 2, 7, 24, 40]))
        start, end = (datetime.fromtimestamp(at // HOUR * HOUR, now.tzinfo) for at in ends)
        times = {"start": start.isoformat("T", "minutes"), "end": end.isoformat("T", "minutes")}
        return "get_forecast", times, {}
    days = random.choice([1, 1, 1, 2, 3, 3, 4, 5, 7, 7, 10])
    first = now.date() + timedelta(-days - 2 if kind == "past" else random.choice([0, 1, 2, 4]))
    asked = {"start": f"{first}", "end": f"{first + timedelta(days - 1)}"}
    asked["time_of_day"] = random.choice([None, None, None, "all", "night", "night", "morning"])
    if kind == "past":
        return "get_weather_history", asked, {"interval": "hour"}
    return "get_forecast", asked, {"time_of_day": asked["time_of_day"] or "all"}


def as_heard(step, zone, *, day_begins):
    at, hours, condition, values = step
    start, end, middle = (
        datetime.fromtimestamp(at + HOUR * each, zone).replace(tzinfo=None)
        for each in (0, hours, hours / 2 - 0.01 if hours > 1 else 0)
    )
    return Step(start, end, (middle - timedelta(hours=day_begins)).date(), hours, condition, values)


def check_now(sentence, step, a_day_before):
    value = step.values.get
    found = re.fullmatch(
        rf"(\D+?)(?: and ({FIGURE}))?(?: \(feels like ({FIGURE})\))?"
        rf"(?:, wind ({FIGURE})(?: from the (\w+))?)?"
        rf"(?:, (?:much like|({FIGURE}) (warmer|colder) than) this time yesterday)?",
        sentence,
    )
    condition, temperature, felt, speed, point, change, sign = found.groups()
    assert condition.lower() == step.condition.replace("_", " ")
    assert (
        is_said(temperature, "temperature", value("temperature"))
        if temperature
        else not value("temperature")
    )
    assert not felt or is_said(felt, "temperature", value("apparent_temperature"))
    assert not speed or is_said(speed, "wind", value("wind_speed"))
    assert not point or point in points_of(value("wind_direction"))
    if "yesterday" in sentence:
        change = f"{'-' * (sign == 'colder')}{change or '0' + temperature[-2:]}"
        assert is_said(change, "difference", value("temperature") - a_day_before["temperature"])


def check(random, scene, clock):
    point, zone, now = scene
    zone, now = ZoneInfo(zone), datetime.fromisoformat(now)
    tool, asked, for_rows = question(random, now.astimezone(zone))
    if tool == "get_weather_history":  # Five days on, the clock change is behind us.
        now += timedelta(5)
        asked |= {
            end: f"{datetime.fromisoformat(asked[end]) + timedelta(5):%F}"
            for end in ("start", "end")
        }
    clock(now.isoformat())
    asked["city"], this_hour = "{},{}".format(*point), int(now.timestamp()) // HOUR * HOUR
    is_past, offline = tool == "get_weather_history", OfflineTools()
    with_long_steps = not is_past and random.random() < 0.3
    whole = weather(
        random, this_hour, with_long_steps=with_long_steps, days_back=16 if is_past else 2
    )
    offline.timeline = timeline(whole, whole[0][3])
    answer = offline.build(tool, **asked | for_rows, detail="full", is_checked=False)
    rows = {int(datetime.fromisoformat(row["time"]).timestamp()): row for row in answer.hourly}
    for at, _, _, values in whole:
        assert all(rows[at].get(name, 0) == values[name] for name in values) if at in rows else True
    ahead = [at for at in rows if is_past or at >= this_hour]
    if not ahead:
        return

    steps = damaged(random, whole, ahead)
    # A lost variable is a column of gaps, or no column at all.
    offline.timeline = timeline(steps, random.choice([whole, steps])[0][3])
    day_begins = 14 if asked.get("time_of_day") == "night" else 0
    heard = {step[0]: as_heard(step, zone, day_begins=day_begins) for step in steps}
    dates = {s[0]: as_heard(s, zone, day_begins=day_begins).day for s in whole if s[0] in ahead}
    asked |= {"units": random.choice(["metric", "imperial"]), "detail": "summary"}
    asked["wind_unit"] = random.choice([None, None, None, "mph"])
    if not heard.keys() & ahead:
        with pytest.raises(Unavailable):
            offline.build(tool, **asked)
        return
    summary = offline.build(tool, **asked, is_checked=False).summary
    print(summary)  # Shown if the test fails.
    _, *sentences = summary.removesuffix(".").split(". ")
    passed = [heard[at] for at in rows if at not in ahead]
    if (cut := "Later hours are incomplete, and left out") in sentences:
        sentences.remove(cut)
        last = max(at for at in ahead if at in heard and "precipitation" in heard[at].values)
        assert 0 < ahead[-1] - last <= 24 * HOUR
        ahead = [at for at in ahead if at <= last]
        dates = {at: dates[at] for at in ahead}
    listener = Listener(
        [heard[at] for at in ahead if at in heard],
        sorted(set(dates.values())),
        gaps={
            dates[at]
            for at in ahead
            if at not in heard or not {"temperature", "precipitation"} <= heard[at].values.keys()
        },
        passed=passed,
        others=list(heard.values()),
    )
    if tool == "get_weather":
        present = min(heard.keys() & ahead)
        check_now(sentences.pop(0), heard[present], heard[present - 24 * HOUR].values)
        sentences[0] = sentences[0].removeprefix("Next 24 hours: ")
    listener.hear(sentences)
    assert steps != whole or not re.search("incomplete|known|at least", summary)


@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: f"{scene[1]} {scene[2][:10]}")
def test_a_summary_says_what_is_true_and_what_matters(clock, scene):
    for seed in range(SEEDS):
        check(Random(f"{scene}{seed}"), scene, clock)


def ruined(random, steps, now):
    """A timeline of any few steps, in which any value or condition may be missing."""
    first = next(n for n, step in enumerate(steps) if step[0] >= now) + random.choice(
        [-30, 0, 0, 60]
    )
    is_sparse = random.random() < 0.3
    kept = [
        (at, hours, None if is_sparse and random.random() < 0.7 else condition, values)
        for at, hours, condition, values in steps[first : first + random.choice([1, 2, 30, 300])]
    ]
    found = timeline(kept, random.sample(list(steps[0][3]), random.randint(1, 9)))
    temperatures = found.column("temperature")
    columns = {**found.columns, random.choice(["temperature_min", "temperature_max"]): temperatures}
    for name, column in columns.items():
        # The last of these is a variable that only the later hours, from an older forecast, have.
        share, known_from = random.choice([(0, 0), (0, 0), (0.5, 0), (1, 0), (0, len(kept) - 2)])
        columns[name] = [
            None if n < known_from or random.random() < share else value
            for n, value in enumerate(column)
        ]
    if random.random() < 0.5:  # An older forecast goes on by the hour.
        found.ends[-1] = found.starts[-1] + HOUR
    return found.with_columns(columns)


def check_survives(random, scene, clock):
    point, _, now = scene
    clock(now)
    now, city, offline = datetime.fromisoformat(now), "{},{}".format(*point), OfflineTools()
    this_hour = int(now.timestamp()) // HOUR * HOUR
    steps = weather(random, this_hour, with_long_steps=random.random() < 0.5)
    offline.timeline = ruined(random, steps, this_hour)
    for tool, asked in [
        ("get_weather", {"city": city}),
        ("get_weather_history", {"city": city, "start": "last 2 days"}),
        ("get_forecast", {"city": city, "start": "today", "time_of_day": "all"}),
        ("get_forecast", {"city": city, "days": 3}),
        ("get_forecast", {"city": city, "days": 14}),
        ("get_forecast", {"city": city, "days": 7, "time_of_day": "night"}),
        ("compare_weather", {"cities": [city, "Tokyo"], "days": 5}),
        ("compare_weather", {"cities": [city, "Tokyo"], "dates": ["today", "tomorrow"]}),
    ]:
        more = {"wind_unit": random.choice([None, "kn"]), "detail": "summary"}
        with suppress(Unavailable):  # It has no step in the asked time.
            summary = offline.build(tool, **asked, **more, is_checked=False).summary
            assert not re.search(r"None|  | [,.;]|[,.;:][,.;]|\. [a-z]|\buV", summary), summary


def test_no_data_however_patchy_breaks_a_summary(clock):
    for seed in range(SEEDS):
        check_survives(Random(seed), SCENES[seed % len(SCENES)], clock)
