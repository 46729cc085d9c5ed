"""Ready-made configuration that connects each common MCP client to this server with a key."""

import json
import re
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest


class Snippet(NamedTuple):
    client: str
    instruction: str
    text: str


def endpoint_url(request: HttpRequest) -> str:
    return (
        f"{settings.PUBLIC_URL}/mcp" if settings.PUBLIC_URL else request.build_absolute_uri("/mcp")
    )


def _entry_name() -> str:
    """The server's name, without the spaces and signs that Claude Code and Codex refuse."""
    return "-".join(re.findall(r"\w+", settings.MCP_SERVER_NAME, re.ASCII)) or "weathermcp"


def _add_arguments(url: str, key: str) -> str:
    return f'--transport http {_entry_name()} {url} --header "Authorization: Bearer {key}"'


def claude_code_command(url: str, key: str) -> str:
    return f"claude mcp add {_add_arguments(url, key)}"


def client_snippets(url: str, key: str, *, has_get_weather: bool = True) -> list[Snippet]:
    """Return an entry for each client. A test holds docs/clients.md to these."""

    def config(section: str, server: dict[str, object]) -> str:
        return json.dumps({section: {_entry_name(): server}}, indent=2)

    remote: dict[str, object] = {"url": url, "headers": {"Authorization": f"Bearer {key}"}}
    # Claude Desktop starts only local programs, and splits their arguments at spaces.
    bridge_arguments = ["-y", "mcp-remote", url, "--header", "Authorization:${AUTHORIZATION}"]
    if url.startswith("http:"):
        bridge_arguments.append("--allow-http")
    bridge: dict[str, object] = {
        "command": "npx",
        "args": bridge_arguments,
        "env": {"AUTHORIZATION": f"Bearer {key}"},
    }
    call = {"name": "get_weather", "arguments": {"city": "London"}}
    asked = (
        {"method": "tools/call", "params": call} if has_get_weather else {"method": "tools/list"}
    )
    body = json.dumps({"jsonrpc": "2.0", "id": 1, **asked})
    curl = (
        f"curl {url} \\\n  -H 'Authorization: Bearer {key}' \\\n"
        f"  -H 'Content-Type: application/json' \\\n  -d '{body}'"
    )
    codex = (
        f'[mcp_servers.{_entry_name()}]\nurl = "{url}"\n'
        f'http_headers = {{ Authorization = "Bearer {key}" }}'
    )
    terminal = "Run this in a terminal."
    elsewhere = "The address must be one that its machine or container can reach."
    return [
        Snippet("Claude Code", terminal, claude_code_command(url, key)),
        Snippet(
            "Claude Desktop",
            "Add this to claude_desktop_config.json. It needs Node.js.",
            config("mcpServers", bridge),
        ),
        Snippet("Codex", "Add this to ~/.codex/config.toml.", codex),
        Snippet("Cursor", "Add this to ~/.cursor/mcp.json.", config("mcpServers", remote)),
        Snippet("Gemini CLI", terminal, f"gemini mcp add --scope user {_add_arguments(url, key)}"),
        Snippet(
            "Home Assistant",
            "In Settings > Devices & services, add the Model Context Protocol Client integration. "
            f"Give it this URL, which holds the key. {elsewhere}",
            f"{url}/{key}",
        ),
        Snippet(
            "Open WebUI",
            "As an admin, in Settings > Integrations, add an MCP (Streamable HTTP) connection with "
            f"this URL. Choose Bearer under Auth, and paste the key. {elsewhere}",
            url,
        ),
        Snippet(
            "opencode",
            "Add this to ~/.config/opencode/opencode.json.",
            config("mcp", {"type": "remote"} | remote),
        ),
        Snippet(
            "Roo Code",
            "Add this to .roo/mcp.json.",
            config("mcpServers", {"type": "streamable-http"} | remote),
        ),
        Snippet(
            "VS Code", "Add this to .vscode/mcp.json.", config("servers", {"type": "http"} | remote)
        ),
        Snippet("curl", terminal, curl),
    ]
