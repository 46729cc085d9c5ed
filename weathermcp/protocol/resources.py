"""Declares what a server offers beside tools: resources, cards and prompts.

A resource is a document that a client reads by URI. A card is an HTML resource that a host shows
beside a tool's result, by the MCP Apps extension. A prompt is a ready request that a user picks in
their client.
"""

import base64
import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, get_type_hints
from urllib.parse import unquote

from weathermcp.protocol.calls import Call, call_parameters
from weathermcp.protocol.messages import Json
from weathermcp.protocol.registry import Registry, one_line
from weathermcp.protocol.schemas import Arguments, input_schema, validate
from weathermcp.protocol.scopes import Scope

CARD_EXTENSION = "io.modelcontextprotocol/ui"
CARD_MIME_TYPE = "text/html;profile=mcp-app"
Completers = Mapping[str, Callable[[str], list[str]]]
PromptFunction = Callable[[Any], str | list[Json]]
F = TypeVar("F", bound=Callable[..., str | bytes])
P = TypeVar("P", bound=PromptFunction)


@dataclass(frozen=True)
class Resource:
    uri: str
    description: str
    mime_type: str
    function: Callable[..., str | bytes]
    scope: Scope
    complete: Completers
    tools: Sequence[str] = ()
    is_listed: bool = True
    meta: Json | None = None

    @property
    def is_template(self) -> bool:
        return "{" in self.uri

    @property
    def listing(self) -> Json:
        return {
            "uriTemplate" if self.is_template else "uri": self.uri,
            "name": self.function.__name__,
            "description": self.description,
            "mimeType": self.mime_type,
        }

    @cached_property
    def call_parameters(self) -> tuple[str, ...]:
        return call_parameters(self.function)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(self.uri)))

    def read(self, match: re.Match[str], call: Call) -> Json:
        parts = {name: unquote(text) for name, text in match.groupdict().items()}
        content = self.function(**parts, **dict.fromkeys(self.call_parameters, call))
        described: Json = {"uri": match.string, "mimeType": self.mime_type}
        if self.meta:
            described["_meta"] = self.meta
        if isinstance(content, bytes):
            call.answer = f"[{self.mime_type}]"
            return described | {"blob": base64.b64encode(content).decode()}
        call.answer = call.answer or content
        return described | {"text": content}


RESOURCES: Registry[Resource] = Registry()


def resource(
    uri: str,
    *,
    scope: Scope,
    mime_type: str = "text/plain",
    complete: Completers | None = None,
    tools: Sequence[str] = (),
) -> Callable[[F], F]:
    """Declare a function that returns text or bytes. It gets each `{part}` of the URI by name.

    `tools` names those whose answers it gives. A key whose tool list lacks one cannot read it.
    """

    def declare(function: F) -> F:
        description = one_line(function.__doc__)
        declared = Resource(uri, description, mime_type, function, scope, complete or {}, tools)
        RESOURCES.add(uri, declared)
        return function

    return declare


@dataclass(frozen=True)
class Card:
    function: Callable[[], str]
    scope: Scope

    @cached_property
    def page(self) -> str:
        return self.function()

    @property
    def uri_template(self) -> str:
        return f"ui://{self.scope.name}/{self.function.__name__}/{{version}}.html"

    @cached_property
    def uri(self) -> str:
        """The URI has a digest of the page in it, because hosts cache a page by its URI."""
        version = hashlib.sha256(self.page.encode()).hexdigest()[:12]
        return self.uri_template.replace("{version}", version)

    @property
    def tool_meta(self) -> Json:
        # Older hosts know only the flat key.
        return {"ui": {"resourceUri": self.uri}, "ui/resourceUri": self.uri}

    def read(self, version: str, call: Call) -> str:
        """Serve the current page for any version, because hosts keep asking for an old URI."""
        call.answer = f"[{CARD_MIME_TYPE}]"
        return self.page


def card(*, scope: Scope) -> Callable[[Callable[[], str]], Card]:
    """Declare a function that returns a whole HTML page, to give to tools as their `card`.

    The function is called once. The page gets no network, so it must hold all that it needs.
    """

    def declare(function: Callable[[], str]) -> Card:
        declared = Card(function, scope)
        page = Resource(
            uri=declared.uri_template,
            description=one_line(function.__doc__),
            mime_type=CARD_MIME_TYPE,
            function=declared.read,
            scope=scope,
            complete={},
            is_listed=False,  # Hosts find a card through its tools, and users cannot attach it.
            meta={"ui": {"prefersBorder": True}},
        )
        RESOURCES.add(page.uri, page)
        return declared

    return declare


@dataclass(frozen=True)
class Prompt:
    description: str
    function: PromptFunction
    arguments: type[Arguments]
    scope: Scope
    complete: Completers
    tools: Sequence[str] = ()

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


PROMPTS: Registry[Prompt] = Registry()


def prompt(
    *, scope: Scope, complete: Completers | None = None, tools: Sequence[str] = ()
) -> Callable[[P], P]:
    """Declare a function from `Arguments` to the user's words, or to a list of content blocks.

    `tools` names those that it has a model call. A key whose tool list lacks one cannot get it.
    """

    def declare(function: P) -> P:
        (arguments,) = (hint for name, hint in get_type_hints(function).items() if name != "return")
        declared = Prompt(
            one_line(function.__doc__), function, arguments, scope, complete or {}, tools
        )
        PROMPTS.add(function.__name__, declared)
        return function

    return declare
