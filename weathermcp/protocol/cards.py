"""Cards: pages that a host shows beside a tool's result, by the MCP Apps extension."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from weathermcp.protocol.calls import Call
from weathermcp.protocol.jsonrpc import Json
from weathermcp.protocol.resources import RESOURCES, Resource
from weathermcp.protocol.scopes import Scope, one_line, register

EXTENSION = "io.modelcontextprotocol/ui"
MIME_TYPE = "text/html;profile=mcp-app"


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
        """Hosts keep a page by its URI, so a changed page needs a new one."""
        version = hashlib.sha256(self.page.encode()).hexdigest()[:12]
        return self.uri_template.replace("{version}", version)

    @property
    def tool_meta(self) -> Json:
        # Older hosts know only the flat key.
        return {"ui": {"resourceUri": self.uri}, "ui/resourceUri": self.uri}

    def read(self, version: str, call: Call) -> str:
        """Any version gets today's page, because hosts go on asking for the URI that they know."""
        call.answer = f"[{MIME_TYPE}]"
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
            mime_type=MIME_TYPE,
            function=declared.read,
            scope=scope,
            complete={},
            is_listed=False,  # Hosts find it through its tools, and it is nothing to attach.
            meta={"ui": {"prefersBorder": True}},
        )
        register(RESOURCES, page.uri, page)
        return declared

    return declare
