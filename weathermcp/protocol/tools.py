"""Declares and runs tools. One typed function gives a tool's name, description and schemas."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from django.core.exceptions import ImproperlyConfigured

from weathermcp.protocol.calls import Call, Caller, call_parameters
from weathermcp.protocol.errors import ToolError, Unavailable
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
    without_repeats,
)
from weathermcp.protocol.scopes import SCOPES, Scope

Function = Callable[..., Answer | list[Json]]
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    description: str
    instructions: str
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

    def obstacles(self, caller: Caller) -> list[str]:
        """The reasons why the caller cannot use the tool. It is empty if they can."""
        found = []
        if self.scope.name not in caller.scopes:
            found.append(self.scope.refusal_to(caller))
        if setting := self.missing_setting():
            found.append(f"This tool is off until the server's operator sets {setting}.")
        return found

    def run(self, sent: Any, call: Call) -> Json:
        caller = call.caller
        if not caller.lists(self.name):
            raise ToolError(unlisted_refusal(self.name, caller))
        if obstacles := self.obstacles(caller):
            raise ToolError(" ".join(obstacles))
        try:
            arguments = validate(self.arguments, sent)
            # Set first, because a tool that fails may still have made its change.
            call.changed_something = not self.read_only
            output = self.function(arguments, **dict.fromkeys(self.call_parameters, call))
        except ToolError as error:
            if note := unlisted_note(str(error), self.scope, caller):
                noted = f"{error} {note}"
                if isinstance(error, Unavailable):
                    raise Unavailable(noted, is_over_budget=error.is_over_budget) from error
                raise ToolError(noted) from error
            raise
        if isinstance(output, Answer):
            output.add_to_record(call)
            result = output._result
        else:
            call.answer = text_of(output)
            result = {"content": output, "isError": False}
        if note := unlisted_note(call.answer, self.scope, caller):
            blocks = [_text(output.as_text())] if isinstance(output, Answer) else output
            return result | {"content": [*blocks, _text(note)]}  # A copy: answers are shared.
        return result


TOOLS: Registry[Tool] = Registry()  # A tool is here under its name and under each alias.


def tool(
    *,
    scope: Scope,
    title: str,
    name: str = "",
    instructions: str = "",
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
    `instructions` tell a model when to choose the tool, and follow its name in the server's own.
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
            instructions=instructions,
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


def largest_body(caller: Caller) -> int:
    """The size in bytes of the largest request that any of the caller's tools takes."""
    limits = (
        each.max_body_bytes
        for each in TOOLS.values()
        if each.scope.name in caller.scopes and caller.lists(each.name)
    )
    return max(MAX_BODY_BYTES, max(limits, default=0))


def usable_tools(scopes: Collection[str]) -> list[Tool]:
    return [
        each
        for name, each in TOOLS.items()
        if name == each.name and each.scope.name in scopes and not each.missing_setting()
    ]


def tools_of(caller: Caller) -> list[Tool]:
    return [each for each in usable_tools(caller.scopes) if caller.lists(each.name)]


def listings_for(caller: Caller) -> list[Json]:
    """The caller's tools, as `tools/list` gives them."""
    listings = []
    seen: set[frozenset[str]] = set()
    for each in tools_of(caller):
        listing = dict(each.listing)
        if note := unlisted_note(each.description, each.scope, caller):
            listing["description"] += f" {note}"
        if each.answer and (repeated := each.scope.repeated_fields):
            listing["outputSchema"] = without_repeats(listing["outputSchema"], repeated, seen)
        listings.append(listing)
    return listings


def own_name(spelling: str) -> str:
    """The name of the tool that has this name or alias. An unknown name is returned as it is."""
    return TOOLS[spelling].name if spelling in TOOLS else spelling


def read_tool_list(
    typed: Iterable[str], scopes: Collection[str] = SCOPES, kept: Collection[str] = ()
) -> list[str]:
    """Check a tool list against the scopes, and return it sorted. Raises ValueError.

    `kept` is the list that is stored already, which may name tools that no longer exist.
    """
    names = sorted({own_name(name.strip()) for text in typed for name in text.split(",")})
    for name in names:
        if name not in TOOLS and name not in kept:
            close = get_close_matches(name.lower(), TOOLS, n=1, cutoff=0.8)
            known = ", ".join(dict.fromkeys(each.name for each in TOOLS.values()))
            hint = f"Did you mean {own_name(close[0])}?" if close else f"The tools are: {known}."
            raise ValueError(f"There is no tool {name[:100]!r}. {hint}")
        if name in TOOLS and (needed := TOOLS[name].scope.name) not in scopes:
            raise ValueError(
                f"{name} needs the {needed} scope, and the scopes are only: {', '.join(scopes)}."
            )
    return names


def scopes_for(names: Iterable[str]) -> list[str]:
    return sorted({TOOLS[name].scope.name for name in names})


def unlisted_refusal(name: str, caller: Caller) -> str:
    usable = ", ".join(each.name for each in tools_of(caller))
    return f"{name} is not on this client's tool list, which an admin can change. " + (
        f"It can call: {usable}." if usable else "It can call no tool at present."
    )


def unlisted_in(text: str, scope: Scope, caller: Caller) -> list[str]:
    """The tools that a text of this scope names, and that the caller's tool list leaves out.

    A name that is a plain word, such as `search`, counts only in the texts of its own scope.
    """
    if not caller.tools:
        return []
    return [
        name
        for name, each in TOOLS.items()
        if name in text
        and not caller.lists(each.name)
        and (each.scope is scope or not (name.isalpha() and name.islower()))
        and re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", text)
    ]


def unlisted_note(text: str, scope: Scope, caller: Caller) -> str:
    """A sentence to follow a text that advises a tool which the caller cannot call, or else "".

    The advice itself stays, because its sentence may also hold a fact that the caller needs.
    """
    names = unlisted_in(text, scope, caller)
    return f"This client cannot call {' or '.join(names)}." if names else ""


def _text(text: str) -> Json:
    return {"type": "text", "text": text}
