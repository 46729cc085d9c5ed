"""Declares and runs tools. One typed function gives a tool's name, description and schemas."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.calls import Call, Caller, call_parameters
from weathermcp.protocol.errors import ToolError
from weathermcp.protocol.messages import MAX_BODY_BYTES, Json
from weathermcp.protocol.registry import Registry, one_line
from weathermcp.protocol.resources import Card
from weathermcp.protocol.schemas import (
    Answer,
    Arguments,
    input_schema,
    portable_schema,
    text_of,
    validate,
)
from weathermcp.protocol.scopes import Scope

Function = Callable[..., Answer | list[Json]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    function: Function
    arguments: type[Arguments]
    call_parameters: tuple[str, ...]
    answer: type[Answer] | None
    scope: Scope
    read_only: bool
    destructive: bool
    idempotent: bool
    missing_setting: Callable[[], str | None]
    examples: Sequence[Json]
    card: Card | None
    max_body_bytes: int
    unrecorded: frozenset[str]

    @cached_property
    def listing(self) -> Json:
        listing = {
            "name": self.name,
            "title": self.title,
            "description": self.description,
            "inputSchema": input_schema(self.arguments),
            "annotations": {
                "readOnlyHint": self.read_only,
                "destructiveHint": self.destructive,
                "idempotentHint": self.idempotent,
                "openWorldHint": True,
            },
        }
        if self.answer:
            listing["outputSchema"] = portable_schema(self.answer, "serialization")
        if self.card:
            listing["_meta"] = self.card.tool_meta
        return listing

    def obstacles(self, scopes: Collection[str], caller: Caller | None = None) -> list[str]:
        """The reasons why a key with these scopes cannot use the tool. It is empty if it can."""
        found = []
        if self.scope.name not in scopes:
            found.append(self.scope.refusal_to(caller) if caller else self.scope.refusal)
        if setting := self.missing_setting():
            found.append(f"This tool is off until the server's operator sets {setting}.")
        return found

    def run(self, sent: Any, call: Call) -> Json:
        if obstacles := self.obstacles(call.caller.scopes, call.caller):
            raise ToolError(" ".join(obstacles))
        arguments = validate(self.arguments, sent)
        # Set first, because a tool that fails may still have made its change.
        call.changed_something = not self.read_only
        output = self.function(arguments, **dict.fromkeys(self.call_parameters, call))
        if isinstance(output, Answer):
            output.add_to_record(call)
            return output._result
        call.answer = text_of(output)
        return {"content": output, "isError": False}


TOOLS: Registry[Tool] = Registry()  # A tool is here under its name and under each alias.


def tool(
    *,
    scope: Scope,
    title: str,
    name: str = "",
    aliases: Sequence[str] = (),
    read_only: bool = True,
    destructive: bool = False,
    idempotent: bool = True,
    missing_setting: Callable[[], str | None] = lambda: None,
    examples: Sequence[Json] = (),
    card: Card | None = None,
    max_body_bytes: int = MAX_BODY_BYTES,
    unrecorded: Collection[str] = (),
) -> Callable[[F], F]:
    """Declare a function from `Arguments` to an `Answer`, or to a list of MCP content blocks.

    A second parameter, of the type `Call`, gets the caller. `aliases` are accepted but not listed.
    While `missing_setting` returns the name of a setting, the tool is hidden, and a call to it
    says what to set. Each of the `examples` is a set of arguments that the console offers to try.
    A host that supports MCP Apps shows the result in the `card`.
    `max_body_bytes` lets keys with the scope send this tool a larger request than others.
    The values of the `unrecorded` arguments stay out of the history.
    """
    if card and card.scope.name != scope.name:
        raise ImproperlyConfigured("A card needs its tool's scope, so that callers can read it.")

    def declare(function: F) -> F:
        hints = get_type_hints(function)
        output = hints.pop("return")
        (arguments,) = (hint for hint in hints.values() if hint is not Call)
        declared = Tool(
            name=name or function.__name__,
            title=title,
            description=one_line(function.__doc__),
            function=function,
            arguments=arguments,
            call_parameters=call_parameters(function),
            answer=output if isinstance(output, type) and issubclass(output, Answer) else None,
            scope=scope,
            read_only=read_only,
            destructive=destructive,
            idempotent=idempotent,
            missing_setting=missing_setting,
            examples=examples,
            card=card,
            max_body_bytes=max_body_bytes,
            unrecorded=frozenset(unrecorded),
        )
        for spelling in (declared.name, *aliases):
            TOOLS.add(spelling, declared)
        return function

    return declare


def largest_body(scopes: Collection[str]) -> int:
    """The size in bytes of the largest request that any tool of these scopes takes."""
    limits = (each.max_body_bytes for each in TOOLS.values() if each.scope.name in scopes)
    return max(MAX_BODY_BYTES, max(limits, default=0))


def usable_tools(scopes: Collection[str]) -> list[Tool]:
    return [
        each for name, each in TOOLS.items() if name == each.name and not each.obstacles(scopes)
    ]
