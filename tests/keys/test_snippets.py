import html
import json
import re
import shlex
import tomllib

import pytest

from tests.harness.processes import ROOT
from weathermcp.keys.snippets import client_snippets

pytestmark = pytest.mark.once


def front_page_entries(http):
    found = re.findall(r'<pre>([^<]*)</pre>\s*<button[^>]*"Copy (.*?)"', http.get("/").text)
    return {client: html.unescape(text) for text, client in found}


def test_the_manual_gives_the_same_entries_and_files_as_the_pages():
    manual = (ROOT / "docs/clients.md").read_text()
    headings = " ".join(re.findall(r"^#+ .*", manual, re.MULTILINE))

    for client, instruction, text in client_snippets("http://127.0.0.1:8000/mcp", "KEY"):
        assert client in headings
        assert "".join(text.split()) in "".join(manual.split()), client
        for file in re.findall(r"\S+\.(?:json|toml)", instruction):
            assert f"`{file}`" in manual


def test_home_assistants_address_needs_no_header(http, make_key):
    url = front_page_entries(http)["Home Assistant"].replace("YOUR_KEY", make_key())

    reply = http.post(url, json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"})

    assert "get_weather" in [tool["name"] for tool in reply.json()["result"]["tools"]]


@pytest.mark.parametrize(
    ("configured", "name"), [("Acme's weather v1.2", "Acme-s-weather-v1-2"), ("天気", "weathermcp")]
)
def test_entries_are_named_as_clients_require(http, settings, configured, name):
    settings.MCP_SERVER_NAME = configured

    entries = front_page_entries(http)

    assert name in shlex.split(entries["Claude Code"])
    assert list(tomllib.loads(entries["Codex"])["mcp_servers"]) == [name]
    assert list(json.loads(entries["opencode"])["mcp"]) == [name]
