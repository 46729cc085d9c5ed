"""JSON-RPC and MCP messages in each revision: what is served, and what is refused and how."""

import base64
import json

import jsonschema
import pytest

from tests.harness.client import META, MODERN, REVISIONS, Client, headers_for, message
from tests.harness.needs import facts
from weathermcp.history.models import Record
from weathermcp.protocol.scopes import SCOPES

pytestmark = pytest.mark.once

LONDON = {"name": "get_weather", "arguments": {"city": "London"}}
HELLO = {"capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}


def failure(reply):
    return reply.status_code, reply.json()["error"]["code"]


@pytest.mark.parametrize("revision", REVISIONS)
def test_every_reply_fits_the_official_schema(http, make_key, settings, revision):
    settings.OPENAI_API_KEY = "sk-made-up"
    mcp = Client(http, make_key(scopes=list(SCOPES)))
    schema = json.loads((facts() / f"mcp-schema/{revision}.json").read_text())
    section = "$defs" if "$defs" in schema else "definitions"

    def check(document, name):
        validator = jsonschema.validators.validator_for(schema)
        validator(schema | {"$ref": f"#/{section}/{name}"}).validate(document)

    city = {"name": "city", "value": "Lon"}
    exchanges = [
        ("tools/list", {}, "ListToolsResult"),
        ("tools/call", LONDON, "CallToolResult"),
        ("tools/call", {"name": "get_weather"}, "CallToolResult"),
        ("tools/call", {"name": "vector-store-create"}, "CallToolResult"),
        ("resources/list", {}, "ListResourcesResult"),
        ("resources/templates/list", {}, "ListResourceTemplatesResult"),
        ("resources/read", {"uri": "weather://current/Leeds"}, "ReadResourceResult"),
        ("prompts/list", {}, "ListPromptsResult"),
        ("prompts/get", {"name": "trip_plan", "arguments": {"city": "Rome"}}, "GetPromptResult"),
        (
            "completion/complete",
            {"ref": {"type": "ref/prompt", "name": "trip_plan"}, "argument": city},
            "CompleteResult",
        ),
    ]
    if revision == MODERN:
        exchanges.append(("server/discover", {}, "DiscoverResult"))
    else:
        exchanges.append(("initialize", HELLO | {"protocolVersion": revision}, "InitializeResult"))
        exchanges.append(("ping", {}, "EmptyResult"))
    for method, params, result_type in exchanges:
        reply = mcp.rpc(method, params, revision).json()
        check(reply, "JSONRPCMessage")
        check(reply["result"], result_type)
    check(mcp.rpc("no/such", {}, revision).json(), "JSONRPCMessage")
    if revision >= "2025-11-25":
        unreadable = mcp.post(content=b"{", headers={"MCP-Protocol-Version": revision})
        check(unreadable.json(), "JSONRPCErrorResponse")


@pytest.mark.parametrize(
    ("asked", "offered"),
    [
        *((each, each) for each in REVISIONS[:4]),
        (MODERN, "2025-11-25"),
        ("1999", "2025-11-25"),
        ([], "2025-11-25"),
    ],
)
def test_initialize_repeats_a_known_revision_or_offers_the_newest_with_a_handshake(
    mcp, asked, offered
):
    reply = mcp.post(message("initialize", HELLO | {"protocolVersion": asked}))
    assert reply.json()["result"]["protocolVersion"] == offered
    assert "mcp-session-id" not in reply.headers


def test_the_server_is_named_by_the_settings_and_tells_which_tool_answers_what(mcp, settings):
    settings.MCP_SERVER_NAME, settings.MCP_SERVER_VERSION = "ours", "7"
    result = mcp.rpc("server/discover", revision=MODERN).json()["result"]
    assert result["_meta"][META + "serverInfo"] == {"name": "ours", "version": "7"}
    assert (result["resultType"], result["cacheScope"]) == ("complete", "private")
    assert all(name in result["instructions"] for name in mcp.tool_names())
    assert "vector" not in result["instructions"]


@pytest.mark.parametrize(
    "body",
    [
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": 4, "result": {}},
        [{"jsonrpc": "2.0", "method": "notifications/cancelled"}],
    ],
)
def test_notifications_and_responses_get_an_empty_202(mcp, body):
    reply = mcp.post(body)
    assert (reply.status_code, reply.content) == (202, b"")


@pytest.mark.parametrize("request_id", [0, "", "a", -1])
def test_any_id_is_repeated(mcp, request_id):
    reply = mcp.post({"jsonrpc": "2.0", "id": request_id, "method": "ping"})
    assert reply.json() == {"jsonrpc": "2.0", "id": request_id, "result": {}}


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"", -32700),
        (b"{", -32700),
        (b"\xff\xfe", -32700),
        (b'{"jsonrpc":"2.0","id":NaN,"method":"ping"}', -32700),
        (b"5", -32600),
        (b"[]", -32600),
        (b'{"id":1,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":null,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":true,"method":"ping"}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":5}', -32600),
        (b'{"jsonrpc":"2.0","id":1,"method":"ping","params":[]}', -32600),
    ],
)
def test_a_malformed_body_gets_400(mcp, body, code):
    assert failure(mcp.post(content=body)) == (400, code)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"city":\n "a\\ud800b"}', "no low surrogate in string, at line 2, column 4"),
        ('{"city": "Zürich"}'.encode("latin-1"), "the byte at offset 11 is not UTF-8"),
        (b'{"city": "Oslo",}', "trailing comma is not allowed, at line 1"),
    ],
)
def test_a_body_that_cannot_be_read_is_refused_with_the_cause(mcp, body, cause):
    reply = mcp.post(content=body)
    assert failure(reply) == (400, -32700)
    assert cause in reply.json()["error"]["message"]
    assert cause in Record.objects.get().error


