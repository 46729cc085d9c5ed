"""MCP without a transport. The names exported here are public, as part of `weathermcp.family`."""

from weathermcp.protocol.answers import Answer
from weathermcp.protocol.arguments import Arguments
from weathermcp.protocol.calls import Call, Caller
from weathermcp.protocol.cards import card
from weathermcp.protocol.errors import ServiceError, ToolError, Unavailable
from weathermcp.protocol.prompts import prompt
from weathermcp.protocol.resources import resource
from weathermcp.protocol.scopes import scope
from weathermcp.protocol.tools import tool

__all__ = [
    "Answer",
    "Arguments",
    "Call",
    "Caller",
    "ServiceError",
    "ToolError",
    "Unavailable",
    "card",
    "prompt",
    "resource",
    "scope",
    "tool",
]
