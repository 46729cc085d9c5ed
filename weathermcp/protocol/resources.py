"""Resources: documents that a client reads by URI."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar
from urllib.parse import unquote

from weathermcp.protocol.calls import Call, call_parameters
from weathermcp.protocol.jsonrpc import Json
from weathermcp.protocol.scopes import Scope, one_line, register

Completers = Mapping[str, Callable[[str], list[str]]]
F = TypeVar("F", bound=Callable[..., str | bytes])


@dataclass(frozen=True)
class Resource:
    uri: str
    description: str
    mime_type: str
    function: Callable[..., str | bytes]
    scope: Scope
    complete: Completers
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


RESOURCES: dict[str, Resource] = {}


def resource(
    uri: str, *, scope: Scope, mime_type: str = "text/plain", complete: Completers | None = None
) -> Callable[[F], F]:
    """Declare a function that returns text or bytes. It gets each `{part}` of the URI by name."""

    def declare(function: F) -> F:
        description = one_line(function.__doc__)
        declared = Resource(uri, description, mime_type, function, scope, complete or {})
        register(RESOURCES, uri, declared)
        return function

    return declare
