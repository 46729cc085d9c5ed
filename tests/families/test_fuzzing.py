"""Any request gets a valid reply. The same examples are drawn on every run."""

import json
from functools import cache
from random import Random

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.client import Client, message
from tests.harness.seeded import date_like, hour_like, phrases, seeded
from tools.weather.datasets import normals
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS

pytestmark = pytest.mark.once

CANARY = "zq9canary"


place_like = phrases(
    "Paris", "NY", ",", " ", "(", "°", "S", ".", "-", "geonames:", "\0", "北京", "%", "\\"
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
    "home": st.sampled_from(["Leeds", "unset"]) | place_like,
    "group": place_like,
    "cities": st.lists(st.just("Leeds") | place_like, min_size=2, max_size=3),
    "latitude": st.floats(-90, 90),
    "longitude": st.floats(-180, 180),
    "start": st.sampled_from(["tonight", "weekend", "last week", "last 48 hours", "fri 6pm", "now"])
    | date_like,
    "end": date_like | st.sampled_from(["now", "sunday noon", "9999-12-31T23:00"]),
    "dates": st.lists(date_like | st.just("mon/tue"), min_size=2, max_size=2),
    "include": st.lists(st.sampled_from(["sunshine", "visibility", "confidence"]), max_size=2),
    "elevation_m": st.integers(-600, 9100),
    "min_hours": st.integers(0, 50),
    "max_cloud_cover": st.integers(0, 100),
    "daylight_only": st.booleans(),
    "time_of_day": hour_like,
    "days": st.integers(0, 17),
    "interval": st.sampled_from(["month", "hour"]),
    "month": st.integers(0, 13),
    "units": st.sampled_from(["imperial", "F", "null"]),
    "limit": st.integers(0, 101),
    "amount": st.floats(),
    "date": date_like,
    "timezone": st.sampled_from(["Asia/Tokyo", "UTC-14:59", "GMT+14", "Europe"]),
    "filename": place_like.map(lambda name: f"{name}.md"),
    "delete_file": st.booleans(),
    "expires_after_days": st.integers(0, 366),
}


EXAMPLES = 50  # For each tool.
# Arguments that make a call succeed, until the drawn ones spoil it.
GOOD = {"city": "Biarritz", "cities": ["Leeds", "Miami"], "query": "Leeds", "name": "docs"}
GOOD |= {"from_currency": "USD", "to_currency": "JPY", "team": "Arsenal"}
GOOD |= {"filename": "a.txt", "text": "Leeds"}


@cache
def values_of(strategy):
    """Drawing a value takes longer than answering it, so all the tools share what is drawn."""
    values = []

    @seeded(EXAMPLES)
    @given(strategy)
    def draw(value):
        values.append(value)

    draw()
    return values


def drawn_arguments(fields, random):
    """Plausible values for some of the fields. Half the time, one or two get any JSON instead."""
    share = random.choice([0.2, 0.5])
    arguments = {
        name: random.choice(values_of(PLAUSIBLE[name]))
        for name in fields
        if name in PLAUSIBLE and random.random() < share
    }
    spoilt = random.choices([*fields, CANARY], k=random.choice([0, 0, 1, 2]))
    return arguments | {name: random.choice(values_of(any_json)) for name in spoilt}


@pytest.mark.drill
@pytest.mark.parametrize("name", [name for name, tool in TOOLS.items() if name == tool.name])
def test_any_arguments_get_a_valid_reply_that_does_not_repeat_them(
    http, make_key, settings, upstreams, monkeypatch, name
):
    if name in ("get_news", "get_soccer_matches"):  # A demo has feeds, and no budget to spend.
        settings.SIMULATOR_URL = upstreams.url
    settings.OPENAI_API_KEY, settings.OPEN_METEO_API_KEY = "sk-made-up", "no-budget-to-spend"
    monkeypatch.setattr(normals, "CLIMATE_YEARS", 1)  # Ten years take a second for each place.
    mcp, listing = Client(http, make_key(scopes=list(SCOPES))), TOOLS[name].listing
    fields = listing["inputSchema"]["properties"]
    output = jsonschema.Draft202012Validator(listing["outputSchema"])

    def good_arguments():
        good = GOOD | ({"start": "last week"} if name == "get_weather_history" else {})
        if "vector_store_id" in fields:
            store = {"vector_store_id": mcp.answer("vector-store-create")["id"]}
            upstreams.state["openai"].indexing_seconds = 0
            good |= store
        if name == "vector-store-file-remove":
            added = mcp.answer("vector-store-file-add", **store, filename="a.md", text="a")
            good["file_id"] = added["id"]
        if name == "forget_place":
            mcp.answer("save_place", name=good["name"], city="Leeds")
        if name == "stop_watch":
            mcp.answer("watch_weather", name=good["name"], cities=["Leeds"], max_wind_gusts=50)
        return {field: good[field] for field in good if field in fields}

    good, successes = good_arguments(), 0
    random = Random(name)
    for _ in range(EXAMPLES):
        arguments = drawn_arguments(fields, random)
        body = json.dumps(message("tools/call", {"name": name, "arguments": good | arguments}))
        reply = mcp.post(content=body)
        if "error" in reply.json():  # NaN is not JSON.
            assert reply.json()["error"]["code"] == -32700, body
        elif reply.json()["result"]["isError"]:
            assert CANARY not in reply.text, body
        else:
            output.validate(reply.json()["result"]["structuredContent"])
            successes += 1
            if TOOLS[name].destructive:
                good = good_arguments()
    assert successes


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