@pytest.mark.parametrize(
    ("body", "status", "limit"),
    [
        (b" " * (256 * 1024 + 1), 413, "256 KiB"),
        (b"[" * 33 + b"]" * 33, 400, "32"),
        (b"[" * 200_000, 400, "32"),
        (json.dumps([message("ping")] * 21).encode(), 400, "20"),
    ],
    ids=["size", "depth", "great depth", "batch"],
)
def test_a_refusal_names_the_limit(mcp, body, status, limit):
    reply = mcp.post(content=body)
    assert reply.status_code == status
    assert limit in reply.json()["error"]["message"]


def test_what_is_just_inside_the_limits_is_served(mcp):
    nested = json.loads("[" * 30 + "]" * 30)
    body = json.dumps(message("ping", {"nested": nested, "text": '[{\\"' * 50})).encode()
    assert mcp.post(content=body.ljust(256 * 1024)).json()["result"] == {}


@pytest.mark.parametrize(
    ("method", "params", "legacy", "modern"),
    [
        ("no/such", {}, (200, -32601), (404, -32601)),
        ("subscriptions/listen", {}, (200, -32601), (404, -32601)),
        ("tools/call", {"name": "nope"}, (200, -32602), (200, -32602)),
        ("tools/list", {"cursor": "x"}, (200, -32602), (200, -32602)),
        ("prompts/get", {"name": "trip_plan"}, (200, -32602), (200, -32602)),
        ("resources/read", {"uri": "weather://nope"}, (200, -32002), (200, -32602)),
        ("resources/read", {"uri": "weather://current/Qqqqzz"}, (200, -32002), (200, -32602)),
        ("completion/complete", {}, (200, -32602), (200, -32602)),
    ],
)
def test_each_era_has_its_own_statuses_and_codes(mcp, method, params, legacy, modern):
    assert failure(mcp.rpc(method, params)) == legacy
    assert failure(mcp.rpc(method, params, MODERN)) == modern


@pytest.mark.parametrize("method", ["initialize", "ping", "logging/setLevel"])
def test_methods_that_the_modern_revision_dropped_are_not_found(mcp, method):
    assert failure(mcp.rpc(method, revision=MODERN)) == (404, -32601)


@pytest.mark.parametrize("header", ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"])
def test_a_modern_header_must_be_there_and_match(mcp, header):
    body = message("tools/call", LONDON, MODERN)
    headers = headers_for(body, MODERN)
    assert failure(mcp.post(body, headers=headers | {header: "other"})) == (400, -32020)
    del headers[header]
    assert failure(mcp.post(body, headers=headers)) == (400, -32020)


def test_a_name_header_may_be_in_base64(mcp):
    body = message("resources/read", {"uri": "weather://current/Zürich"}, MODERN)
    name = base64.b64encode("weather://current/Zürich".encode()).decode()
    reply = mcp.post(body, headers=headers_for(body, MODERN) | {"Mcp-Name": f"=?base64?{name}?="})
    assert "Switzerland" in reply.json()["result"]["contents"][0]["text"]


def test_a_modern_request_needs_its_meta(mcp):
    headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/list"}
    assert failure(mcp.post(message("tools/list"), headers=headers)) == (400, -32602)


def test_an_unsupported_revision_is_answered_with_the_supported_ones(mcp):
    body = message("tools/list", revision=MODERN)
    body["params"]["_meta"][META + "protocolVersion"] = "2099-01-01"
    headers = {"MCP-Protocol-Version": "2099-01-01", "Mcp-Method": "tools/list"}
    for reply in (mcp.post(body, headers=headers), mcp.post(message("ping"), headers=headers)):
        assert failure(reply) == (400, -32022)
        assert reply.json()["error"]["data"] == {
            "supported": REVISIONS[::-1],
            "requested": "2099-01-01",
        }


def test_a_method_header_or_a_bare_meta_does_not_make_a_request_modern(mcp):
    reply = mcp.post(message("ping", {"_meta": {"progressToken": 1}}), headers={"Mcp-Method": "x"})
    assert reply.json()["result"] == {}


def test_batches_are_answered_only_in_the_revisions_that_have_them(mcp):
    batch = [
        message("ping"),
        {"jsonrpc": "2.0", "method": "notifications/x"},
        7,
        message("no/such"),
    ]
    answers = mcp.post(batch).json()
    assert [each["id"] for each in answers] == [batch[0]["id"], None, batch[3]["id"]]
    assert [each.get("error", {}).get("code") for each in answers] == [None, -32600, -32601]
    assert failure(mcp.post(batch, headers={"MCP-Protocol-Version": "2025-06-18"})) == (400, -32600)
    assert failure(mcp.post([message("initialize")])) == (400, -32600)


def test_our_own_bug_shows_only_the_request_id(mcp, monkeypatch):
    monkeypatch.setattr("weathermcp.datasets.cache.Dataset.get", lambda *_: {}["/secret/path"])
    reply = mcp.call("get_weather", city="London")
    message = f"Internal error. Request id: {reply.headers['X-Request-ID']}"
    assert reply.json()["error"] == {"code": -32603, "message": message}
