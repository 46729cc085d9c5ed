"""Carries out `transport`'s requests with httpx, and says in plain words why one failed.

httpx times each read, so a reply that trickles never times out. Only cancelling a task bounds the
whole exchange, which is why an event loop runs here, on a thread of its own.
"""

import asyncio
import io
import re
import ssl
import threading
import zlib
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import urlsplit

import httpx
from socksio import SOCKSError

from weathermcp.upstream import network
from weathermcp.upstream.errors import NO_ANSWER, Outage, TlsFailure, Unreachable, Unresponsive
from weathermcp.upstream.messages import USER_AGENT, Reply, Request
from weathermcp.upstream.network import Proxy

MAX_REDIRECTS = 3
MAX_IDLE_CLIENTS = 32
CONNECT_SECONDS = 3.0

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "*/*", "Accept-Encoding": "gzip"}
# By OpenSSL's verification code. Its own messages can quote the host.
_CERTIFICATE_FAULTS = {
    9: "is not valid yet, by this machine's clock",
    10: "has expired",
    62: "is for another host",
    64: "is for another host",
}

_start_lock = threading.Lock()
# The cost of httpx's pool is quadratic in its connections, so each exchange borrows a whole client.
_idle_clients: defaultdict[tuple[Proxy | None, ssl.SSLContext | None], list[httpx.AsyncClient]]
_idle_clients = defaultdict(list)


def begin(
    base_url: str, request: Request, seconds: float, only_to: Sequence[str] | None
) -> Future[Reply]:
    with _start_lock:
        loop = _start()
    return asyncio.run_coroutine_threadsafe(_exchange(base_url, request, seconds, only_to), loop)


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
    loop = asyncio.new_event_loop()
    # `storage.threads` needs Django, and this thread never uses the database.
    threading.Thread(target=loop.run_forever, name="upstream", daemon=True).start()  # noqa: TID251
    return loop


async def _exchange(
    base_url: str, request: Request, seconds: float, only_to: Sequence[str] | None
) -> Reply:
    deadline = asyncio.get_running_loop().time() + seconds
    outgoing = _build(base_url, request)
    for _ in range(MAX_REDIRECTS + 1):
        proxy = network.proxy_for(str(outgoing.url))
        with _explaining_failures(proxy):
            async with (
                asyncio.timeout_at(deadline),
                _client(proxy, outgoing.url.scheme, is_shared=only_to is None) as client,
                _closing(await _send(client, outgoing, None if proxy else only_to)) as response,
            ):
                if proxy and response.status_code == 407:  # Plain http has no tunnel to fail.
                    raise httpx.ProxyError("407")
                redirect = response.next_request
                if (
                    redirect is None
                    or request.method != "GET"
                    or only_to is not None
                    or not stays_in_origin(str(outgoing.url), str(redirect.url))
                ):
                    body = await _read(response, request)
                    return Reply(response.status_code, dict(response.headers), body)
        outgoing = redirect
    raise Outage("it redirects in a loop")


def _build(base_url: str, request: Request) -> httpx.Request:
    try:
        url = httpx.URL(base_url + request.path)
        # httpx accepts a port that is out of range, and decodes a host only when it is read.
        is_valid = url.scheme in ("http", "https") and url.host and urlsplit(str(url)).port != 0
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise Unreachable("its address is not a valid URL")
    return httpx.Request(
        request.method,
        url,
        params=request.params or None,
        headers={**_HEADERS, **request.headers},
        content=request.body,
        data=request.form,
        files=request.files,
    )


@asynccontextmanager
async def _client(
    proxy: Proxy | None, scheme: str, *, is_shared: bool
) -> AsyncIterator[httpx.AsyncClient]:
    """Lend a client. Certificates are slow to load, so one for plain http has none.

    A connection that was made to an IP address under one host's name must not be used under
    another's, so such a client is not shared.
    """
    needs_tls = scheme == "https" or _is_over_tls(proxy)
    tls = network.tls_context() if needs_tls else None
    idle = _idle_clients[proxy, tls] if is_shared else []
    client = idle.pop() if idle else _new_client(proxy, tls)
    try:
        yield client
    finally:
        if is_shared and len(idle) < MAX_IDLE_CLIENTS:
            idle.append(client)
        else:
            await client.aclose()


