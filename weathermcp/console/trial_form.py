"""A form for any tool's arguments. It leaves the checking to the tool, as any client would."""

import re
from contextlib import suppress
from typing import Any

import orjson
from django import forms
from django.utils.html import escape

from weathermcp.protocol.messages import Json
from weathermcp.protocol.tools import Tool

_PLACEHOLDERS = {"array": "one, two, three", "object": '{"name": "value"}'}


class ListField(forms.CharField):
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


def form_for(tool: Tool, data: Any, initial: Json) -> forms.Form:
    form = forms.Form(data, initial=initial, label_suffix="")
    for name, schema in tool.listing["inputSchema"]["properties"].items():
        form.fields[name] = _field(name, schema)
        if name in tool.unrecorded:  # A document, whose lines an input would join.
            form.fields[name].widget = forms.Textarea({"rows": 4})
    return form


def as_typed(arguments: Json) -> dict[str, str]:
    return {name: _as_typed(value) for name, value in arguments.items()}


def _as_typed(value: Any) -> str:
    if isinstance(value, list):
        items = list(map(str, value))
        return ("; " if any("," in item for item in items) else ", ").join(items)
    return value if isinstance(value, str) else orjson.dumps(value).decode()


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
