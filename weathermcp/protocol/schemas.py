"""A tool's input and output: their base models, their validation and their JSON Schemas.

Validation is lenient about how clients spell a value, and strict about what it means.
"""

from contextlib import suppress
from functools import cache
from typing import Any, Literal, TypeVar

import orjson
from django.utils.functional import cached_property
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema, NoDefault
from pydantic_core import ErrorDetails, core_schema, to_json

from weathermcp.protocol.calls import Call
from weathermcp.protocol.errors import ToolError
from weathermcp.protocol.messages import Json
from weathermcp.protocol.scopes import RepeatedFields


class Arguments(BaseModel):
    """Base of a tool's input. A validator's ValueError is shown to the caller as it is."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )


A = TypeVar("A", bound=Arguments)

# n8n adds the first four to every call, and Gemini CLI the last. The model cannot leave them out.
ADDED_BY_CLIENTS = frozenset(
    {"toolCallId", "sessionId", "action", "chatInput", "wait_for_previous"}
)
_PLACEHOLDER_WORDS = ("null", "none", "undefined", "0", "0.0", "[]", "{}")


@cache
def input_schema(model: type[Arguments]) -> Json:
    return portable_schema(model, "validation")


def validate(model: type[A], sent: Any) -> A:
    """Build the model from what a client sent, or raise a ToolError that says what to correct."""
    properties = input_schema(model)["properties"]
    sent = {} if sent is None else from_json_text(without_client_additions(sent, model))
    if not isinstance(sent, dict):
        raise ToolError("The arguments must be an object of names and values.")
    if not sent.keys() <= properties.keys():
        raise ToolError(
            f"Unknown argument. The accepted ones are: {', '.join(properties) or 'none'}."
        )

    values = {}
    for name, value in sent.items():
        # Clients send null or "" for what they mean to leave out.
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        declared = properties[name].get("type")
        if isinstance(value, bool) and declared in ("integer", "number"):
            if value:
                raise ToolError(f"Invalid {name}: it should be a number.")
            continue
        values[name] = from_json_text(value) if declared in ("array", "object") else value
    try:
        return model.model_validate(values, context=sent)  # A validator may need the blanks too.
    except ValidationError as error:
        problems = error.errors()
    refused = {problem["loc"][0] for problem in problems if problem["loc"]}
    kept = {
        name: sent[name] for name in sent if not (name in refused and is_placeholder(sent[name]))
    }
    if len(kept) < len(sent):
        return validate(model, kept)
    raise ToolError(" ".join(dict.fromkeys(map(_explain, problems))))


def is_placeholder(value: Any) -> bool:
    """Whether a value is one that proxies fill unused options with, such as 0 or "null".

    Such a value counts as left out only where the tool would refuse it: 0 is a good latitude.
    """
    return value.strip().lower() in _PLACEHOLDER_WORDS if isinstance(value, str) else not value


def without_client_additions(sent: Any, model: type[Arguments] = Arguments) -> Any:
    """Drop the names that some clients add by themselves, unless the model declares them."""
    named = from_json_text(sent)
    if not isinstance(named, dict) or ADDED_BY_CLIENTS.isdisjoint(named):
        return sent
    unwanted = ADDED_BY_CLIENTS - input_schema(model)["properties"].keys()
    return {name: value for name, value in named.items() if name not in unwanted}


def from_json_text(value: Any) -> Any:
    """Decode a value that is JSON text, which is how some clients send arrays and objects."""
    if isinstance(value, str):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _explain(problem: ErrorDetails) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    # Name only the argument. The rest of the location can be a key that the caller wrote.
    name = problem["loc"][0]
    if problem["type"] == "missing":
        return f"{name} is required."
    _, should, rule = problem["msg"].replace(" after validation", "").partition("should")
    return f"Invalid {name}: it {should}{rule}." if should else f"Invalid {name}."


class Answer(BaseModel):
    """Base of a tool's output. A field that is None is left out.

    An answer is frozen and encoded only once, so a tool can keep one and return it again cheaply.
    """

    # This uses Django's cached_property, because in Python 3.11 the standard one takes a lock that
    # all instances share.
    model_config = ConfigDict(frozen=True, ignored_types=(cached_property,))

    def as_json(self) -> str:
        """The `structuredContent`."""
        return self.model_dump_json(exclude_none=True)

    def as_text(self) -> str:
        """The text block. Some clients show only this, so it must be complete."""
        return self.as_json()

    def as_meta(self) -> Json:
        """The result's `_meta`, which a card gets and a model does not. Give each key a prefix."""
        return {}

    def add_to_record(self, call: Call) -> None:
        """Give the history the answer's `summary` if it has one, and otherwise its text."""
        summary = getattr(self, "summary", None)
        call.answer = summary if isinstance(summary, str) else self.as_text()

    @cached_property
    def _structured(self) -> bytes:
        return self.as_json().encode()

    @cached_property
    def _meta(self) -> dict[str, bytes]:
        return {key: to_json(value) for key, value in self.as_meta().items()}

    @cached_property
    def _result(self) -> Json:
        result: Json = {
            # pydantic encodes this, because orjson's bytes hold several times the memory that they
            # fill, and answers are cached.
            "content": orjson.Fragment(to_json([{"type": "text", "text": self.as_text()}])),
            "structuredContent": orjson.Fragment(self._structured),
            "isError": False,
        }
        if self._meta:
            result["_meta"] = {key: orjson.Fragment(value) for key, value in self._meta.items()}
        return result


