"""MCP over stdin and stdout: one JSON message a line, served here or relayed to a server."""

import base64
import os
import re
import sys
import threading
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, BinaryIO

import orjson

from weathermcp.core.limiter import Limiter
from weathermcp.gateway.exchange import LONGEST_CALL_SECONDS, Exchange
from weathermcp.protocol import errors, messages
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.errors import RpcError
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import largest_body
from weathermcp.storage import threads
from weathermcp.upstream import transport
from weathermcp.upstream.errors import UpstreamError

CALLS_AT_ONCE = 64
LARGE_CALLS_AT_ONCE = 2  # Each can hold many megabytes of memory.
LOCAL_CALLER = "local (stdio)"
END_BYTES = 300

_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]+")\s*'
_ID_FIRST = re.compile(rb"\s*\{[^{}]*?" + _ID + b",")
_ID_LAST = re.compile(_ID + rb"(,[^{}]*)?\}\s*$")


def claim_stdout() -> BinaryIO:
    """Take stdout for the protocol, and send whatever else is printed to stderr."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


def serve(answer: "Local | Relay", output: BinaryIO) -> None:
    """Answer each line of stdin. Return at the end of input, once every call has been answered."""
    output_lock = threading.Lock()
    usual = Limiter(CALLS_AT_ONCE)
    large = Limiter(LARGE_CALLS_AT_ONCE)

    def reply_to(line: bytes, limit: Limiter) -> None:
        try:
            if reply := answer(line):
                if len(line) > messages.MAX_BODY_BYTES and isinstance(reply, dict):
                    _restore_id(reply, line)
                with output_lock, suppress(BrokenPipeError):
                    output.write(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))
                    output.flush()
        finally:
            limit.release()

    with threads.Pool(CALLS_AT_ONCE) as pool:
        for line in _lines(sys.stdin.buffer, answer.longest_line):
            limit = large if len(line) > messages.MAX_BODY_BYTES else usual
            limit.acquire(timeout=None)
            pool.submit(reply_to, line, limit)


class Local:
    """Answers each message in this process, from the local data."""

    def __init__(self, scopes: Collection[str]) -> None:
        self.caller = Caller(LOCAL_CALLER, frozenset(scopes))
        self.longest_line = largest_body(scopes)
        self.client = self.revision = ""  # A legacy client gives these only once.

    def __call__(self, line: bytes) -> Any:
        exchange = Exchange(client=self.client, address="", headers=None)
        exchange.identify(self.caller)
        exchange.entry.revision = self.revision
        try:
            return exchange.answer(line).body
        finally:
            if exchange.entry.method == "initialize":
                self.client, self.revision = exchange.entry.client, exchange.entry.revision


class Relay:
    """Sends each message to a server over HTTP, and returns its reply."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.key = key
        self.longest_line = largest_body(SCOPES)  # Only the server knows the key's scopes.
        self.negotiated = messages.DEFAULT_REVISION

    def __call__(self, line: bytes) -> Any:
        request_id = None
        try:
            message = messages.parse(line, self.longest_line)
            request_id = messages.id_of(message)
            request = None if isinstance(message, list) else messages.read(message, None)
            needs_reply = request is None or request.id is not None
            reply = self._post(line, request, needs_reply)
        except RpcError as error:
            return messages.error_reply(request_id, error, self.negotiated)
        if isinstance(reply, dict) and request_id is not None:
            reply["id"] = request_id  # A refused key is answered before the body is read.
        return reply if needs_reply else None

    def _post(self, line: bytes, request: messages.RpcRequest | None, needs_reply: bool) -> Any:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        if request:
            headers |= self._protocol_headers(request)
        outgoing = transport.Request("", headers=headers, method="POST", body=line)
        try:
            reply = transport.send(self.url, outgoing, LONGEST_CALL_SECONDS + 2)
            if reply.status == 202:
                return None
            document = reply.json()
            if isinstance(document, list) or "jsonrpc" in document:
                return document
            reason = "it is not an MCP endpoint"
        except UpstreamError as error:
            reason = str(error)
        except (ValueError, TypeError):
            reason = f"it answered with status {reply.status} and no JSON"
        if needs_reply:
            raise RpcError(errors.INTERNAL_ERROR, f"The remote service failed: {reason}.")
        return None

    def _protocol_headers(self, request: messages.RpcRequest) -> dict[str, str]:
        if request.method == "initialize" and not request.is_modern:
            self.negotiated = request.revision
        if not request.is_modern:
            return {"MCP-Protocol-Version": self.negotiated}
        headers = {"MCP-Protocol-Version": request.revision, "Mcp-Method": request.method}
        if request.method in messages.METERED:
            headers["Mcp-Name"] = str(request.params.get(messages.METERED[request.method]))
        return {name: _header_safe(value) for name, value in headers.items()}


def _header_safe(value: str) -> str:
    if value.isascii() and value.isprintable() and value == value.strip():
        return value
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def _lines(stream: BinaryIO, longest: int) -> Iterator[bytes]:
    """Yield the lines. An overlong one is cut just past the limit, but keeps its end for the id."""
    limit = longest + 1
    while line := stream.readline(limit):
        rest, end = line, b""
        while len(rest) == limit and not rest.endswith(b"\n"):
            rest = stream.readline(limit)
            end = (end + rest)[-END_BYTES:]
        if line.strip():
            yield line + end


def _restore_id(reply: messages.Json, line: bytes) -> None:
    """Give the refusal of an overlong line its id, which the client is waiting for."""
    found = _ID_FIRST.match(line[:END_BYTES]) or _ID_LAST.search(line[-END_BYTES:])
    if found and reply.get("id") is None:
        reply["id"] = int(found[1]) if found[1].isdigit() else found[1][1:-1].decode()
