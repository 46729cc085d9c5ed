"""A bare MCP server that returns ready answers from memory: `peer.py sdk|fastmcp PORT ANSWERS`."""

import json
import sys
from pathlib import Path

import uvicorn


def sdk_app(answers):
    from mcp.server import MCPServer
    from mcp.types import CallToolResult

    server = MCPServer("peer", log_level="WARNING")
    results = {city: CallToolResult.model_validate(answer) for city, answer in answers.items()}

    @server.tool()
    async def get_weather(city: str) -> CallToolResult:
        return results[city]

    return server.streamable_http_app(stateless_http=True, json_response=True)


def fastmcp_app(answers):
    from fastmcp import FastMCP
    from fastmcp.tools import ToolResult

    server = FastMCP("peer")
    results = {
        city: ToolResult(
            answer["content"][0]["text"],
            structured_content=answer["structuredContent"],
            meta=answer.get("_meta"),
        )
        for city, answer in answers.items()
    }

    @server.tool
    async def get_weather(city: str) -> ToolResult:
        return results[city]

    return server.http_app(stateless_http=True, json_response=True)


if __name__ == "__main__":
    kind, port, path = sys.argv[1:]
    app = {"sdk": sdk_app, "fastmcp": fastmcp_app}[kind](json.loads(Path(path).read_text()))
    uvicorn.run(app, port=int(port), loop="uvloop", http="httptools", log_level="warning")
