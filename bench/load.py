"""A load generator that is light enough to share two cores with what it measures."""

import asyncio
import itertools
import json
import re
import time
from dataclasses import dataclass, field

from tests.harness.client import headers_for, message

LEGACY = "2025-11-25"
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


@dataclass
class Run:
    latencies: list = field(default_factory=list)
    failed: list = field(default_factory=list)  # The requests that got an error.
    seconds: float = 0
    bodies: list = field(default_factory=list)  # The first few hundred.

    @property
    def errors(self):
        return len(self.failed)

    @property
    def rate(self):
        return (len(self.latencies) - self.errors) / self.seconds

    def percentile_ms(self, rank):
        return 1000 * sorted(self.latencies)[(len(self.latencies) * rank - 1) // 100]


def request(key, method, params=None, revision=LEGACY):
    body = message(method, params, revision)
    content = json.dumps(body).encode()
    headers = headers_for(body, revision) | {
        "Host": "127.0.0.1:80",
        "Authorization": f"Bearer {key}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
        "Content-Length": len(content),
    }
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST /mcp HTTP/1.1\r\n{head}\r\n".encode() + content


def weather_requests(key, cities, revision=LEGACY):
    calls = ({"name": "get_weather", "arguments": {"city": city}} for city in cities)
    return [request(key, "tools/call", call, revision) for call in calls]


async def send(port, requests, connections, seconds=2100, pause=0):
    """Each connection sends the next request once it has a reply, until they or time run out."""
    run, pending = Run(), iter(requests)
    streams = [await asyncio.open_connection("127.0.0.1", port) for _ in range(connections)]
    started = time.perf_counter()

    async def caller(reader, writer):
        for each in pending:
            sent = time.perf_counter()
            writer.write(each)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(_LENGTH.search(head)[1]))
            run.latencies.append(time.perf_counter() - sent)
            if head[9:12] != b"200" or b'"result"' not in body[:60] or b'"isError":true' in body:
                run.failed.append(each)
            if len(run.bodies) < 500:
                run.bodies.append(body)
            if sent - started > seconds:
                break
            if b"connection: close" in head:
                writer.close()
                reader, writer = await asyncio.open_connection("127.0.0.1", port)
            if pause:
                await asyncio.sleep(pause)
        writer.close()

    await asyncio.wait_for(asyncio.gather(*itertools.starmap(caller, streams)), seconds + 30)
    run.seconds = time.perf_counter() - started
    return run


def once(port, requests, connections):
    return asyncio.run(send(port, requests, connections))


def for_a_while(port, requests, connections, seconds):
    return asyncio.run(send(port, requests, connections, seconds))


def repeatedly(port, requests, connections, seconds):
    return for_a_while(port, itertools.cycle(requests), connections, seconds)
