"""MCP over stdin and stdout, with one JSON message a line, and the relay to a server.

It imports no models, so that the relay starts without setting Django up.
"""

import base64
import gc
import os
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import structlog

from weathermcp.core.deadline import LONGEST_CALL_SECONDS
from weathermcp.core.limiter import Limiter
from weathermcp.protocol import errors, messages
from weathermcp.protocol.errors import RpcError
from weathermcp.storage import threads
from weathermcp.upstream import transport
from weathermcp.upstream.errors import UpstreamError

CALLS_AT_ONCE = 64
LARGE_CALLS_AT_ONCE = 2  # Each can hold many megabytes of memory.
# Only the server knows how much the key may send, so this is above any built-in tool's limit.
LONGEST_RELAYED_LINE = 64 * 2**20
END_BYTES = 300

_ID = rb'"id"\s*:\s*(\d{1,18}|"[\w.:-]+")\s*'
_ID_FIRST = re.compile(rb"\s*\{[^{}]*?" + _ID + b",")
_ID_LAST = re.compile(_ID + rb"(,[^{}]*)?\}\s*$")

log = structlog.get_logger()


def claim_stdout() -> BinaryIO:
    """Take stdout for the protocol, and send whatever else is printed to stderr."""
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return output


def _claim_stdin() -> BinaryIO:
    """Take stdin for the protocol, and leave an empty one for whatever else looks at it.

    On Windows, a library that inspects stdin as it loads would wait for the client's next message.
    """
    lines = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), sys.stdin.fileno())
    return lines


def serve(answer: Callable[[bytes], Any], longest_line: int, output: BinaryIO) -> None:
    """Answer each line of stdin. Return at the end of input, once every call has been answered."""
    output_lock = threading.Lock()
    usual = Limiter(CALLS_AT_ONCE)
    large = Limiter(LARGE_CALLS_AT_ONCE)
    # For each line that is being answered, the ids that the client has cancelled since it came.
    cancelled: dict[int, list[messages.RequestId]] = {}

    def reply_to(number: int, line: bytes, limit: Limiter) -> None:
        try:
            reply = answer(line)
            if len(line) > messages.MAX_BODY_BYTES and isinstance(reply, dict):
                _restore_id(reply, line)
            with output_lock, suppress(BrokenPipeError):
                if reply := _without(cancelled[number], reply):
                    output.write(orjson.dumps(reply, option=orjson.OPT_APPEND_NEWLINE))
                    output.flush()
        finally:
            del cancelled[number]
            limit.release()

    gc.freeze()  # Objects made at start-up live for good, so the garbage collector can skip them.
    gc.enable()
    stdin, numbers = _claim_stdin(), count()
    with threads.Pool(CALLS_AT_ONCE) as pool:
        while line := _next_line(stdin, longest_line):
            control = _control_messages(line)
            if ids := _ids_cancelled_by(control):
                for since in cancelled.copy().values():
                    since.extend(ids)
            limit = large if len(line) > messages.MAX_BODY_BYTES else usual
            limit.acquire(timeout=None)
            cancelled[number := next(numbers)] = []
            replied = pool.submit(reply_to, number, line, limit)
            if any(message["method"] == "initialize" for message in control):
                replied.result()  # It names the client and the revision of the lines that follow.
            del line  # It may hold a whole document, and the next may be hours away.


def messages_in(line: bytes) -> list[messages.Json]:
    """The line's one message, or those of its batch. Raises RpcError if it is large or not JSON."""
    document = messages.parse(line)
    batch = document if isinstance(document, list) else [document]
    return [message for message in batch if isinstance(message, dict)]


class Relay:
    """Sends each message to a server over HTTP, and returns its reply."""

    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.key = key
        self.negotiated = ""  # The revision that a legacy client's `initialize` asked for.

    def __call__(self, line: bytes) -> Any:
        request_id = None
        try:
            message = messages.parse(line, LONGEST_RELAYED_LINE)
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
            if reply.status == 401 and not self.key and "error" in document:
                document["error"]["message"] += " Give `stdio --url` its key in WEATHERMCP_KEY."
            if isinstance(document, list) or "jsonrpc" in document:
                return document
            reason = "it is not an MCP endpoint"
        except UpstreamError as error:
            reason = str(error)
        except (ValueError, TypeError):
            reason = f"it answered with status {reply.status} and no JSON"
        log.warning("the remote service failed", reason=reason)
        if needs_reply:
            raise RpcError(errors.INTERNAL_ERROR, f"The remote service failed: {reason}.")
        return None

    def _protocol_headers(self, request: messages.RpcRequest) -> dict[str, str]:
        if request.method == "initialize" and not request.is_modern:
            self.negotiated = request.revision
        if not request.is_modern:
            return {"MCP-Protocol-Version": self.negotiated} if self.negotiated else {}
        headers = {"MCP-Protocol-Version": request.revision, "Mcp-Method": request.method}
        if request.method in messages.METERED:
            headers["Mcp-Name"] = str(request.params.get(messages.METERED[request.method]))
        return {name: _header_safe(value) for name, value in headers.items()}


def _header_safe(value: str) -> str:
    if value.isascii() and value.isprintable() and value == value.strip():
        return value
    return f"=?base64?{base64.b64encode(value.encode()).decode()}?="


def _next_line(stream: BinaryIO, longest: int) -> bytes:
    """Return the next line that is not blank, or nothing at the end of input.

    An overlong one is cut just past the limit, but keeps its end for the id.
    """
    limit = longest + 1
    while line := stream.readline(limit):
        rest, end = line, b""
        while len(rest) == limit and not rest.endswith(b"\n"):
            rest = stream.readline(limit)
            end = (end + rest)[-END_BYTES:]
        if line.strip():
            return line + end
    return b""


def _control_messages(line: bytes) -> list[messages.Json]:
    """The line's messages that bear on other lines: the handshake, and cancellations."""
    with suppress(RpcError):
        methods = ("initialize", "notifications/cancelled")
        return [message for message in messages_in(line) if message.get("method") in methods]
    return []


def _ids_cancelled_by(control: list[messages.Json]) -> list[messages.RequestId]:
    ids: list[messages.RequestId] = []
    for message in control:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                ids += [request_id] if type(request_id) in (str, int) else []
    return ids


def _without(cancelled: list[messages.RequestId], reply: Any) -> Any:
    """Drop the replies to cancelled requests, which a client must not be sent."""
    if isinstance(reply, list):
        return [each for each in reply if messages.id_of(each) not in cancelled]
    return None if messages.id_of(reply) in cancelled else reply


def _restore_id(reply: messages.Json, line: bytes) -> None:
    """Give the refusal of an overlong line its id, which the client is waiting for."""
    found = _ID_FIRST.match(line[:END_BYTES]) or _ID_LAST.search(line[-END_BYTES:])
    if found and reply.get("id") is None:
        reply["id"] = int(found[1]) if found[1].isdigit() else found[1][1:-1].decode()
