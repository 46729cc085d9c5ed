"""JSON-RPC messages: bytes in, plain objects out, within fixed limits."""

import codecs
import json
import re
from itertools import accumulate
from typing import Any

import orjson

from weathermcp.protocol.errors import INVALID_REQUEST, PARSE_ERROR, RpcError

MAX_BODY_BYTES = 256 * 1024
MAX_STRINGS = 1000  # In a body that is larger than that.
MAX_DEPTH = 32
MAX_BATCH = 20

Json = dict[str, Any]
RequestId = str | int

# The closing quote is optional so that an unfinished string is scanned only once.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(rb"[\[\]{}]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(body: bytes, limit: int = MAX_BODY_BYTES) -> Any:
    if len(body) > limit:
        raise body_too_large(limit)
    # Only text may make a body large: as many small values would take far more time and memory.
    if len(body) > MAX_BODY_BYTES and len(_STRING.sub(b"", body, MAX_STRINGS)) > MAX_BODY_BYTES:
        raise invalid("The body is too large. A document must be sent as one JSON string.", 413)
    if _is_too_deep(body):
        raise invalid(f"The JSON is nested too deeply: the limit is {MAX_DEPTH} levels.")
    body = body.removeprefix(codecs.BOM_UTF8)
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        pass
    try:
        # JavaScript clients can send half of a surrogate pair, which only `json` will read.
        lenient = json.dumps(json.loads(body.decode()), ensure_ascii=False)
        return orjson.loads(_SURROGATE.sub("\ufffd", lenient))
    except ValueError:
        raise RpcError(PARSE_ERROR, "The body is not valid UTF-8 JSON.", status=400) from None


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
