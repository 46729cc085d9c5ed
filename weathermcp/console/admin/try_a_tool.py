"""The Try a tool tab: a form that makes a real call, and shows what a client would get.

The form is built from the tool's input schema. It leaves validation to the tool, as a client would.
"""

import re
import secrets
from contextlib import suppress
from typing import Any, cast

import orjson
from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from weathermcp.console import display
from weathermcp.console.tabs import VIEW_HISTORY, Tab, console_page, render_page
from weathermcp.gateway.exchange import Exchange
from weathermcp.keys import allowances
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.messages import Json
from weathermcp.protocol.schemas import text_of
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import Tool, usable_tools
from weathermcp.storage import leases

_PLACEHOLDERS = {"array": "one, two, three", "object": '{"name": "value"}'}


FORM_SPENT_SECONDS = 7 * 86_400  # How long a form that changed something cannot run again.

# Only tables and line breaks are rendered. Anything else, such as an upstream's HTML or links,
# stays text.
_markdown = MarkdownIt("zero", {"breaks": True}).enable(["table", "newline"])


@console_page(
    "try/",
    permission=VIEW_HISTORY,
    post_permission=VIEW_HISTORY,
    tab=Tab(70, "Try a tool", under="Tools"),
)
def try_a_tool(request: HttpRequest) -> HttpResponse:
    # A tool that writes, or reads confidential data, is only for users who could issue themselves a
    # key for it.
    may_use_all = request.user.has_perm("keys.add_apikey")
    usable = {tool.name: tool for tool in usable_tools(SCOPES)}
    tools = [tool for tool in usable.values() if may_use_all or _is_harmless(tool)]
    tool = usable.get(request.GET.get("tool") or tools[0].name)
    if tool is None:
        raise Http404
    if tool not in tools:
        raise PermissionDenied
    examples = [_as_inputs(example) for example in tool.examples]
    numbered = {str(number): example for number, example in enumerate(examples)}
    example = numbered.get(request.POST.get("_example", ""))
    # A read-only tool's example runs at once. Another tool's only fills the form in.
    runs = request.method == "POST" and (example is None or tool.read_only)
    form = _form_for(tool, (example or request.POST) if runs else None, example or {})
    reply: dict[str, Any] = {}
    if form.is_valid():
        arguments = {name: value for name, value in form.cleaned_data.items() if value}
        reply = _call(request, tool, arguments) if _may_run(request, tool) else {"is_repeat": True}
    return render_page(
        request,
        "console/try.html",
        "Try a tool",
        tools=tools,
        tool=tool,
        examples=examples,
        form=form,
        once=secrets.token_hex(16),
        trials_url=display.history_url(caller=_caller_name(request), tool=tool.name),
        **reply,
    )


def _is_harmless(tool: Tool) -> bool:
    return tool.read_only and not tool.scope.confidential


def _caller_name(request: HttpRequest) -> str:
    return f"console ({request.user.get_username()})"


def _caller(request: HttpRequest, tool: Tool) -> Caller:
    """A caller with the user's own preferences and places, but not their limits or team's usage."""
    user = cast(User, request.user)
    name, scopes = _caller_name(request), frozenset([tool.scope.name])
    person = Caller(name, scopes, team=allowances.of(user).team, person_id=user.pk)
    return Caller(name, scopes, on_behalf_of=person)


def _may_run(request: HttpRequest, tool: Tool) -> bool:
    """Return False for a form that has already made its change, as when the reply is reloaded."""
    once = request.POST.get("_once", "")[:32]
    if tool.read_only or not once.isalnum():
        return True
    return bool(leases.take(f"trial:{once}", FORM_SPENT_SECONDS))


def _call(request: HttpRequest, tool: Tool, arguments: Json) -> Json:
    exchange = Exchange(client="console", address=request.META["REMOTE_ADDR"], headers=None)
    exchange.identify(_caller(request, tool))
    params = {"name": tool.name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    # Encode and decode the reply, to get exactly what a client would.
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
    """Return the data for card-host.js, or None if the tool has no card or the call failed."""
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
    return SafeString(_markdown.render(text))  # markdown-it has escaped the text.


class ListField(forms.CharField):
    """A list typed as JSON, or with commas or semicolons. An ambiguous one is refused."""

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        with suppress(orjson.JSONDecodeError):
            if text.startswith(("[", '"')):
                return orjson.loads(text if text.startswith("[") else f"[{text}]")
        text = text.strip("[]")
        # With a semicolon in the text, commas stay in their items: "Paris, TX; Rome".
        has_semicolons = re.search("[;\n]", text)
        if not has_semicolons and re.search(r", *[A-Z]{2} *(,|$)", text):
            raise forms.ValidationError(
                "Two capitals after a comma could be an item, or a part of one. "
                "Put semicolons between the items, as in Paris, TX; Rome."
            )
        text = re.sub("([,;]) *(?:and|&) ", r"\1", text)
        if not has_semicolons and re.search(" (and|&) [^,]*$", text):
            raise forms.ValidationError(
                "An “and” could join two items, or be a part of one. "
                "Put semicolons between the items, as in Rome; Brighton and Hove."
            )
        items = re.split("[;\n]" if has_semicolons else "[,\uff0c]", text)
        return [item for each in items if (item := each.strip().strip('"\u201c\u201d'))]


def _form_for(tool: Tool, data: Any, initial: Json) -> forms.Form:
    form = forms.Form(data, initial=initial, label_suffix="")
    for name, schema in tool.listing["inputSchema"]["properties"].items():
        form.fields[name] = _field(name, schema)
        # The argument is a document, and a text input would lose its line breaks.
        if name in tool.unrecorded:
            form.fields[name].widget = forms.Textarea({"rows": 4})
    return form


def _field(name: str, schema: Json) -> forms.Field:
    kind, description = schema.get("type"), schema.get("description", "")
    choices = ["true", "false"] if kind == "boolean" else schema.get("enum")
    widget: forms.Widget = forms.TextInput({"placeholder": _PLACEHOLDERS.get(str(kind), "")})
    if choices:
        widget = forms.Select(choices=[(choice, choice) for choice in ["", *choices]])
    if kind == "array":
        allowed = schema.get("items", {}).get("enum")
        description += (
            f" Any of: {', '.join(allowed)}."
            if allowed
            else " Put commas between them, or semicolons if one has a comma."
        )
    return (ListField if kind == "array" else forms.CharField)(
        label=name, required=False, widget=widget, help_text=escape(description)
    )


def _as_inputs(arguments: Json) -> dict[str, str]:
    """Return an example's arguments as a user would type them into the form."""
    return {name: _as_input(value) for name, value in arguments.items()}


def _as_input(value: Any) -> str:
    if isinstance(value, list):
        items = list(map(str, value))
        return ("; " if any("," in item for item in items) else ", ").join(items)
    return value if isinstance(value, str) else orjson.dumps(value).decode()
