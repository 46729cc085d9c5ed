"""Run with mcp 1.19: uses tools, a resource and a prompt, and prints the replies."""

import asyncio
import json
import os
import sys

from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client


async def main(url):
    headers = {"Authorization": f"Bearer {os.environ['WEATHERMCP_KEY']}"}
    async with (
        streamablehttp_client(url, headers) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        report = {
            "opening": await session.initialize(),
            "list": await session.list_tools(),
            "known": await session.call_tool("get_weather", {"city": "Mumbai"}),
            "unknown": await session.call_tool("get_weather", {"city": "Qzxwvk"}),
            "sources": await session.read_resource("weather://sources"),
            "prompt": await session.get_prompt("daily_briefing", {"city": "Mumbai"}),
        }
    print(json.dumps({name: value.model_dump(mode="json") for name, value in report.items()}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
