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


@cache
def input_schema(model: type[Arguments]) -> Json:
    return portable_schema(model, "validation")


def validate(model: type[A], sent: Any) -> A:
    properties = input_schema(model)["properties"]
    sent = {} if sent is None else _unpacked(sent)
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
            raise ToolError(f"Invalid {name}: it should be a number.")
        values[name] = _unpacked(value) if declared in ("array", "object") else value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(problem) for problem in error.errors())
        raise ToolError(" ".join(problems)) from None


def _unpacked(value: Any) -> Any:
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
