"""Rewrites pydantic's JSON Schema into the subset that every MCP client accepts."""

from typing import Literal

from pydantic import BaseModel

from weathermcp.protocol.jsonrpc import Json


def portable_schema(model: type[BaseModel], mode: Literal["validation", "serialization"]) -> Json:
    """No references, no titles and no nulls: an optional field has one type and is not required."""
    schema = model.model_json_schema(mode=mode)
    definitions = schema.pop("$defs", {})

    def rewrite(node: Json) -> Json:
        node = {name: value for name, value in node.items() if value is not None}
        if "$ref" in node:
            definition = definitions[node.pop("$ref").rpartition("/")[2]]
            return rewrite(_without_docstring(definition) | node)
        if "anyOf" in node:
            choices = [choice for choice in node.pop("anyOf") if choice.get("type") != "null"]
            if len(choices) == 1:
                return rewrite(choices[0] | node)
            node["anyOf"] = [rewrite(choice) for choice in choices]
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
    """A model's docstring is written for programmers, and would cost the caller tokens."""
    return {name: value for name, value in schema.items() if name != "description"}