def _new_client(proxy: Proxy | None, tls: ssl.SSLContext | None) -> httpx.AsyncClient:
    proxy_tls = tls if _is_over_tls(proxy) else None
    return httpx.AsyncClient(
        verify=tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        proxy=httpx.Proxy(proxy.url, ssl_context=proxy_tls) if proxy else None,
        trust_env=False,
        timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def _is_over_tls(proxy: Proxy | None) -> bool:
    return proxy is not None and proxy.url.startswith("https:")


async def _send(
    client: httpx.AsyncClient, outgoing: httpx.Request, addresses: Sequence[str] | None
) -> httpx.Response:
    """Send to the URL's host, or else under its name to the first of `addresses` that connects."""
    if addresses is not None:
        if not addresses:
            raise httpx.ConnectError("no address")
        url = outgoing.url
        outgoing.extensions["sni_hostname"] = url.raw_host.decode()
        for address in addresses[:-1]:
            outgoing.url = url.copy_with(host=address)
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await client.send(outgoing, stream=True)
        outgoing.url = url.copy_with(host=addresses[-1])
    return await client.send(outgoing, stream=True)


@asynccontextmanager
async def _closing(response: httpx.Response) -> AsyncIterator[httpx.Response]:
    try:
        yield response
    finally:
        await response.aclose()
        # A response and its stream refer to each other, which would keep the request in memory.
        del response.stream


async def _read(response: httpx.Response, request: Request) -> bytes:
    in_memory, received, max_bytes = io.BytesIO(), 0, request.most_reply_bytes
    body = request.reply_file or in_memory
    body.seek(0)
    body.truncate()
    # Decompress here, because httpx would do it without a size limit.
    gzip = response.headers.get("content-encoding") == "gzip" and zlib.decompressobj(wbits=31)
    async for chunk in response.aiter_raw():
        received += len(chunk)
        body.write(gzip.decompress(chunk, max_bytes + 1 - body.tell()) if gzip else chunk)
        if max(received, body.tell()) > max_bytes:
            raise Outage("its reply was too large")
    return in_memory.getvalue()


@contextmanager
def _explaining_failures(proxy: Proxy | None) -> Iterator[None]:
    """Turn httpx's errors into ours, with `from None`, because its own can quote the URL."""
    through = f", through {proxy}" if proxy else ""
    try:
        yield
    except TimeoutError:
        raise Unresponsive(NO_ANSWER + through) from None
    except (httpx.ConnectError, httpx.ConnectTimeout) as error:
        raise _connection_failure(error, proxy) from None
    except httpx.ProxyError as error:
        raise _proxy_refusal(str(error), proxy) from None
    except SOCKSError:
        raise Unreachable(f"{proxy} does not speak SOCKS5") from None
    except OverflowError:  # SOCKS5 gives each of these one byte for its length.
        raise Unreachable(f"{proxy} cannot take a name or password of over 255 bytes") from None
    except UnicodeError:  # httpx decodes a redirect's host, even if we would not follow it.
        raise Outage("it redirects to an address that is not a valid URL") from None
    except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError, zlib.error):
        raise Outage(f"the connection to it broke{through}", retry=True) from None


def _connection_failure(error: BaseException, proxy: Proxy | None) -> Unreachable:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        whose = (
            f"its certificate, or that of {proxy}," if _is_over_tls(proxy) else "its certificate"
        )
        untrusted = f"is not trusted by {network.trust_store()}"
        fault = _CERTIFICATE_FAULTS.get(getattr(cause, "verify_code", 0), untrusted)
        return TlsFailure(f"{whose} {fault}")
    if cause:
        through = f", through {proxy}" if proxy else ""
        return TlsFailure(f"the TLS handshake with it failed{through}", retry=True)
    return Unreachable(f"{proxy or 'it'} could not be reached", retry=True)


def _proxy_refusal(message: str, proxy: Proxy | None) -> Unreachable:
    """Explain a ProxyError, which has only a message: an HTTP status line, or a SOCKS reason."""
    status = message[:3] if re.match(r"\d{3}\b", message) else ""
    detail = f" (status {status})" if status else ""
    if status == "407" or message.startswith(("Requested", "Invalid username")):
        if proxy and "@" in proxy.url:
            return Unreachable(f"{proxy} refused our user name and password{detail}")
        return Unreachable(f"{proxy} wants a user name and password{detail}")
    if status.startswith(("3", "4")) or "not allowed" in message:
        return Unreachable(f"{proxy} does not allow calls to it{detail}")
    return Unreachable(f"{proxy} could not reach it{detail}", retry=True)
