"""Tools: one typed function gives the name, description, schemas and validation."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.answers import Answer, text_of
from weathermcp.protocol.arguments import Arguments, input_schema, validate
from weathermcp.protocol.calls import Call, Caller, call_parameters
from weathermcp.protocol.cards import Card
from weathermcp.protocol.errors import ToolError
from weathermcp.protocol.jsonrpc import MAX_BODY_BYTES, Json
from weathermcp.protocol.schemas import portable_schema
from weathermcp.protocol.scopes import SCOPES, Scope, one_line, register_or_give_way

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
    gives_way: bool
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
        """Why a key with these scopes cannot use the tool; empty when it can."""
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
        call.changed_something = not self.read_only  # It may have, even if it fails.
        output = self.function(arguments, **dict.fromkeys(self.call_parameters, call))
        if isinstance(output, Answer):
            output.add_to_record(call)
            return output._result
        call.answer = text_of(output)
        return {"content": output, "isError": False}


TOOLS: dict[str, Tool] = {}  # By name and by alias.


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
    gives_way: bool = False,
    examples: Sequence[Json] = (),
    card: Card | None = None,
    max_body_bytes: int = MAX_BODY_BYTES,
    unrecorded: Collection[str] = (),
) -> Callable[[F], F]:
    """Declare a function from `Arguments` to an `Answer`, or to a list of MCP content blocks.

    A second parameter, of the type `Call`, gets the caller. `aliases` are accepted but not listed.
    While `missing_setting` returns the name of a setting, the tool is hidden, and a call to it
    says what to set. A tool that `gives_way` is dropped if another has its name: ours that are
    newer than the first release do, since an operator may have used the name already.
    Each of the `examples` is a set of arguments that the console offers to try.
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
            gives_way=gives_way,
            examples=examples,
            card=card,
            max_body_bytes=max_body_bytes,
            unrecorded=frozenset(unrecorded),
        )
        for spelling in (declared.name, *aliases):
            register_or_give_way(TOOLS, spelling, declared)
        return function

    return declare


def drop_tools_whose_scope_gave_way() -> None:
    """Keys that hold an operator's scope were never meant to get our tools of the same scope."""
    for name, each in list(TOOLS.items()):
        if each.scope.gives_way and SCOPES[each.scope.name] is not each.scope:
            del TOOLS[name]


def largest_body(scopes: Collection[str]) -> int:
    """In bytes: the largest request that any tool of these scopes takes."""
    limits = (each.max_body_bytes for each in TOOLS.values() if each.scope.name in scopes)
    return max(MAX_BODY_BYTES, max(limits, default=0))


def usable_tools(scopes: Collection[str]) -> list[Tool]:
    return [
        each for name, each in TOOLS.items() if name == each.name and not each.obstacles(scopes)
    ]
