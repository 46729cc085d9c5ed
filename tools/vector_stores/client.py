"""The client for OpenAI, and the objects that it returns, which are also the tools' answers.

OpenAI's error messages can quote the credential, so none of them is passed on.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ConfigDict

from weathermcp.family import Answer, Call, ServiceError, ToolError, secret_setting, url_setting
from weathermcp.family.simulation import is_demo
from weathermcp.family.upstream import (
    Busy,
    Outage,
    Reply,
    Request,
    Service,
    Unreachable,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
    seconds_left,
)

URL = url_setting("OPENAI_API_BASE_URL", "https://api.openai.com/v1")
API_KEY = secret_setting("OPENAI_API_KEY")

# A 429 with one of these types or codes means that the money has run out, so a retry is useless.
OUT_OF_CREDIT = {
    "insufficient_quota",
    "billing_not_active",
    "credit_balance_exhausted",
    "api_key_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
}
REJECTIONS = {
    "unsupported_file": "OpenAI does not index this type of file.",
    "invalid_file": "OpenAI could not read this file.",
}


class OpenAIObject(Answer):
    """An object that is passed on whole, nulls included. Only non-null fields are declared."""

    model_config = ConfigDict(extra="allow")

    object: str
    # The seconds after which OpenAI says to ask again, if it does.
    _poll_after: float | None = None

    def as_json(self) -> str:
        return self.model_dump_json()

    def undeclared(self, name: str) -> Any:
        """The value of a field that the model does not declare, or None."""
        return (self.model_extra or {}).get(name)


class Store(OpenAIObject):
    id: str


class Page(OpenAIObject):
    data: list[Store]
    has_more: bool


class Deletion(Store):
    deleted: bool


class UploadedFile(OpenAIObject):
    id: str
    filename: str


class StoreFile(OpenAIObject):
    id: str
    status: str


class FilePage(OpenAIObject):
    data: list[StoreFile]
    has_more: bool


class Passage(Answer):
    model_config = ConfigDict(extra="allow")

    file_id: str
    filename: str
    score: float
    content: list[dict[str, Any]]


class SearchResults(OpenAIObject):
    data: list[Passage]

    def add_to_record(self, call: Call) -> None:
        """Record only the files' names, so that a document's text stays out of the history."""
        names = ", ".join(dict.fromkeys(passage.filename for passage in self.data))
        call.answer = f"Passages found: {len(self.data)}" + (f", in {names}." if names else ".")


A = TypeVar("A", bound=OpenAIObject)


class Refused(Outage):
    """OpenAI turned the request down, so it has certainly not acted on it."""


class NotFound(ToolError):
    """OpenAI has no such store or file."""


def missing_setting() -> str | None:
    return None if API_KEY.value or is_demo() else API_KEY.name


SERVICE = declare(
    Service(
        name="openai",
        title="OpenAI",
        serves=("vector stores",),
        url_setting=URL.name,
        simulator="tools.vector_stores.simulator.respond",
        probe=lambda: _call(Request("/vector_stores", {"limit": 1}), OpenAIObject),
        is_configured=lambda: missing_setting() is None,
        has_breaker=False,  # There is no other source to fall back on, so every call is tried.
    )
)


def send(
    request: Request,
    model: type[A],
    *,
    if_missing: str = "",
    if_in_doubt: str = "",
    spare_seconds: float = 0,
) -> A:
    """Make a request, or raise a ToolError or ServiceError that is worded for the caller.

    `if_missing` is the message for a 404. `if_in_doubt` is added when a failed request may have
    taken effect. The request gives up early enough to leave `spare_seconds` of the call's deadline.
    """
    try:
        return _call(request, model, if_missing, spare_seconds)
    except UpstreamError as error:
        is_in_doubt = if_in_doubt and not isinstance(error, Busy | Refused | Unreachable)
        advice = f" {if_in_doubt}" if is_in_doubt else ""
        raise ServiceError(f"OpenAI API error: {error}.{advice}") from None


def _call(request: Request, model: type[A], if_missing: str = "", spare_seconds: float = 0) -> A:
    def read(reply: Reply) -> A:
        if reply.status == 404 and if_missing:
            raise NotFound(if_missing)
        if reply.status in (400, 413, 422):
            unknown = "OpenAI rejected the arguments. Check them against the tool's schema."
            raise ToolError(REJECTIONS.get(str(_error_in(reply).get("code")), unknown))
        _ensure_success(reply)
        answer = model.model_validate(reply.json() | ({"simulated": True} if is_demo() else {}))
        answer._poll_after = _seconds(reply, "openai-poll-after-ms")
        return answer

    headers = {
        "Authorization": f"Bearer {'simulated' if is_demo() else API_KEY.value}",
        "OpenAI-Beta": "assistants=v2",
    }
    if not request.files:
        headers["Content-Type"] = "application/json"
    seconds = seconds_left() - spare_seconds
    return call_service(SERVICE, replace(request, headers=headers), read, seconds=seconds)


def _ensure_success(reply: Reply) -> None:
    if reply.status in (401, 403):
        raise Refused(
            "it refused the server's credential; the operator should check OPENAI_API_KEY"
        )
    if reply.status == 429 and _is_out_of_credit(reply):
        raise Refused("the account is out of credit or over its spending quota")
    try:
        ensure_success(reply)
    except UpstreamError as error:
        verdict = reply.headers.get("x-should-retry", "")
        error.retry = {"true": True, "false": False}.get(verdict, error.retry)
        if (wait := _seconds(reply, "retry-after-ms")) is not None:
            error.wait = wait
        raise


def _seconds(reply: Reply, header: str) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(reply.headers[header]) / 1000)
    return None


def _is_out_of_credit(reply: Reply) -> bool:
    error = _error_in(reply)
    return bool(OUT_OF_CREDIT & {str(error.get("type")), str(error.get("code"))})


def _error_in(reply: Reply) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError):
        return dict(reply.json()["error"])
    return {}
