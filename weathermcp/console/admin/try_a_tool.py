"""The Try a tool tab: a form that makes a real call, and shows what a client would get.

The form is built from the tool's input schema. It leaves validation to the tool, as a client would.
"""

import math
import re
import secrets
from contextlib import suppress
from typing import Any, cast

import orjson
from django import forms
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import escape, format_html, format_html_join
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

# These arguments follow a tool's first and required ones, whatever their order in its schema.
EVERYDAY = ("cities", "dates", "start", "end", "days", "time_of_day", "interval", "units")
FORM_SPENT_SECONDS = 7 * 86_400  # How long a form that changed something cannot run again.

_BLANK: tuple[Any, ...] = (None, "", [])
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?")
_POINT_FOR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # As Germany writes them.
_SHOWN_CHARACTERS = 2000  # Of a document, where the page repeats what was sent.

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
    form = _form_for(tool, (example or _posted(request, tool)) if runs else None, example or {})
    reply: dict[str, Any] = {}
    if form.is_valid():
        arguments = {name: each for name, each in form.cleaned_data.items() if each not in _BLANK}
        reply = _call(request, tool, arguments) if _may_run(request, tool) else {"is_repeat": True}
    return render_page(
        request,
        "console/try.html",
        "Try a tool",
        tools=tools,
        tool=tool,
        examples=[{name: _as_label(each[name]) for name in each} for each in examples],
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
    shown = {name: _shortened(value) for name, value in arguments.items()}
    return {
        "entry": exchange.entry,
        "arguments": orjson.dumps(shown).decode(),
        "text": _as_html(text),
        "card": _card(tool, arguments, reply.get("result")),
        "sent": display.indented(message | {"params": params | {"arguments": shown}}),
        "reply": display.indented(reply),
        "record_url": display.history_url(q=exchange.entry.request_id),
    }


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _SHOWN_CHARACTERS:
        return f"{value[:200]}… ({len(value):,} characters in all)"
    return value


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


def _posted(request: HttpRequest, tool: Tool) -> Any:
    """The form's values. The page posts a document as a file, as Django limits a field to 2.5 MB.

    A file is read only to just past the tool's limit, which is enough for the call to be refused.
    """
    values = request.POST.copy()
    for name in tool.unrecorded:
        if file := request.FILES.get(name):
            values[name] = file.read(tool.max_body_bytes + 1).decode(errors="replace")
    return values


class ListInput(forms.SelectMultiple):
    """A text input for each item, and spare ones. The page adds another when the last is filled."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        items = [item for item in value or () if item]
        first, *others = items + [""] * max(1, 3 - len(items))
        return format_html(
            '<div class="items">{}{}</div>',
            forms.TextInput().render(name, first, attrs),
            format_html_join(
                "",
                '<input type="text" name="{0}" value="{1}" aria-label="{0} {2}">',
                ((name, item, number) for number, item in enumerate(others, 2)),
            ),
        )


class ListField(forms.Field):
    def to_python(self, value: Any) -> list[str]:
        return [item.strip() for item in value or () if item.strip()]


class DocumentInput(forms.Textarea):
    """A long document is not filled in again, as the browser would take seconds to show it."""

    def format_value(self, value: Any) -> str | None:
        return super().format_value(value) if len(value or "") < 100_000 else None


class NumberField(forms.Field):
    """A number whose thousands may be grouped. Any other comma could be a decimal one.

    "1.500" is refused as ambiguous, unless 1,500 is out of the argument's range, as for a latitude.
    """

    def __init__(self, *, minimum: float, maximum: float, **options: Any) -> None:
        super().__init__(**options)
        self.minimum, self.maximum = minimum, maximum

    def to_python(self, value: Any) -> float | None:
        text = " ".join((value or "").replace("\N{MINUS SIGN}", "-").split())
        if _THOUSANDS.fullmatch(text):
            text = re.sub("[, ]", "", text)
        elif "," in text:
            raise forms.ValidationError(
                "Write decimals with a point, as in 1.5. A comma is for thousands, as in 1,500."
            )
        elif _POINT_FOR_THOUSANDS.fullmatch(text):
            whole = int(text.replace(".", ""))
            if self.minimum <= whole <= self.maximum:
                raise forms.ValidationError(
                    f"That point could mark thousands or decimals. Write {whole} or {text}0."
                )
        if not text:
            return None
        number: float = forms.FloatField().clean(text)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _form_for(tool: Tool, data: Any, initial: Json) -> forms.Form:
    form, schema = forms.Form(data, initial=initial, label_suffix=""), tool.listing["inputSchema"]
    for name, argument in schema["properties"].items():
        form.fields[name] = _field(name, argument, is_document=name in tool.unrecorded)
    form.order_fields([*list(form.fields)[:1], *schema.get("required", ()), *EVERYDAY])
    return form


def _field(name: str, schema: Json, *, is_document: bool) -> forms.Field:
    kind, description = schema.get("type"), schema.get("description", "")
    common: Json = {"label": name, "required": False, "help_text": escape(description)}
    if is_document:
        return forms.CharField(widget=DocumentInput({"rows": 4}), strip=False, **common)
    if kind == "array" and (allowed := schema.get("items", {}).get("enum")):
        if all(each in description for each in allowed):
            common["help_text"] = ""  # It would only repeat the checkboxes.
        widget = forms.CheckboxSelectMultiple(choices=[(each, each) for each in allowed])
        return ListField(widget=widget, **common)
    if kind == "array":
        common["help_text"] = format_html("One in each box. {}", description)
        return ListField(widget=ListInput, **common)
    if choices := ["true", "false"] if kind == "boolean" else schema.get("enum"):
        return forms.CharField(
            widget=forms.Select(choices=[(each, each) for each in ["", *choices]]), **common
        )
    if kind in ("integer", "number"):
        minimum, maximum = schema.get("minimum", -math.inf), schema.get("maximum", math.inf)
        return NumberField(minimum=minimum, maximum=maximum, **common)
    placeholder = '{"name": "value"}' if kind == "object" else False
    return forms.CharField(widget=forms.TextInput({"placeholder": placeholder}), **common)


def _as_inputs(arguments: Json) -> Json:
    """Return an example's arguments as a user would type them into the form."""
    return {name: _as_input(value) for name, value in arguments.items()}


def _as_input(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_as_input, value))
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _as_label(typed: str | list[str]) -> str:
    if isinstance(typed, str):
        return typed
    return ("; " if any("," in item for item in typed) else ", ").join(typed)
