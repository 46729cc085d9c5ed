"""One HTTP exchange, bounded in time and size.

httpx times each read, so a reply that trickles never times out. Only cancelling a task bounds the
whole exchange, which is why an event loop runs here, on a thread of its own.
"""

import asyncio
import threading
import zlib
from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx
import orjson
from django.conf import settings

from weathermcp import __version__
from weathermcp.upstream.errors import Outage, Unreachable, Unresponsive

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_REDIRECTS = 3
CONNECT_SECONDS = 3.0


@dataclass(frozen=True)
class Request:
    path: str
    params: Mapping[str, str | int | float] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    method: str = "GET"
    body: bytes | None = None


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # With names in lower case.
    body: bytes

    def json(self) -> Any:
        return orjson.loads(self.body)


_start_lock = threading.Lock()


def send(base_url: str, request: Request, seconds: float) -> Reply:
    with _start_lock:
        loop, client = _start()
    exchange = asyncio.wait_for(_exchange(client, base_url, request), seconds)
    # `from None`, because httpx's own errors can quote the URL.
    try:
        return asyncio.run_coroutine_threadsafe(exchange, loop).result()
    except TimeoutError:
        raise Unresponsive("it did not answer in time") from None
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise Unreachable("it could not be reached", retry=True) from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error):
        raise Outage("the connection to it broke", retry=True) from None


@cache
def _start() -> tuple[asyncio.AbstractEventLoop, httpx.AsyncClient]:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="upstream", daemon=True).start()
    client = httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx.Limits(max_connections=None, max_keepalive_connections=10),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        mounts={"all://127.0.0.1": None},  # Never through a proxy from the environment.
    )
    return loop, client


async def _exchange(client: httpx.AsyncClient, base_url: str, request: Request) -> Reply:
    contact = f" ({settings.OPERATOR_CONTACT})" if settings.OPERATOR_CONTACT else ""
    headers = {"User-Agent": f"weathermcp/{__version__}{contact}", "Accept-Encoding": "gzip"}
    outgoing = client.build_request(
        request.method,
        base_url + request.path,
        params=request.params or None,
        headers={**headers, **request.headers},
        content=request.body,
    )
    for _ in range(MAX_REDIRECTS + 1):
        async with aclosing(await client.send(outgoing, stream=True)) as response:
            redirect = response.next_request
            # Only within the host, so that a credential cannot be led elsewhere.
            if (
                redirect is None
                or request.method != "GET"
                or redirect.url.host != outgoing.url.host
            ):
                return Reply(response.status_code, dict(response.headers), await _read(response))
        outgoing = redirect
    raise Outage("it redirects in a loop")


async def _read(response: httpx.Response) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > MAX_REPLY_BYTES:
            raise Outage("its reply was too large")
    if body and response.headers.get("content-encoding") == "gzip":
        # httpx would unpack without a limit.
        unpacked = zlib.decompressobj(wbits=31).decompress(body, MAX_REPLY_BYTES + 1)
        if len(unpacked) > MAX_REPLY_BYTES:
            raise Outage("its reply was too large")
        return unpacked
    return bytes(body)
