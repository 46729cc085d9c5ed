"""Seeded property tests: the same examples are drawn on every run."""

import json
import unicodedata
import zoneinfo
from datetime import UTC, date, datetime, timedelta
from itertools import count, pairwise

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness.client import Client, message
from tools.weather.domain import clock as wall_clock
from tools.weather.domain import dates, names, totals
from tools.weather.domain.readings import Period
from tools.weather.domain.units import SYSTEMS
from tools.weather.sources.made_up_weather import Hour
from weathermcp.protocol import ToolError
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS
from weathermcp.upstream import breaker

CANARY = "zq9canary"
ZONES = sorted(zoneinfo.available_timezones() - {"localtime"})
_points = count()


def seeded(examples):
    # Examples share one database, and no property depends on what is in it.
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def new_point(longitude):
    """One that is not cached yet."""
    return f"{20 + next(_points) / 100},{longitude}"


@pytest.mark.once
@seeded(2)
# Until 2011 Newfoundland set its clocks back at 00:01, so that a date came round twice.
@given(st.dates(date(2012, 1, 1), date(2035, 1, 1)))
def test_local_days_partition_the_hours_of_a_year_in_every_zone(first):
    midnight = int(datetime(first.year, first.month, first.day, tzinfo=UTC).timestamp())
    periods = [Period(midnight + 3600 * hour) for hour in range(-48, 368 * 24)]
    for zone in map(zoneinfo.ZoneInfo, ZONES):
        windows = [
            wall_clock.window(first + timedelta(days), wall_clock.ALL_DAY, zone)
            for days in range(366)
        ]
        assert all(a.end == b.start for a, b in pairwise(windows))
        # The first days, and each one that a clock change makes longer or shorter.
        for at, window in enumerate(windows[:-1]):
            if window.start < window.end and (at < 2 or window.end - window.start != 86_400):
                today, both = (
                    totals.belonging(periods, window),
                    wall_clock.Stretch(window.start, windows[at + 1].end),
                )
                assert today + totals.belonging(periods, windows[at + 1]) == totals.belonging(
                    periods, both
                )
                middles = {datetime.fromtimestamp(each.start + 1799, zone).date() for each in today}
                assert middles == {first + timedelta(at)}, zone


amounts = st.lists(st.integers(0, 99).map(lambda tenths: tenths / 10), min_size=29, max_size=29)


@seeded(20)
@given(amounts, st.integers(-179, 179), st.integers(0, 13))
def test_daily_totals_equal_the_sum_of_their_hours(
    mcp, upstreams, clock, pattern, longitude, ahead
):
    clock("2026-03-01T12:00Z")  # Many clocks change in the next two weeks.
    upstreams.state["sky"] = lambda _, __, at: Hour(
        precipitation=pattern[at // 3600 % 29], temperature=pattern[at // 3600 % 23]
    )
    start = (date(2026, 3, 2) + timedelta(ahead)).isoformat()
    answer = mcp.answer("get_forecast", city=new_point(longitude), start=start, time_of_day="all")
    (day,), hours = answer["daily"], answer["hourly"]
    assert {hour["time"][:10] for hour in hours} == {start}
    assert day["precipitation"] == pytest.approx(sum(hour["precipitation"] for hour in hours))
    assert day["temperature_max"] == max(hour["temperature"] for hour in hours)


@seeded(15)
@given(amounts, st.integers(-11, 11), st.sampled_from([61, 63, 65, 71, 73, 75, 80, 95]))
def test_both_providers_give_the_same_meaning_to_the_same_weather(
    mcp, upstreams, clock, pattern, zone, code
):
    clock("2026-12-25T12:00Z")

    def weather(latitude, longitude, at):
        value = pattern[at // 3600 % 29]
        return Hour(
            temperature=value - 5, precipitation=value + 0.1, code=code, wind_speed=3.6 * value
        )

    upstreams.state["sky"] = weather
    answers = {}
    for fault in (None, "html"):
        breaker._states.clear()
        upstreams["open_meteo_forecast"].fault = fault
        # At sea, where a zone depends on the longitude alone.
        answer = mcp.answer(
            "get_forecast",
            latitude=-58 + next(_points) / 10_000,
            longitude=15 * zone,
            start="tomorrow",
            time_of_day="all",
        )
        shared = ("time", "temperature", "precipitation", "conditions", "wind_speed")
        answers[answer["source"]["provider"]] = [
            [hour[name] for name in shared] for hour in answer["hourly"]
        ]
    assert answers["open-meteo"] == answers["met-norway"]


@pytest.mark.once
@seeded(200)
@given(st.floats(-90, 1100))
def test_units_convert_both_ways(metric):
    imperial = SYSTEMS["imperial"]
    assert (imperial.temperature(metric) - 32) / 1.8 == pytest.approx(metric, abs=0.03)
    assert imperial.wind_speed(metric) * 1.609344 == pytest.approx(metric, abs=0.081)
    assert imperial.precipitation(metric) * 25.4 == pytest.approx(metric, abs=0.128)
    assert imperial.snowfall(metric) * 2.54 == pytest.approx(metric, abs=0.013)
    assert imperial.pressure(metric) * 33.8639 == pytest.approx(metric, abs=0.171)
    assert imperial.wave_height(metric) * 0.3048 == pytest.approx(metric, abs=0.016)


def phrases(*parts):
    return st.lists(st.sampled_from(parts) | st.integers(0, 32).map(str), max_size=6).map("".join)


date_like = phrases(
    "-", "/", " ", "0001", "2026", "9999", "dec", "feb", "last ", "week", "sat", "th", "٣"
) | st.dates().map(str)
hour_like = phrases("-", ":", " ", "am", "pm", "00", "noon", "to", "²")
place_like = phrases(
    "Paris", "NY", ",", " ", "(", "°", "S", ".", "-", "geonames:", "\0", "北京", "%", "\\"
)


@pytest.mark.once
@seeded(1000)
@given(date_like | hour_like | st.text(), st.booleans())
def test_the_date_and_hour_parsers_give_a_value_or_advice(text, past):
    for parse, is_sound in (
        (
            lambda: dates.parse(text, date(2028, 2, 29), past=past),
            lambda found: found.first <= found.last,
        ),
        (
            lambda: wall_clock.parse_hours(text),
            lambda found: 0 <= found.first < 24 and 0 < found.end - found.first <= 24,
        ),
    ):
        try:
            found = parse()
        except ToolError:
            continue
        assert is_sound(found)


@pytest.mark.once
@seeded(300)
@given(st.text(st.characters(max_codepoint=0x24F)))
def test_a_names_key_ignores_spacing_and_how_accents_are_encoded(name):
    tidy = names.tidy(name)
    assert names.key_of(names.tidy(f" {unicodedata.normalize('NFD', name)}\t")) == names.key_of(
        tidy
    )


any_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters()).map(lambda text: text + CANARY),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.just(CANARY) | st.text(), inner, max_size=3)
    ),
    max_leaves=6,
)
PLAUSIBLE = {
    "city": st.sampled_from(["Leeds", "Biarritz", "Miami"]) | place_like,
    "query": place_like,
    "cities": st.lists(st.just("Leeds") | place_like, min_size=2, max_size=3),
    "latitude": st.floats(-90, 90),
    "longitude": st.floats(-180, 180),
    "start": st.sampled_from(["tonight", "weekend", "last week"]) | date_like,
    "end": date_like,
    "time_of_day": hour_like,
    "days": st.integers(0, 17),
    "interval": st.just("month"),
    "month": st.integers(0, 13),
}


