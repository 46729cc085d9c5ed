"""Declares the events of MCP's Events extension. `weathermcp.notifications` delivers them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel

from weathermcp.protocol.messages import Json
from weathermcp.protocol.registry import Registry
from weathermcp.protocol.schemas import portable_schema
from weathermcp.protocol.scopes import Scope

EVENTS_EXTENSION = "io.modelcontextprotocol/events"


@dataclass(frozen=True)
class Event:
    name: str
    description: str
    payload: type[BaseModel]
    scope: Scope
    tools: Sequence[str]

    @cached_property
    def listing(self) -> Json:
        return {
            "name": self.name,
            "description": self.description,
            "delivery": ["poll", "webhook"],
            "inputSchema": {"type": "object", "properties": {}, "additionalProperties": False},
            "payloadSchema": portable_schema(self.payload, "serialization"),
        }


EVENTS: Registry[Event] = Registry()


def event(
    name: str,
    description: str,
    *,
    payload: type[BaseModel],
    scope: Scope,
    tools: Sequence[str] = (),
) -> Event:
    """Declare a kind of notice. `payload` has `id`, `time`, `text` and the fields that it adds.

    A caller gets the event only if it has the scope, and its tool list has all of `tools`.
    """
    return EVENTS.add(name, Event(name, description, payload, scope, tools))
