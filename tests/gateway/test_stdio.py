"""MCP over stdin and stdout, served locally or relayed."""

import json

import pytest

from tests.harness.client import MODERN, message
from tests.harness.processes import manage
from tests.harness.programs import free_port
from weathermcp.history.models import Record

LONDON = {"name": "get_weather", "arguments": {"city": "London"}}


def lines(*messages):
    return "".join(
        (each if isinstance(each, str) else json.dumps(each)) + "\n" for each in messages
    )


def test_stdio_prints_only_protocol_and_a_slow_call_blocks_no_other(upstreams, tmp_path):
    upstreams["open_meteo_forecast"].delay = 1
    hello = message("initialize", {"protocolVersion": "2025-06-18", "clientInfo": {"name": "desk"}})
    slow, quick = message("tools/call", LONDON), message("server/discover", revision=MODERN)
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    done = manage(
        "stdio", stdin=lines(hello, notification, "", slow, "{", "x" * 600_000, quick), cwd=tmp_path
    )
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, len(replies), replies[-1]["id"]) == (0, 5, slow["id"])
    assert sorted(each["error"]["code"] for each in replies if "error" in each) == [-32700, -32600]
    assert Record.objects.get(tool="get_weather").key_name == "local (stdio)"
    assert not list(tmp_path.iterdir())


@pytest.mark.drill
@pytest.mark.once
def test_stdio_makes_its_data_on_first_use_and_takes_scopes(new_install):
    calls = [message("tools/call", {"name": "vector-store-create"}), message("tools/call", LONDON)]
    done = manage(
        "stdio", "--demo", "--scope", "vector_stores:write", stdin=lines(*calls), **new_install
    )
    results = {each["id"]: each["result"] for each in map(json.loads, done.stdout.splitlines())}
    assert results[calls[0]["id"]]["structuredContent"]["simulated"] is True
    assert "weather scope" in results[calls[1]["id"]]["content"][0]["text"]


@pytest.mark.drill
@pytest.mark.once
def test_a_relay_to_nowhere_answers_each_request_with_an_error():
    ping = message("ping")
    done = manage(
        "stdio",
        "--url",
        f"http://127.0.0.1:{free_port()}/mcp",
        stdin=lines(ping, {"jsonrpc": "2.0", "method": "x"}),
    )
    reply = json.loads(done.stdout)
    assert (reply["id"], reply["error"]["code"]) == (ping["id"], -32603)