@pytest.mark.parametrize("name", [name for name, tool in TOOLS.items() if name == tool.name])
def test_any_arguments_get_a_valid_reply_that_does_not_repeat_them(http, make_key, settings, name):
    settings.OPENAI_API_KEY, settings.OPEN_METEO_API_KEY = "sk-made-up", "no-budget-to-spend"
    mcp, listing = Client(http, make_key(scopes=list(SCOPES))), TOOLS[name].listing
    fields = listing["inputSchema"]["properties"]
    plausible = st.fixed_dictionaries(
        {}, optional={field: PLAUSIBLE.get(field, st.none()) for field in fields}
    )
    wild = st.dictionaries(st.sampled_from([*fields, CANARY]), any_json, max_size=2)
    output = jsonschema.Draft202012Validator(listing["outputSchema"])

    @seeded(15 if name == "get_climate" else 50)
    @given(plausible, st.just({}) | wild)
    def check(arguments, spoilers):
        body = json.dumps(message("tools/call", {"name": name, "arguments": arguments | spoilers}))
        reply = mcp.post(content=body)
        if "error" in reply.json():  # NaN is not JSON.
            assert reply.json()["error"]["code"] == -32700
        elif reply.json()["result"]["isError"]:
            assert CANARY not in reply.text
        else:
            output.validate(reply.json()["result"]["structuredContent"])

    check()


METHODS = [
    "initialize",
    "tools/call",
    "resources/read",
    "prompts/get",
    "completion/complete",
    "tools/list",
]
PARAMS = [
    "name",
    "uri",
    "arguments",
    "ref",
    "argument",
    "cursor",
    "_meta",
    "clientInfo",
    "protocolVersion",
]
messages = st.fixed_dictionaries(
    {
        "jsonrpc": st.just("2.0"),
        "id": st.integers() | any_json,
        "method": st.sampled_from(METHODS) | any_json,
    },
    optional={"params": st.dictionaries(st.sampled_from(PARAMS), st.just("trip_plan") | any_json)},
)


@seeded(300)
@given(
    st.binary() | (messages | st.lists(messages | any_json, max_size=3) | any_json).map(json.dumps)
)
def test_any_body_gets_a_json_rpc_reply(mcp, body):
    reply = mcp.post(content=body)
    assert reply.status_code in (200, 202, 400)
    answers = [] if reply.status_code == 202 else reply.json()
    for answer in answers if isinstance(answers, list) else [answers]:
        assert answer["jsonrpc"] == "2.0"
        assert ("result" in answer) != ("error" in answer)
        error = answer.get("error", {"code": 0, "message": ""})
        assert error["code"] != -32603
        assert CANARY not in error["message"]
