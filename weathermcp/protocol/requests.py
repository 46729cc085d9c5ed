"""Reads a message as an MCP request, and tells the five revisions apart."""

import base64
from dataclasses import dataclass
from typing import Any

from weathermcp.protocol import jsonrpc
from weathermcp.protocol.errors import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    UNSUPPORTED_VERSION,
    RpcError,
)
from weathermcp.protocol.jsonrpc import Json, RequestId

MODERN = "2026-07-28"
LEGACY = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
REVISIONS = (MODERN, *LEGACY)
ASSUMED = "2025-03-26"  # What a request that names no revision speaks; the last with batches.

META = "io.modelcontextprotocol/"
# The methods that do work, and so count against limits, with the parameter that names their target.
METERED = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}


@dataclass(frozen=True, slots=True)
class Headers:
    """MCP's HTTP headers. stdio has none."""

    version: str | None = None
    method: str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class RpcRequest:
    id: RequestId | None  # None for a notification or a client's response: neither is answered.
    method: str
    params: Json
    revision: str
    is_modern: bool

    @property
    def meta(self) -> Json:
        return _object(self.params.get("_meta"))

    @property
    def client(self) -> str:
        """What the client calls itself. Nothing verifies it."""
        info = _object(self.meta.get(META + "clientInfo") or self.params.get("clientInfo"))
        return " ".join(str(info[part]) for part in ("name", "version") if part in info)


def read(message: Any, headers: Headers | None) -> RpcRequest:
    if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
        raise jsonrpc.invalid('A message must be an object with "jsonrpc": "2.0".')
    declared = headers.version if headers else None
    if "method" not in message and ("result" in message or "error" in message):
        return RpcRequest(None, "", {}, declared or ASSUMED, is_modern=False)

    method, params, request_id = (
        message.get("method"),
        message.get("params"),
        jsonrpc.id_of(message),
    )
    if not isinstance(method, str):
        raise jsonrpc.invalid("The method must be a string.")
    if "id" in message and request_id is None:
        raise jsonrpc.invalid("The id must be a string or an integer.")
    if not isinstance(params, dict | None):
        raise jsonrpc.invalid("The params must be an object.")
    params = params or {}

    meta = _object(params.get("_meta"))
    if META + "protocolVersion" in meta or (declared and declared not in LEGACY):
        revision = meta.get(META + "protocolVersion", declared)
        return RpcRequest(request_id, method, params, str(revision), is_modern=True)
    if method == "initialize":
        wanted = params.get("protocolVersion")
        declared = wanted if wanted in LEGACY else LEGACY[0]
    return RpcRequest(request_id, method, params, declared or ASSUMED, is_modern=False)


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
    if headers and (headers.version or ASSUMED) not in LEGACY[LEGACY.index(ASSUMED) :]:
        raise jsonrpc.invalid(f"Batches are not part of MCP after {ASSUMED}.")
    if not 0 < len(messages) <= jsonrpc.MAX_BATCH:
        raise jsonrpc.invalid(f"A batch must hold 1 to {jsonrpc.MAX_BATCH} messages.")
    if any(_object(message).get("method") == "initialize" for message in messages):
        raise jsonrpc.invalid("initialize cannot be part of a batch.")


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