def text_of(blocks: list[Json]) -> str:
    """Turn MCP content blocks into text for the history. An image, say, becomes `[image]`."""
    return "\n\n".join(str(block.get("text", f"[{block.get('type')}]")) for block in blocks)


def structured_bytes(answer: Answer) -> int:
    return len(answer._structured)


def meta_bytes(answer: Answer) -> int:
    return sum(map(len, answer._meta.values()))


class _LeanSchema(GenerateJsonSchema):
    """Skips titles and null defaults, which `portable_schema` drops and which are slow to make."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> Any:
        default = super().get_default_value(schema)
        return NoDefault if default is None else default


def portable_schema(model: type[BaseModel], mode: Literal["validation", "serialization"]) -> Json:
    """The model's JSON Schema, in the subset that every MCP client accepts.

    It has no references, titles or nulls: an optional field has one type and is not required.
    """
    schema = model.model_json_schema(mode=mode, schema_generator=_LeanSchema)
    definitions = schema.pop("$defs", {})

    def rewrite(node: Json) -> Json:
        if "$ref" in node:
            definition = definitions[node.pop("$ref").rpartition("/")[2]]
            return rewrite(_without_docstring(definition) | node)
        if "anyOf" in node:
            choices = [choice for choice in node.pop("anyOf") if choice.get("type") != "null"]
            if len(choices) == 1:
                return rewrite(choices[0] | node)
            node["anyOf"] = [rewrite(choice) for choice in choices]
        node = {name: value for name, value in node.items() if value is not None}
        node.pop("title", None)
        node.pop("propertyNames", None)  # Gemini would refuse the whole tool list.
        if mode == "serialization":
            node.pop("format", None)  # A client that checks results may not know it.
        if "properties" in node:
            node["properties"] = {name: rewrite(item) for name, item in node["properties"].items()}
        for name in ("items", "additionalProperties"):
            if isinstance(node.get(name), dict):
                node[name] = rewrite(node[name])
        if node.get("additionalProperties") is True:
            del node["additionalProperties"]  # It is the default, and some clients refuse it.
        return node

    return rewrite(_without_docstring(schema))


def _without_docstring(schema: Json) -> Json:
    """Drop the model's docstring, which is written for programmers and would cost tokens."""
    return {name: value for name, value in schema.items() if name != "description"}


def without_repeats(
    schema: Json, repeated: RepeatedFields, seen: set[frozenset[str]], name: str = ""
) -> Json:
    """A copy of an output schema, without the groups of fields that are in `seen`.

    A group that stays is added to `seen`. `name` is that of the field which the schema describes.
    """
    if "items" in schema:
        return schema | {"items": without_repeats(schema["items"], repeated, seen, name)}
    if "properties" not in schema:
        return schema
    fields, left_out = schema["properties"], set[str]()
    for group in map(frozenset, repeated.get(name, ())):
        if group in seen and group <= fields.keys():
            left_out |= group
        elif group <= fields.keys():
            seen.add(group)
    kept = {
        field: without_repeats(fields[field], repeated, seen, field)
        for field in fields
        if field not in left_out
    }
    if not left_out:
        return schema | {"properties": kept}
    # Any object may have further fields, but FastMCP's client drops them unless the schema says so.
    return {"type": "object", "properties": kept, "additionalProperties": True}
