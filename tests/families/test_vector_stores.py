"""The tools for OpenAI's vector stores themselves."""

import json
import time

import openai
import pytest

from tests.harness.client import Client
from tests.harness.needs import facts
from tests.harness.programs import free_port
from tools.vector_stores.simulator import error
from weathermcp.history.models import Record
from weathermcp.simulation import Response

pytestmark = pytest.mark.once

SECRET = "sk-made-up-credential"


@pytest.fixture
def mcp(http, make_key, settings):
    settings.OPENAI_API_KEY = SECRET
    return Client(http, make_key(scopes=["vector_stores:read", "vector_stores:write"]))


@pytest.fixture
def api(upstreams):
    return upstreams["openai"]


def failure(reply):
    assert reply.json()["error"]["code"] == -32603
    assert reply.json()["error"]["message"].startswith("OpenAI API error: ")
    return reply.json()["error"]["message"]


def test_tools_are_listed_only_with_the_credential_and_the_scope(http, make_key, mcp, settings):
    reader = Client(http, make_key(scopes=["vector_stores:read"]))
    assert reader.tool_names() == ["vector-store-list", "vector-store-get"]
    assert "vector_stores:write" in reader.refusal("vector-store-create")
    settings.OPENAI_API_KEY = ""
    assert mcp.tool_names() == []
    assert "OPENAI_API_KEY" in mcp.refusal("vector-store-list")


def test_annotations_are_honest(mcp):
    hints = {
        tool["name"]: [
            tool["annotations"][f"{hint}Hint"] for hint in ("readOnly", "destructive", "idempotent")
        ]
        for tool in mcp.rpc("tools/list").json()["result"]["tools"]
    }
    assert hints["vector-store-create"] == [False, False, False]
    assert hints["vector-store-get"] == [True, False, True]
    assert hints["vector-store-delete"] == [False, True, True]


def test_our_requests_and_the_simulators_replies_match_the_official_package(mcp, api, settings):
    official = openai.OpenAI(api_key=SECRET, base_url=settings.OPENAI_API_BASE_URL).vector_stores
    expiry = {"anchor": "last_active_at", "days": 7}
    theirs = official.create(name="docs", metadata={"a": "b"}, expires_after=expiry)
    ours = mcp.answer("vector-store-create", name="docs", metadata={"a": "b"}, expires_after_days=7)
    openai.types.VectorStore.model_validate(ours)
    official.list(limit=1, order="asc", after=theirs.id)
    mcp.answer("vector-store-list", limit=1, order="asc", after=theirs.id)
    assert official.retrieve(theirs.id).to_dict() == mcp.answer(
        "vector-store-get", vector_store_id=theirs.id
    )
    assert official.delete(theirs.id).deleted
    mcp.refusal("vector-store-delete", vector_store_id=theirs.id)

    sent = [
        (
            call.method,
            call.path,
            call.query,
            json.loads(call.body or "null"),
            call.headers["Authorization"],
            call.headers["OpenAI-Beta"],
        )
        for call in api.calls
    ]
    assert len(sent) == 8
    assert sent[0::2] == sent[1::2]
    assert [store.id for store in official.list(limit=1)] == [ours["id"]]
    with pytest.raises(openai.NotFoundError):
        official.retrieve(theirs.id)


@pytest.mark.parametrize(
    ("tool", "capture"),
    [("create", "create"), ("list", "list"), ("get", "retrieve"), ("delete", "delete")],
)
def test_recorded_replies_are_passed_on_whole(mcp, api, tool, capture):
    recorded = (facts() / f"captures/openai/vector-store-{capture}.json").read_bytes()
    api.script = [Response(recorded)]
    arguments = {"vector_store_id": "vs_1"} if tool in ("get", "delete") else {}
    assert mcp.answer(f"vector-store-{tool}", **arguments) == json.loads(recorded)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        *(
            ("get", {"vector_store_id": bad})
            for bad in ("../files", "vs_a/files", "vs_a?x=1", "vs_a#", "vs_%2e", "vs_a\n", "")
        ),
        ("list", {"after": "vs_a&limit=1"}),
        ("list", {"limit": 101}),
        ("create", {"expires_after_days": -1}),
        ("create", {"expires_after_days": 366}),
        ("create", {"metadata": {str(n): "" for n in range(17)}}),
        ("create", {"metadata": {"k" * 65: ""}}),
        ("create", {"metadata": {"k": "v" * 513}}),
    ],
)
def test_limits_and_ids_are_checked_before_any_call(mcp, api, tool, arguments):
    text = mcp.refusal(f"vector-store-{tool}", **arguments)
    assert next(iter(arguments)) in text
    assert "kkkk" not in text
    assert not api.calls


@pytest.mark.parametrize(
    "headers", [{"Retry-After": "1"}, {"retry-after-ms": "1000", "Retry-After": "99"}]
)
def test_a_wait_that_fits_the_deadline_is_honoured(mcp, api, headers):
    api.script = [Response({}, 429, headers)]
    started = time.monotonic()
    assert mcp.answer("vector-store-list")["data"] == []
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Response({}, 429, {"Retry-After": "60"}), "rate"),
        (Response({}, 500, {"x-should-retry": "false"}), "status 500"),
        (error(429, "", "insufficient_quota"), "out of credit"),
        (error(429, "", "other", "project_spend_limit_exceeded"), "out of credit"),
        (error(401, f"Incorrect API key provided: {SECRET[:12]}***"), "OPENAI_API_KEY"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried_or_quoted(mcp, api, reply, reason):
    api.script = [reply]
    text = failure(mcp.call("vector-store-list"))
    assert reason in text
    assert len(api.calls) == 1
    assert SECRET[:8] not in text + str(Record.objects.values().get())


@pytest.mark.parametrize("fault", ["error", "drop", "half"])
def test_a_create_that_may_have_arrived_is_never_sent_again(mcp, api, fault):
    api.script = [fault]
    assert "check vector-store-list" in failure(mcp.call("vector-store-create", name="once"))
    assert len(api.calls) == 1


def test_the_doubt_reaches_the_caller_even_when_the_database_is_down(mcp, api, monkeypatch):
    api.script = ["drop"]
    monkeypatch.setattr("weathermcp.history.recording.write", lambda entries, seconds: False)
    assert "check vector-store-list" in failure(mcp.call("vector-store-create"))


def test_a_create_that_never_left_raises_no_doubt(mcp, settings):
    settings.OPENAI_API_BASE_URL = f"http://127.0.0.1:{free_port()}/v1"
    assert failure(mcp.call("vector-store-create")) == "OpenAI API error: it could not be reached."
