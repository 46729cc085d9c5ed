"""Prompts: ready requests that a user picks in their client."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from weathermcp.protocol.arguments import Arguments, input_schema, validate
from weathermcp.protocol.jsonrpc import Json
from weathermcp.protocol.resources import Completers
from weathermcp.protocol.scopes import Scope, one_line, register

Function = Callable[[Any], str | list[Json]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Prompt:
    description: str
    function: Function
    arguments: type[Arguments]
    scope: Scope
    complete: Completers

    @property
    def listing(self) -> Json:
        schema = input_schema(self.arguments)
        arguments = [
            {
                "name": name,
                "description": declared.get("description", ""),
                "required": name in schema.get("required", ()),
            }
            for name, declared in schema["properties"].items()
        ]
        name = self.function.__name__
        return {"name": name, "description": self.description, "arguments": arguments}

    def get(self, sent: Any) -> Json:
        output = self.function(validate(self.arguments, sent))
        blocks = [{"type": "text", "text": output}] if isinstance(output, str) else output
        messages = [{"role": "user", "content": block} for block in blocks]
        return {"description": self.description, "messages": messages}


PROMPTS: dict[str, Prompt] = {}


def prompt(*, scope: Scope, complete: Completers | None = None) -> Callable[[F], F]:
    """Declare a function from `Arguments` to the user's words, or to a list of content blocks."""

    def declare(function: F) -> F:
        (arguments,) = (hint for name, hint in get_type_hints(function).items() if name != "return")
        declared = Prompt(one_line(function.__doc__), function, arguments, scope, complete or {})
        register(PROMPTS, function.__name__, declared)
        return function

    return declare
