"""Inspector, mcp-remote and curl."""

import asyncio
import json
import shutil

import pytest
from mcp import Client, StdioServerParameters

from tests.harness.client import MODERN
from tests.harness.needs import need
from tests.harness.programs import wait_until
from tests.interop import peers
from weathermcp.history.models import Record
from weathermcp.keys.snippets import client_snippets

pytestmark = [pytest.mark.drill, pytest.mark.once]


@pytest.fixture
def snippets(endpoint, key):
    return {snippet.client: snippet.text for snippet in client_snippets(endpoint, key)}


@pytest.mark.parametrize(("era", "revision"), [("legacy", "2025-11-25"), ("modern", MODERN)])
def test_inspector_finds_every_schema_portable_and_calls_a_tool(
    node, endpoint, key, direct, era, revision
):
    command = ["mcp-inspector", "--cli", endpoint, "--protocol-era", era, "--stored-auth-only"]
    command += ["--header", f"Authorization: Bearer {key}", "--method"]

    listed = node.run(*command, "tools/list", "--strict")
    called = node.run(*command, "tools/call", "--tool-name=get_weather", "--tool-arg=city=Oslo")

    assert [tool["name"] for tool in json.loads(listed.stdout)["tools"]] == direct.tool_names()
    assert listed.stderr == ""  # Lesser findings are printed there, and do not change the status.
    assert json.loads(called.stdout)["structuredContent"]["place"]["name"] == "Oslo"
    assert wait_until(Record.objects.filter(place__startswith="Oslo", revision=revision).exists)


@pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", MODERN)])
def test_the_claude_desktop_snippet_connects_through_mcp_remote(
    node, snippets, direct, mode, revision
):
    (entry,) = json.loads(snippets["Claude Desktop"])["mcpServers"].values()
    bridge = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=node.env | entry["env"], cwd=node.folder
    )

    async def use():
        async with asyncio.timeout(60), Client(bridge, mode=mode) as client:
            assert client.protocol_version == revision
            listed = await client.list_tools()
            return listed, await client.call_tool("get_weather", {"city": "Mumbai"})

    listed, result = asyncio.run(use())

    assert [tool.name for tool in listed.tools] == direct.tool_names()
    assert result.structured_content["place"]["name"] == "Mumbai"


def test_the_curl_snippet_runs_as_it_is_shown(snippets):
    need(shutil.which("curl"), "curl")

    reply = json.loads(peers.run("sh", "-c", snippets["curl"]).stdout)

    assert reply["result"]["structuredContent"]["place"]["name"] == "London"
