"""Try a tool: a form that makes a real call, and shows what a client would get."""

import secrets
from contextlib import suppress
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from weathermcp.console import display, trial_form
from weathermcp.console.pages import page
from weathermcp.gateway.exchange import Exchange
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.messages import Json
from weathermcp.protocol.schemas import text_of
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import Tool, usable_tools
from weathermcp.storage import leases

REMEMBERED_SECONDS = 7 * 86_400  # A form that changed something is spent for this long.

# Only tables and line breaks. All else, such as an upstream's HTML or links, stays text.
_markdown = MarkdownIt("zero", {"breaks": True}).enable(["table", "newline"])


def try_a_tool(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("history.view_record"):
        raise PermissionDenied
    # Only someone who could issue themselves a key for it may use a tool that changes things,
    # or that reads what is confidential.
    may_use_all = request.user.has_perm("keys.add_apikey")
    usable = {tool.name: tool for tool in usable_tools(SCOPES)}
    tools = [tool for tool in usable.values() if may_use_all or _is_harmless(tool)]
    tool = usable.get(request.GET.get("tool") or tools[0].name)
    if tool is None:
        raise Http404
    if tool not in tools:
        raise PermissionDenied
    examples = [trial_form.as_typed(example) for example in tool.examples]
    numbered = {str(number): example for number, example in enumerate(examples)}
    example = numbered.get(request.POST.get("_example", ""))
    # An example runs at once, unless it would change something: then it only fills the form in.
    runs = request.method == "POST" and (example is None or tool.read_only)
    form = trial_form.form_for(tool, (example or request.POST) if runs else None, example or {})
    reply: dict[str, Any] = {}
    if form.is_valid():
        arguments = {name: value for name, value in form.cleaned_data.items() if value}
        reply = _call(request, tool, arguments) if _may_run(request, tool) else {"is_repeat": True}
    return page(
        request,
        "console/try.html",
        "Try a tool",
        tools=tools,
        tool=tool,
        examples=examples,
        form=form,
        once=secrets.token_hex(16),
        trials_url=display.history_url(caller=_name_of(request), tool=tool.name),
        **reply,
    )


def _is_harmless(tool: Tool) -> bool:
    return tool.read_only and not tool.scope.confidential


def _name_of(request: HttpRequest) -> str:
    return f"console ({request.user.get_username()})"


def _may_run(request: HttpRequest, tool: Tool) -> bool:
    """Reloading the reply sends the same form again, which must not make a second change."""
    once = request.POST.get("_once", "")[:32]
    if tool.read_only or not once.isalnum():
        return True
    return bool(leases.take(f"trial:{once}", REMEMBERED_SECONDS))


def _call(request: HttpRequest, tool: Tool, arguments: Json) -> Json:
    exchange = Exchange(client="console", address=request.META["REMOTE_ADDR"], headers=None)
    exchange.identify(Caller(_name_of(request), frozenset([tool.scope.name])))
    params = {"name": tool.name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    # Through JSON, as a client would see it.
    reply = orjson.loads(orjson.dumps(exchange.answer(orjson.dumps(message)).body))
    text = text_of(reply["result"]["content"]) if "result" in reply else reply["error"]["message"]
    return {
        "entry": exchange.entry,
        "arguments": orjson.dumps(arguments).decode(),
        "text": _as_html(text),
        "card": _card(tool, arguments, reply.get("result")),
        "sent": display.indented(message),
        "reply": display.indented(reply),
        "record_url": display.history_url(q=exchange.entry.request_id),
    }


def _card(tool: Tool, arguments: Json, result: Json | None) -> Json | None:
    """What card-host.js needs to show a result. An error's text is on the page already."""
    if not tool.card or not result or result["isError"]:
        return None
    return {
        "page": tool.card.page,
        "tool": tool.name,
        "arguments": arguments,
        "result": result,
        "may_call": tool.read_only,
    }


def _as_html(text: str) -> str:
    with suppress(orjson.JSONDecodeError):
        return format_html("<pre>{}</pre>", display.indented(orjson.loads(text)))
    return SafeString(_markdown.render(text))  # It has escaped the text.
