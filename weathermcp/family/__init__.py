"""The public API for tool families. docs/families.md shows it at work.

This module has what declares tools and settings. The rest is in `upstream`, `datasets`, `jobs`,
`console`, `simulation` and `testing`, so that a process loads only what its families use.
"""

from weathermcp.core.declared_settings import (
    Setting,
    number_setting,
    secret_setting,
    text_setting,
    url_setting,
)
from weathermcp.core.moments import day_of
from weathermcp.protocol import (
    Answer,
    Arguments,
    Call,
    Caller,
    ServiceError,
    ToolError,
    Unavailable,
    card,
    prompt,
    resource,
    scope,
    tool,
)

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
    "number_setting",
    "prompt",
    "resource",
    "scope",
    "secret_setting",
    "text_setting",
    "tool",
    "url_setting",
]
