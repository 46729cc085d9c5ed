"""Connects with the official Python SDK, lists what the server offers, and calls two tools.

python examples/client.py weathermcp stdio --demo
WEATHERMCP_KEY=... python examples/client.py http://127.0.0.1:8000/mcp
"""

import argparse
import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


@asynccontextmanager
async def connect(server: str, arguments: list[str], mode: str) -> AsyncIterator[Client]:
    if server.startswith(("http://", "https://")):
        key = os.environ.get("WEATHERMCP_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=30) as http,
            Client(streamable_http_client(server, http_client=http), mode=mode) as client,
        ):
            yield client
    else:
        # Unless told, the SDK passes on only a few variables, and none of the server's settings.
        program = StdioServerParameters(command=server, args=arguments, env=dict(os.environ))
        async with Client(program, mode=mode) as client:
            yield client


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    if result.is_error:  # The text says what to change.
        text = " ".join(block.text for block in result.content if isinstance(block, TextContent))
        raise RuntimeError(text)
    return result.structured_content


async def tour(server: str, arguments: list[str], mode: str) -> None:
    async with connect(server, arguments, mode) as client:
        name = client.server_info.name if client.server_info else "a server"
        print(f"Connected to {name} with MCP {client.protocol_version}")

        listed = await client.list_tools()
        print("Tools:", ", ".join(tool.name for tool in listed.tools))

        now = await call(client, "get_weather", city="Mumbai")
        print(f"\n{now['summary']}")

        # Naming the detail gives daily rows, whatever the preference of the key.
        forecast = await call(client, "get_forecast", city="Chennai", days=3, detail="normal")
        print(f"\n{forecast['summary']}")
        unit = forecast["units"]["temperature"]
        for day in forecast["daily"]:
            low, high = day["temperature_min"], day["temperature_max"]
            print(f"  {day['date']}  {low} to {high} {unit}  {day['conditions']}")


def main() -> None:
    parser = argparse.ArgumentParser(description="A tour of weathermcp with the Python SDK.")
    parser.add_argument("--legacy", action="store_true", help="open with initialize (2025-11-25)")
    parser.add_argument("server", help="the endpoint's URL, or a program that serves on stdio")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="for that program")
    options = parser.parse_args()
    error: BaseException | None = None
    try:
        asyncio.run(tour(options.server, options.arguments, "legacy" if options.legacy else "auto"))
    except* (MCPError, RuntimeError, httpx2.TransportError) as group:
        error = group
        while isinstance(error, BaseExceptionGroup):  # Each of the SDK's task groups adds a layer.
            error = error.exceptions[0]
    if error:  # Inside `except*`, early releases of Python 3.11 would wrap the exit in a group.
        sys.exit(f"Failed: {error}")


if __name__ == "__main__":
    main()
