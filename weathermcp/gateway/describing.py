"""Puts what a request asked for into its record."""

from functools import partial

from weathermcp.history.entries import Entry, storable, storable_json
from weathermcp.protocol import requests
from weathermcp.protocol.arguments import Arguments, withholding, without_client_additions
from weathermcp.protocol.prompts import PROMPTS
from weathermcp.protocol.tools import TOOLS, Tool


def describe(request: requests.RpcRequest, entry: Entry) -> None:
    entry.method = storable(request.method)
    # Otherwise the transport may know better: from a header, or from stdio's handshake.
    if request.is_modern or request.method == "initialize" or not entry.revision:
        entry.revision = storable(request.revision)
    if client := request.client:
        entry.client = storable(client)
    if request.method not in requests.METERED:
        return
    name, sent = str(request.params.get("name")), request.params.get("arguments")
    if request.method == "tools/call" and (tool := TOOLS.get(name)):
        entry.tool = tool.name
        sent = without_client_additions(sent, tool.arguments)
        entry.arguments = storable_json(withholding(sent, partial(_is_withheld, tool=tool)))
        return
    # An unknown name stays out of `tool`, where it would become a label in the metrics.
    params = {name: value for name, value in request.params.items() if name != "_meta"}
    if sent:
        declared = PROMPTS[name].arguments if name in PROMPTS else Arguments
        sent = without_client_additions(sent, declared)
        params["arguments"] = sent if name in PROMPTS else withholding(sent, _is_withheld)
    entry.arguments = storable_json(params)


def _is_withheld(argument: str, tool: Tool | None = None) -> bool:
    """A document stays out of the record even if its argument, or its tool, is misnamed."""
    if tool and argument in tool.listing["inputSchema"]["properties"]:
        return argument in tool.unrecorded
    if tool and tool.unrecorded:
        return True
    return any(argument in each.unrecorded for each in TOOLS.values())
