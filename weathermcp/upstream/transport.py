"""One HTTP exchange, bounded in time and size.

httpx times each read, so a reply that trickles never times out. Only cancelling a task bounds the
whole exchange, which is why an event loop runs here, on a thread of its own.
"""

import asyncio
import ssl
import threading
import zlib
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx
from django.conf import settings
from pydantic_core import from_json

from weathermcp import __version__
from weathermcp.storage import threads
from weathermcp.storage.connections import release
from weathermcp.upstream.errors import Outage, Unreachable, Unresponsive

MAX_REPLY_BYTES = 8 * 1024 * 1024
MAX_REDIRECTS = 3
MAX_IDLE_CLIENTS = 32
CONNECT_SECONDS = 3.0
NO_ANSWER = "it did not answer in time"


@dataclass(frozen=True)
class Request:
    path: str
    params: Mapping[str, str | int | float] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    method: str = "GET"
    body: bytes | None = None
    most_reply_bytes: int = MAX_REPLY_BYTES
    # In place of `body`: a form's fields, and its files, each as a name and the contents.
    form: Mapping[str, str] | None = field(default=None, repr=False)
    files: Mapping[str, tuple[str, bytes]] | None = field(default=None, repr=False)
    is_repeatable: bool = False  # For a POST that does no harm if it arrives twice.


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # The names are in lower case.
    body: bytes

    def json(self) -> Any:
        # orjson is not used here, because it keeps an 8 MB buffer after reading a large reply.
        return from_json(self.body, allow_inf_nan=False)


_start_lock = threading.Lock()
# The cost of httpx's pool is quadratic in its connections, so each exchange borrows a whole client.
_idle_clients: list[httpx.AsyncClient] = []


def send(base_url: str, request: Request, seconds: float) -> Reply:
    release()
    return begin(base_url, request, seconds).result()


def begin(base_url: str, request: Request, seconds: float) -> Future[Reply]:
    """Send without waiting. The future raises Outage, and cancelling it ends the exchange."""
    with _start_lock:
        loop = _start()
    return asyncio.run_coroutine_threadsafe(_within(seconds, base_url, request), loop)


def stays_in_origin(url: str, target: str) -> bool:
    """Return whether a redirect keeps the scheme, host and port, or only moves from http to https.

    Any header, and the URL itself, may hold a credential, so no other redirect is safe to follow.
    """
    old, new = httpx.URL(url), httpx.URL(target)
    if (old.host, old.port) != (new.host, new.port):  # A scheme's default port is None.
        return False
    return new.scheme in (old.scheme, "https")


@cache
def _start() -> asyncio.AbstractEventLoop:
    _tls()  # Load the certificates now, so that it does not count against a service's timeout.
    loop = asyncio.new_event_loop()
    threads.start("upstream", loop.run_forever)
    return loop


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _new_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(
        verify=_tls(),
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        mounts={"all://127.0.0.1": None},  # Loopback bypasses any proxy in the environment.
    )


async def _within(seconds: float, base_url: str, request: Request) -> Reply:
    # `from None`, because httpx's own errors can quote the URL.
    try:
        return await asyncio.wait_for(_exchange(base_url, request), seconds)
    except TimeoutError:
        raise Unresponsive(NO_ANSWER) from None
    except (httpx.ConnectError, httpx.ConnectTimeout):
        raise Unreachable("it could not be reached", retry=True) from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error):
        raise Outage("the connection to it broke", retry=True) from None


async def _exchange(base_url: str, request: Request) -> Reply:
    client = _idle_clients.pop() if _idle_clients else _new_client()
    try:
        return await _follow(client, base_url, request)
    finally:
        if len(_idle_clients) < MAX_IDLE_CLIENTS:
            _idle_clients.append(client)
        else:
            await client.aclose()


async def _follow(client: httpx.AsyncClient, base_url: str, request: Request) -> Reply:
    contact = f" ({settings.OPERATOR_CONTACT})" if settings.OPERATOR_CONTACT else ""
    headers = {"User-Agent": f"weathermcp/{__version__}{contact}", "Accept-Encoding": "gzip"}
    outgoing = client.build_request(
        request.method,
        base_url + request.path,
        params=request.params or None,
        headers={**headers, **request.headers},
        content=request.body,
        data=request.form,
        files=request.files,
    )
    for _ in range(MAX_REDIRECTS + 1):
        async with aclosing(await client.send(outgoing, stream=True)) as response:
            redirect = response.next_request
            if (
                redirect is None
                or request.method != "GET"
                or not stays_in_origin(str(outgoing.url), str(redirect.url))
            ):
                body = await _read(response, request.most_reply_bytes)
                return Reply(response.status_code, dict(response.headers), body)
        outgoing = redirect
    raise Outage("it redirects in a loop")


async def _read(response: httpx.Response, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += chunk
        if len(body) > max_bytes:
            raise Outage("its reply was too large")
    if body and response.headers.get("content-encoding") == "gzip":
        # Decompress here, because httpx would do it without a size limit.
        unpacked = zlib.decompressobj(wbits=31).decompress(body, max_bytes + 1)
        if len(unpacked) > max_bytes:
            raise Outage("its reply was too large")
        return unpacked
    return bytes(body)
