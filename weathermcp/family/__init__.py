"""The public API for tool families. docs/families.md shows it at work.

This module has what declares tools and settings. The rest is in `upstream`, `datasets`, `jobs`,
`notices`, `console`, `simulation` and `testing`, so that a process loads only what it uses.
"""

from weathermcp.core.data_folder import server_starting
from weathermcp.core.dates import day_of
from weathermcp.core.environment import (
    Setting,
    number_setting,
    secret_setting,
    switch_setting,
    text_setting,
    url_setting,
)
from weathermcp.protocol.calls import Call, Caller
from weathermcp.protocol.errors import ServiceError, ToolError, Unavailable
from weathermcp.protocol.resources import card, prompt, resource
from weathermcp.protocol.schemas import Answer, Arguments, is_placeholder
from weathermcp.protocol.scopes import scope
from weathermcp.protocol.tools import tool

__all__ = [
    "Answer",
    "Arguments",
    "Call",
    "Caller",
    "ServiceError",
    "Setting",
    "ToolError",
    "Unavailable",
    "card",
    "day_of",
    "is_placeholder",
    "number_setting",
    "prompt",
    "resource",
    "scope",
    "secret_setting",
    "server_starting",
    "switch_setting",
    "text_setting",
    "tool",
    "url_setting",
]
