"""Puts what a request asked for into its record."""

from collections.abc import Collection
from typing import Any

from weathermcp.history.entries import Entry, storable, storable_json
from weathermcp.protocol import messages
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.resources import PROMPTS
from weathermcp.protocol.schemas import Arguments, from_json_text, without_client_additions
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import TOOLS, Tool

NOT_RECORDED = "[not recorded]"


def describe(request: messages.RpcRequest, caller: Caller, entry: Entry) -> None:
    entry.method = storable(request.method)
    # Otherwise the transport may know better: from a header, or from stdio's handshake.
    if request.is_modern or request.method == "initialize" or not entry.revision:
        entry.revision = storable(request.revision)
    if client := request.client:
        entry.client = storable(client)
    if request.method not in messages.METERED:
        return
    name, sent = str(request.params.get("name")), request.params.get("arguments")
    if request.method == "tools/call" and (tool := TOOLS.get(name)):
        entry.tool = tool.name
        sent = without_client_additions(sent, tool.arguments)
        entry.arguments = storable_json(_recordable(sent, tool))
        return
    # An unknown name stays out of `tool`, where it would become a label in the metrics.
    params = {name: value for name, value in request.params.items() if name != "_meta"}
    if request.method == "tools/call" and _unrecorded_names(caller.scopes):
        params = {"name": name}  # The rest may be a document for a tool whose name is misspelt.
    elif sent:
        declared = PROMPTS[name].arguments if name in PROMPTS else Arguments
        params["arguments"] = without_client_additions(sent, declared)
    entry.arguments = storable_json(params)


def _recordable(sent: Any, tool: Tool) -> Any:
    """A document stays out of the record even under the wrong name, or sent to the wrong tool."""
    named, declared = from_json_text(sent), tool.listing["inputSchema"]["properties"]
    if not isinstance(named, dict):
        return NOT_RECORDED if sent and tool.unrecorded else sent
    if tool.unrecorded:
        plain = declared.keys() - tool.unrecorded
        return {
            name: _flat(value) if name in plain else NOT_RECORDED for name, value in named.items()
        }
    if (unknown := named.keys() - declared.keys()) and unknown & _unrecorded_names():
        return named | dict.fromkeys(unknown, NOT_RECORDED)
    return sent


def _flat(value: Any) -> Any:
    return NOT_RECORDED if isinstance(value, dict | list) else value


def _unrecorded_names(scopes: Collection[str] = SCOPES) -> set[str]:
    return {
        name for each in TOOLS.values() if each.scope.name in scopes for name in each.unrecorded
    }
