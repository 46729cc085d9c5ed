"""Ready-made configuration that connects each common MCP client to this server with a key."""

import json
import shlex
from typing import NamedTuple

from django.conf import settings
from django.http import HttpRequest


class Snippet(NamedTuple):
    client: str
    where: str
    text: str


def endpoint_url(request: HttpRequest) -> str:
    return (
        f"{settings.PUBLIC_URL}/mcp" if settings.PUBLIC_URL else request.build_absolute_uri("/mcp")
    )


def claude_code_command(url: str, key: str) -> str:
    name = shlex.quote(settings.MCP_SERVER_NAME)
    return f'claude mcp add --transport http {name} {url} --header "Authorization: Bearer {key}"'


def client_snippets(url: str, key: str) -> list[Snippet]:
    def config(section: str, server: dict[str, object]) -> str:
        return json.dumps({section: {settings.MCP_SERVER_NAME: server}}, indent=2)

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
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call})
    curl = (
        f"curl {url} \\\n  -H 'Authorization: Bearer {key}' \\\n"
        f"  -H 'Content-Type: application/json' \\\n  -d '{body}'"
    )
    return [
        Snippet("Claude Code", "Run in a terminal", claude_code_command(url, key)),
        Snippet("Claude Desktop", "claude_desktop_config.json", config("mcpServers", bridge)),
        Snippet("Cursor", "~/.cursor/mcp.json", config("mcpServers", remote)),
        Snippet("VS Code", ".vscode/mcp.json", config("servers", {"type": "http"} | remote)),
        Snippet(
            "Roo Code", ".roo/mcp.json", config("mcpServers", {"type": "streamable-http"} | remote)
        ),
        Snippet("curl", "Run in a terminal", curl),
    ]
