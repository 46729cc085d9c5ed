"""The errors that a request can end in, and their JSON-RPC codes.

The caller is sent an error's message, so it must hold neither their input nor our internals.
"""

from typing import Any

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
LEGACY_RESOURCE_NOT_FOUND = -32002
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022
# Those of the Events extension.
EVENT_NOT_FOUND = -32023
EVENT_FORBIDDEN = -32024
EVENT_QUOTA = -32025
EVENT_UNSUPPORTED = -32026
CALLBACK_FAILED = -32027
# Our own codes lie outside the range that JSON-RPC reserves.
UNAUTHORIZED = -31401
FORBIDDEN = -31403
RATE_LIMITED = -31429


class ToolError(Exception):
    """A mistake that the caller can correct. The message says how, in an `isError` result."""


class Unavailable(ToolError):
    """A ToolError that is not the caller's fault, and so counts against availability.

    With `when`, such as "in 40 s", the message ends by saying when to try again.
    `is_over_budget` tells the status page that our own budget or queue was the cause.
    """

    def __init__(self, *args: object, when: str = "", is_over_budget: bool = False) -> None:
        super().__init__(*args)
        self.is_over_budget = is_over_budget
        self.problem, self.when = super().__str__(), when

    def __str__(self) -> str:
        return f"{self.problem} Try again {self.when}." if self.when else self.problem


class ServiceError(Exception):
    """A fault that only an operator can correct. It is sent as JSON-RPC error -32603."""


class RpcError(Exception):
    """A JSON-RPC error, with the status that it takes over HTTP."""

    def __init__(
        self,
        code: int,
        message: str,
        *,
        status: int = 200,
        data: dict[str, Any] | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.status = status
        self.data = data
        self.retry_after = retry_after

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "message": str(self)} | (
            {"data": self.data} if self.data else {}
        )
