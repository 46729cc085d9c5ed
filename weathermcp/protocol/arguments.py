"""A tool's input: forgiving of how clients spell values, strict about what they mean."""

from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from weathermcp.protocol.errors import ToolError
from weathermcp.protocol.jsonrpc import Json
from weathermcp.protocol.schemas import portable_schema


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
    properties = input_schema(model)["properties"]
    sent = {} if sent is None else unpacked(without_client_additions(sent, model))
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
        values[name] = unpacked(value) if declared in ("array", "object") else value
    try:
        return model.model_validate(values)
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
    """Whether it is what proxies fill unused options with, such as 0 or "null".

    Such a value counts as left out only where the tool would refuse it: 0 is a good latitude.
    """
    return value.strip().lower() in _PLACEHOLDER_WORDS if isinstance(value, str) else not value


def without_client_additions(sent: Any, model: type[Arguments] = Arguments) -> Any:
    """Drop the names that some clients add by themselves, unless the model declares them."""
    named = unpacked(sent)
    if not isinstance(named, dict) or ADDED_BY_CLIENTS.isdisjoint(named):
        return sent
    unwanted = ADDED_BY_CLIENTS - input_schema(model)["properties"].keys()
    return {name: value for name, value in named.items() if name not in unwanted}


def unpacked(value: Any) -> Any:
    """Some clients send arrays and objects as JSON text."""
    if isinstance(value, str):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value


def _explain(problem: ErrorDetails) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    # Only the first part of the location is ours: a later one can be a key that the caller wrote.
    name = problem["loc"][0]
    if problem["type"] == "missing":
        return f"{name} is required."
    _, should, rule = problem["msg"].replace(" after validation", "").partition("should")
    return f"Invalid {name}: it {should}{rule}." if should else f"Invalid {name}."
