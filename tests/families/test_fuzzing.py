"""Any request gets a valid reply. The same examples are drawn on every run."""

import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness.client import Client, message
from tests.harness.seeded import date_like, hour_like, phrases, seeded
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


@pytest.mark.parametrize("name", [name for name, tool in TOOLS.items() if name == tool.name])
def test_any_arguments_get_a_valid_reply_that_does_not_repeat_them(
    http, make_key, settings, upstreams, name
):
    if name in ("get_news", "get_soccer_matches"):  # A demo has feeds, and no budget to spend.
        settings.SIMULATOR_URL = upstreams.url
    settings.OPENAI_API_KEY, settings.OPEN_METEO_API_KEY = "sk-made-up", "no-budget-to-spend"
    mcp, listing = Client(http, make_key(scopes=list(SCOPES))), TOOLS[name].listing
    fields = listing["inputSchema"]["properties"]
    plausible = st.fixed_dictionaries(
        {}, optional={field: PLAUSIBLE[field] for field in fields if field in PLAUSIBLE}
    )
    wild = st.dictionaries(st.sampled_from([*fields, CANARY]), any_json, max_size=2)
    output = jsonschema.Draft202012Validator(listing["outputSchema"])
    successes = []

    @seeded(15 if name == "get_climate" else 50)
    @given(plausible, st.just({}) | wild)
    def check(arguments, spoilers):
        sent = required() | arguments | spoilers
        reply = mcp.post(
            content=json.dumps(message("tools/call", {"name": name, "arguments": sent}))
        )
        if "error" in reply.json():  # NaN is not JSON.
            assert reply.json()["error"]["code"] == -32700
        elif reply.json()["result"]["isError"]:
            assert CANARY not in reply.text
        else:
            output.validate(reply.json()["result"]["structuredContent"])
            successes.append(sent)

    def required():
        """What makes a call succeed, until the drawn arguments spoil it."""
        good = {"city": "Biarritz", "cities": ["Leeds", "Miami"], "query": "Leeds"}
        good |= {"from_currency": "USD", "to_currency": "JPY", "team": "Arsenal"}
        good |= {"filename": "a.txt", "text": "Leeds", "name": "docs"}
        if name == "get_weather_history":
            good["start"] = "last week"
        if "vector_store_id" in fields:
            store = {"vector_store_id": mcp.answer("vector-store-create")["id"]}
            upstreams.state["openai"].indexing_seconds = 0
            good |= store
        if name == "vector-store-file-remove":
            good["file_id"] = mcp.answer(
                "vector-store-file-add", **store, filename="a.md", text="a"
            )["id"]
        return {field: good[field] for field in good if field in fields}

    check()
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
