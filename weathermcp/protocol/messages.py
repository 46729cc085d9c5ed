"""Reads JSON-RPC messages as MCP requests, within fixed limits, and builds the replies.

There are five revisions of MCP. The modern one has no handshake, so each request names its
revision. The legacy ones open with `initialize`.
"""

import base64
import codecs
import re
from itertools import accumulate
from typing import Any, NamedTuple

import orjson

from weathermcp.protocol.errors import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    INVALID_REQUEST,
    PARSE_ERROR,
    UNSUPPORTED_VERSION,
    RpcError,
)

MODERN = "2026-07-28"
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
REVISIONS = (MODERN, *LEGACY)
# A request that names no revision speaks this one, which is the last that has batches.
DEFAULT_REVISION = "2025-03-26"
META = "io.modelcontextprotocol/"
# The methods that do work, and so count against limits, with the parameter that names their target.
METERED = {
    "resources/read": "uri",
    **dict.fromkeys(["tools/call", "prompts/get"], "name"),
    **dict.fromkeys(["events/poll", "events/subscribe", "events/unsubscribe"], "name"),
}
MAX_BODY_BYTES = 256 * 1024
MAX_STRINGS = 1000  # The most strings that can excuse a body over MAX_BODY_BYTES.
MAX_DEPTH = 32
MAX_BATCH = 20

Json = dict[str, Any]
RequestId = str | int

# The closing quote is optional so that an unfinished string is scanned only once.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(rb"[\[\]{}]")


class Headers(NamedTuple):
    """MCP's HTTP headers. stdio has none."""

    version: str | None = None
    method: str | None = None
    name: str | None = None


class RpcRequest(NamedTuple):
    # It is None for a notification or a client's response, neither of which is answered.
    id: RequestId | None
    method: str
    params: Json
    meta: Json  # The `_meta` in the params, or an empty object.
    revision: str
    is_modern: bool

    @property
    def client(self) -> str:
        """The name and version that the client gives for itself. Nothing verifies them."""
        info = _object(self.meta.get(META + "clientInfo") or self.params.get("clientInfo"))
        return " ".join([str(info[part]) for part in ("name", "version") if part in info])


def parse(body: bytes, limit: int = MAX_BODY_BYTES) -> Any:
    """Decode the body of an MCP request, within the limits on its size and depth."""
    if len(body) > limit:
        raise body_too_large(limit)
    # Only strings may make a body large, since many small values cost far more time and memory.
    if len(body) > MAX_BODY_BYTES and len(_STRING.sub(b"", body, MAX_STRINGS)) > MAX_BODY_BYTES:
        raise invalid("The body is too large. A document must be sent as one JSON string.", 413)
    if _is_too_deep(body):
        raise invalid(f"The JSON is nested too deeply: the limit is {MAX_DEPTH} levels.")
    return decode_json(body)


def decode_json(body: bytes) -> Any:
    """Decode a request's JSON, or raise an RpcError that gives the cause.

    orjson refuses half of a surrogate pair, so all the text that comes out is valid Unicode, which
    the rest of the service can store and encode without a check.
    """
    try:
        return orjson.loads(body.removeprefix(codecs.BOM_UTF8).decode())
    except UnicodeDecodeError as error:
        cause = f"the byte at offset {error.start} is not UTF-8"
    except orjson.JSONDecodeError as error:
        cause = f"{error.msg}, at line {error.lineno}, column {error.colno}"
    raise RpcError(PARSE_ERROR, f"The body is not valid UTF-8 JSON: {cause}.", status=400)


def read(message: Any, headers: Headers | None) -> RpcRequest:
    """Read one parsed message as a request, and work out which revision it speaks."""
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise invalid('A message must be an object with "jsonrpc": "2.0".')
    declared = headers.version if headers else None
    if "method" not in message and ("result" in message or "error" in message):
        return RpcRequest(None, "", {}, {}, declared or DEFAULT_REVISION, is_modern=False)

    method, params, request_id = message.get("method"), message.get("params"), id_of(message)
    if not isinstance(method, str):
        raise invalid("The method must be a string.")
    if "id" in message and request_id is None:
        raise invalid("The id must be a string or an integer.")
    if not isinstance(params, dict | None):
        raise invalid("The params must be an object.")
    params = params or {}

    meta = _object(params.get("_meta"))
    if META + "protocolVersion" in meta or (declared and declared not in LEGACY):
        revision = meta.get(META + "protocolVersion", declared)
        return RpcRequest(request_id, method, params, meta, str(revision), is_modern=True)
    if method == "initialize":
        wanted = params.get("protocolVersion")
        declared = wanted if wanted in LEGACY else LEGACY[0]
    revision = declared or DEFAULT_REVISION
    return RpcRequest(request_id, method, params, meta, revision, is_modern=False)


