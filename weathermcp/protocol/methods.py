"""MCP's methods. `dispatch` gives a request's result, or raises one of the errors in `errors`."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from django.conf import settings

from weathermcp.protocol import errors
from weathermcp.protocol.calls import Call, Caller
from weathermcp.protocol.errors import RpcError, ServiceError, ToolError, Unavailable
from weathermcp.protocol.events import EVENTS, EVENTS_EXTENSION, Event
from weathermcp.protocol.messages import META, METERED, REVISIONS, Json, RpcRequest
from weathermcp.protocol.resources import CARD_EXTENSION, PROMPTS, RESOURCES, Prompt, Resource
from weathermcp.protocol.schemas import text_of
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import (
    TOOLS,
    Tool,
    listings_for,
    own_name,
    tools_of,
    unlisted_in,
    unlisted_refusal,
)

T = TypeVar("T")
Method = Callable[[RpcRequest, Call], Json]

LIST_TTL_MS = 60_000
MAX_COMPLETIONS = 100
# The end of a sentence, but not "e.g.", or a line that starts a paragraph or an item of a list.
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\w\.)(?=\s)|(?=\n\s*(?:[-*\n]|[\w-]+:))")


def offered_scopes() -> list[str]:
    """The scopes that some tool, resource or prompt asks for."""
    offers: list[Tool | Resource | Prompt] = [
        *TOOLS.values(),
        *RESOURCES.values(),
        *PROMPTS.values(),
    ]
    return list(dict.fromkeys(offer.scope.name for offer in offers))


def drop_replaced() -> None:
    """Remove what an operator's declarations leave of the built-in ones that they replace.

    All that needs a replaced scope goes, because the keys that hold the operator's scope were not
    meant to get it. So do the aliases of a replaced tool. Call this once all families are loaded.
    """
    for registry in (TOOLS, RESOURCES, PROMPTS, EVENTS):
        for name in [name for name, each in registry.items() if each.scope.is_replaced]:
            del registry[name]
    for alias in [name for name, each in TOOLS.items() if TOOLS.get(each.name) is not each]:
        del TOOLS[alias]


def dispatch(request: RpcRequest, call: Call) -> Json:
    method = (MODERN_METHODS if request.is_modern else LEGACY_METHODS).get(request.method)
    if method is None:
        status = 404 if request.is_modern else 200
        raise RpcError(errors.METHOD_NOT_FOUND, "Method not found.", status=status)
    return _with_result_fields(request, method(request, call))


def error_result(request: RpcRequest, error: ToolError) -> Json:
    # It has no structuredContent, which the TypeScript SDK would check against the output schema.
    return _with_result_fields(
        request, {"content": [{"type": "text", "text": str(error)}], "isError": True}
    )


def initialize(request: RpcRequest, call: Call) -> Json:
    return {"protocolVersion": request.revision, "serverInfo": _server_info()} | _capabilities(
        call.caller
    )


def discover(request: RpcRequest, call: Call) -> Json:
    result: Json = {"supportedVersions": list(REVISIONS), **_capabilities(call.caller)}
    result["capabilities"]["extensions"][EVENTS_EXTENSION] = {}
    result["capabilities"]["events"] = {}  # The draft's key, which ChatGPT and OpenClaw look for.
    return _cacheable(request, result)


def ping(request: RpcRequest, call: Call) -> Json:
    return {}


def list_tools(request: RpcRequest, call: Call) -> Json:
    return _single_page(request, "tools", listings_for(call.caller))


def call_tool(request: RpcRequest, call: Call) -> Json:
    tool = _find(TOOLS, request.params.get("name"), "Unknown tool. tools/list names them all.")
    return tool.run(request.params.get("arguments"), call)


def list_resources(request: RpcRequest, call: Call) -> Json:
    return _single_page(request, "resources", _resources(call.caller, templates=False))


def list_resource_templates(request: RpcRequest, call: Call) -> Json:
    return _single_page(request, "resourceTemplates", _resources(call.caller, templates=True))


def read_resource(request: RpcRequest, call: Call) -> Json:
    uri = request.params.get("uri")
    if not isinstance(uri, str):
        raise RpcError(errors.INVALID_PARAMS, "The uri must be a string.")
    not_found = errors.INVALID_PARAMS if request.is_modern else errors.LEGACY_RESOURCE_NOT_FOUND
    for resource in RESOURCES.values():
        if match := resource.pattern.fullmatch(uri):
            _require(resource, call.caller)
            contents = _run(partial(resource.read, call=call), match, not_found, {"uri": uri})
            return _cacheable(request, {"contents": [contents]}, ttl_ms=0)
    raise RpcError(not_found, "Resource not found.", data={"uri": uri})


def list_prompts(request: RpcRequest, call: Call) -> Json:
    usable = [prompt.listing for prompt in PROMPTS.values() if not refusal_of(prompt, call.caller)]
    return _single_page(request, "prompts", usable)


def get_prompt(request: RpcRequest, call: Call) -> Json:
    prompt = _find(PROMPTS, request.params.get("name"), "Unknown prompt.")
    _require(prompt, call.caller)
    result = _run(prompt.get, request.params.get("arguments"), errors.INVALID_PARAMS)
    call.answer = text_of([message["content"] for message in result["messages"]])
    return result


def list_events(request: RpcRequest, call: Call) -> Json:
    usable = [event.listing for event in EVENTS.values() if not refusal_of(event, call.caller)]
    return _single_page(request, "events", usable)


def complete(request: RpcRequest, call: Call) -> Json:
    target: Prompt | Resource
    match request.params.get("ref"):
        case {"type": "ref/prompt", "name": name}:
            target = _find(PROMPTS, name, "Unknown prompt.")
        case {"type": "ref/resource", "uri": uri}:
            target = _find(RESOURCES, uri, "Unknown resource template.")
        case _:
            raise RpcError(errors.INVALID_PARAMS, "The ref must name a prompt or a resource.")
    _require(target, call.caller)
    match request.params.get("argument"):
        case {"name": str(argument), "value": str(typed)}:
            values = target.complete[argument](typed) if argument in target.complete else []
        case _:
            raise RpcError(errors.INVALID_PARAMS, "The argument needs a name and a value.")
    has_more = len(values) > MAX_COMPLETIONS
    return {"completion": {"values": values[:MAX_COMPLETIONS], "hasMore": has_more}}


_COMMON_METHODS: dict[str, Method] = {
    "tools/list": list_tools,
    "tools/call": call_tool,
    "resources/list": list_resources,
    "resources/templates/list": list_resource_templates,
    "resources/read": read_resource,
    "prompts/list": list_prompts,
    "prompts/get": get_prompt,
    "completion/complete": complete,
}
LEGACY_METHODS = _COMMON_METHODS | {"initialize": initialize, "ping": ping}
# The other methods for events need the database, so `weathermcp.notifications` adds them.
MODERN_METHODS = _COMMON_METHODS | {"server/discover": discover, "events/list": list_events}
# These run a family's code. The other methods only describe the server.
NEEDING_DATA = frozenset({*METERED, "completion/complete"})


def _with_result_fields(request: RpcRequest, result: Json) -> Json:
    """Add the fields that the modern revision requires of every result."""
    if not request.is_modern:
        return result
    meta = result.get("_meta", {}) | {META + "serverInfo": _server_info()}
    return result | {"resultType": "complete", "_meta": meta}


def _cacheable(request: RpcRequest, result: Json, ttl_ms: int = LIST_TTL_MS) -> Json:
    # The result is private, because it depends on the key's scopes and tool list.
    return result | {"ttlMs": ttl_ms, "cacheScope": "private"} if request.is_modern else result


def _single_page(request: RpcRequest, field: str, items: list[Json]) -> Json:
    if request.params.get("cursor"):
        raise RpcError(errors.INVALID_PARAMS, "Invalid cursor: the whole list fits one page.")
    return _cacheable(request, {field: items})


def _server_info() -> Json:
    return {"name": settings.MCP_SERVER_NAME, "version": settings.MCP_SERVER_VERSION}


def _capabilities(caller: Caller) -> Json:
    return {
        "capabilities": {
            "tools": {},
            "resources": {},
            "prompts": {},
            "completions": {},
            "extensions": {CARD_EXTENSION: {}},
        },
        "instructions": _instructions(caller),
    }


def _instructions(caller: Caller) -> str:
    """A paragraph for each scope in use: its own instructions, and then those of each tool.

    A sentence that names a tool which is not on the caller's tool list is left out.
    """
    tools, paragraphs = tools_of(caller), []
    for scope in SCOPES.values():
        if in_use := [tool for tool in tools if tool.scope is scope]:
            lines = (f"{tool.name}: {tool.instructions}" for tool in in_use if tool.instructions)
            sentences = _SENTENCE_END.split(" ".join([scope.instructions, *lines]))
            kept = (each for each in sentences if not unlisted_in(each, scope, caller))
            paragraphs.append("".join(kept).strip())
    return "\n\n".join(filter(None, paragraphs))


def _resources(caller: Caller, *, templates: bool) -> list[Json]:
    return [
        resource.listing
        for resource in RESOURCES.values()
        if resource.is_listed
        and resource.is_template == templates
        and not refusal_of(resource, caller)
    ]


def _find(registry: Mapping[str, T], name: Any, problem: str) -> T:
    if not isinstance(name, str) or name not in registry:
        raise RpcError(errors.INVALID_PARAMS, problem)
    return registry[name]


def refusal_of(offer: Resource | Prompt | Event, caller: Caller) -> str:
    """Why the caller may not use a resource, a prompt or an event, or "" if they may."""
    if offer.scope.name not in caller.scopes:
        return offer.scope.refusal_to(caller)
    unlisted = [name for name in offer.tools if not caller.lists(own_name(name))]
    if unlisted:
        return f"This needs {' and '.join(unlisted)}. {unlisted_refusal(unlisted[0], caller)}"
    return ""


def _require(offer: Resource | Prompt, caller: Caller) -> None:
    if refusal := refusal_of(offer, caller):
        raise RpcError(errors.FORBIDDEN, refusal)


def _run(function: Callable[[T], Json], argument: T, code: int, data: Json | None = None) -> Json:
    """Only a tool has an `isError` result, so elsewhere a ToolError becomes a JSON-RPC error."""
    try:
        return function(argument)
    except Unavailable as error:
        raise ServiceError(str(error)) from None
    except ToolError as error:
        raise RpcError(code, str(error), data=data) from None
