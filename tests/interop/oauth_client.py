"""Is given only a URL. Makes the call on each line of stdin with the Python SDK."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def show(url):
    print(f"Please authorize this client by visiting:\n{url}", flush=True)


async def main(url):
    auth = BrowserAuth("Python SDK", open_url=show)
    async with (
        httpx2.AsyncClient(auth=auth, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        while line := await asyncio.to_thread(sys.stdin.readline):
            result = await client.call_tool(**json.loads(line)["params"])
            print(result.model_dump_json(), flush=True)


asyncio.run(main(sys.argv[1]))
