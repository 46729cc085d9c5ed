"""Try a tool: a form that makes a real call, and shows what a client would get."""

import orjson
from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape

from weathermcp.console import display
from weathermcp.gateway.exchange import Exchange
from weathermcp.protocol import Caller
from weathermcp.protocol.jsonrpc import Json
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import Tool, usable_tools

_EXAMPLES = {"array": '["one", "two"]', "object": '{"name": "value"}'}


def try_a_tool(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("history.view_record"):
        raise PermissionDenied
    # Only someone who could issue themselves a key for it may use a tool that changes things.
    may_write = request.user.has_perm("keys.add_apikey")
    tools = {tool.name: tool for tool in usable_tools(SCOPES) if tool.read_only or may_write}
    tool = tools.get(request.GET.get("tool") or next(iter(tools)))
    if tool is None:
        raise PermissionDenied
    form = _form(tool, request)
    context = {"title": "Try a tool", "tools": tools.values(), "tool": tool, "form": form}
    if form.is_valid():
        context |= _call(
            request, tool, {name: text for name, text in form.cleaned_data.items() if text}
        )
    return render(request, "console/try.html", admin.site.each_context(request) | context)


def _form(tool: Tool, request: HttpRequest) -> forms.Form:
    """Every field is optional text, so that it is the tool that checks them, as for any client."""
    form = forms.Form(request.POST if request.method == "POST" else None, label_suffix="")
    for name, schema in tool.listing["inputSchema"]["properties"].items():
        widget: forms.Widget = forms.TextInput(
            {"placeholder": _EXAMPLES.get(schema.get("type"), "")}
        )
        if "enum" in schema:
            widget = forms.Select(choices=[(choice, choice) for choice in ["", *schema["enum"]]])
        form.fields[name] = forms.CharField(
            label=name,
            required=False,
            widget=widget,
            help_text=escape(schema.get("description", "")),
        )
    return form


def _call(request: HttpRequest, tool: Tool, arguments: Json) -> Json:
    exchange = Exchange(client="console", address=request.META["REMOTE_ADDR"], headers=None)
    name = f"console ({request.user.get_username()})"
    exchange.identify(Caller(name, frozenset([tool.scope.name])))
    params = {"name": tool.name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    # Through JSON, as a client would see it.
    reply = orjson.loads(orjson.dumps(exchange.answer(orjson.dumps(message)).body))
    blocks = reply.get("result", {}).get("content", [])
    return {
        "entry": exchange.entry,
        "text": "\n\n".join(block.get("text", "") for block in blocks) or exchange.entry.error,
        "reply": orjson.dumps(reply, option=orjson.OPT_INDENT_2).decode(),
        "record_url": display.history_url(q=exchange.entry.request_id),
    }