def check(request: RpcRequest, headers: Headers | None) -> None:
    """Refuse a modern request that breaks the rules, in the order that clients expect."""
    if not request.is_modern:
        return
    version = request.meta.get(META + "protocolVersion")
    if version is None and request.revision != MODERN:
        raise _unsupported(request.revision)
    if request.id is None:
        return
    capabilities = request.meta.get(META + "clientCapabilities")
    if not isinstance(version, str) or not isinstance(capabilities, dict):
        needed = f"params._meta needs {META}protocolVersion and {META}clientCapabilities."
        raise RpcError(INVALID_PARAMS, needed, status=400)
    if headers:
        _check_headers(request, headers)
    if version != MODERN:
        raise _unsupported(version)


def check_batch(messages: list[Any], headers: Headers | None) -> None:
    with_batches = LEGACY[LEGACY.index(DEFAULT_REVISION) :]
    if headers and (headers.version or DEFAULT_REVISION) not in with_batches:
        raise invalid(f"Batches are not part of MCP after {DEFAULT_REVISION}.")
    if not 0 < len(messages) <= MAX_BATCH:
        raise invalid(f"A batch must hold 1 to {MAX_BATCH} messages.")
    if any(_object(message).get("method") == "initialize" for message in messages):
        raise invalid("initialize cannot be part of a batch.")


def id_of(message: Any) -> RequestId | None:
    found = message.get("id") if isinstance(message, dict) else None
    return found if type(found) in (str, int) else None


def invalid(message: str, status: int = 400) -> RpcError:
    return RpcError(INVALID_REQUEST, message, status=status)


def body_too_large(limit: int) -> RpcError:
    size = f"{limit / 2**20:g} MiB" if limit >= 2**20 else f"{limit / 2**10:g} KiB"
    advice = " The tool's schema says how large a file may be." if limit > MAX_BODY_BYTES else ""
    return invalid(f"The body is too large: the limit is {size}.{advice}", 413)


def result_reply(request_id: RequestId | None, result: Json) -> Json:
    return {"jsonrpc": "2.0", "id": request_id, "result": result}


def error_reply(request_id: RequestId | None, error: RpcError, revision: str) -> Json:
    reply: Json = {"jsonrpc": "2.0", "id": request_id, "error": error.as_json()}
    # For an unreadable id, JSON-RPC wants null; MCP has wanted it left out since 2025-11-25.
    if request_id is None and revision >= "2025-11-25":
        del reply["id"]
    return reply


def _is_too_deep(body: bytes) -> bool:
    if body.count(b"{") + body.count(b"[") <= MAX_DEPTH:
        return False
    brackets = _BRACKET.finditer(_STRING.sub(b"", body))
    depths = accumulate(1 if bracket[0] in b"[{" else -1 for bracket in brackets)
    return any(depth > MAX_DEPTH for depth in depths)


def _check_headers(request: RpcRequest, headers: Headers) -> None:
    pairs: dict[str, tuple[str | None, Any]] = {
        "MCP-Protocol-Version": (headers.version, request.revision),
        "Mcp-Method": (headers.method, request.method),
    }
    if request.method in METERED:
        pairs["Mcp-Name"] = (_decoded(headers.name), request.params.get(METERED[request.method]))
    for header, (sent, expected) in pairs.items():
        if sent != expected:
            problem = f"The {header} header is missing or differs from the body."
            raise RpcError(HEADER_MISMATCH, problem, status=400)


def _decoded(name: str | None) -> str | None:
    """Undo the base64 form in which a header carries a name that is not plain ASCII."""
    if not (name and name.startswith("=?base64?") and name.endswith("?=")):
        return name
    try:
        return base64.b64decode(name[len("=?base64?") : -len("?=")], validate=True).decode()
    except ValueError:
        return None


def _unsupported(requested: str) -> RpcError:
    data = {"supported": list(REVISIONS), "requested": requested}
    return RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version.", status=400, data=data)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}
