"""OpenAI's vector store API. Its error text can quote the credential, so none is passed on."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import orjson
from django.conf import settings

from weathermcp.protocol import Answer, ServiceError, ToolError
from weathermcp.storage.models import is_demo
from weathermcp.upstream import client, shares
from weathermcp.upstream.errors import Busy, Outage, Unreachable, UpstreamError
from weathermcp.upstream.services import Service, declare
from weathermcp.upstream.transport import Reply, Request

Json = dict[str, Any]
A = TypeVar("A", bound=Answer)

# A 429 with one of these types or codes means no money, which waiting does not mend.
OUT_OF_CREDIT = {
    "insufficient_quota",
    "billing_not_active",
    "credit_balance_exhausted",
    "api_key_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
}
CHECK_THE_LIST = "The store may have been created: check vector-store-list before trying again."


class Refused(Outage):
    """OpenAI turned the request down, so it has certainly not acted on it."""


def missing_setting() -> str | None:
    return None if settings.OPENAI_API_KEY or is_demo() else "OPENAI_API_KEY"


SERVICE = declare(
    Service(
        name="openai",
        title="OpenAI",
        serves=("vector stores",),
        url_setting="OPENAI_API_BASE_URL",
        simulator="tools.vector_stores.simulator.respond",
        probe=lambda: _call(_request("GET", "", params={"limit": 1}), Answer),
        is_configured=lambda: missing_setting() is None,
        has_breaker=False,  # There is nothing to fall back on, so each caller gets a real try.
    )
)


def create(body: Json, form: type[A]) -> A:
    return _ask(_request("POST", "", body=body), form)


def list_page(params: Mapping[str, str | int], form: type[A]) -> A:
    return _ask(_request("GET", "", params=params), form)


def get(store_id: str, form: type[A]) -> A:
    return _ask(_request("GET", f"/{store_id}"), form)


def delete(store_id: str, form: type[A]) -> A:
    return _ask(_request("DELETE", f"/{store_id}"), form)


def _request(
    method: str,
    path: str,
    *,
    params: Mapping[str, str | int] | None = None,
    body: Json | None = None,
) -> Request:
    headers = {
        "Authorization": f"Bearer {'simulated' if is_demo() else settings.OPENAI_API_KEY}",
        "Content-Type": "application/json",
        "OpenAI-Beta": "assistants=v2",
    }
    content = None if body is None else orjson.dumps(body)
    return Request(f"/vector_stores{path}", params or {}, headers, method, content)


def _ask(request: Request, form: type[A]) -> A:
    try:
        with shares.waiting_place():
            return _call(request, form)
    except UpstreamError as error:
        in_doubt = request.method == "POST" and not isinstance(error, Busy | Refused | Unreachable)
        advice = f" {CHECK_THE_LIST}" if in_doubt else ""
        raise ServiceError(f"OpenAI API error: {error}.{advice}") from None


def _call(request: Request, form: type[A]) -> A:
    names_a_store = request.path != "/vector_stores" or bool(
        {"after", "before"} & request.params.keys()
    )

    def read(reply: Reply) -> A:
        if reply.status == 404 and names_a_store:
            raise ToolError(
                "Vector store not found. It may already have been deleted; "
                "vector-store-list shows the ids."
            )
        if reply.status in (400, 422):
            raise ToolError("OpenAI rejected the arguments. Check them against the tool's schema.")
        _ensure_success(reply)
        return form.model_validate(reply.json() | ({"simulated": True} if is_demo() else {}))

    return client.call(SERVICE, request, read)


def _ensure_success(reply: Reply) -> None:
    if reply.status in (401, 403):
        raise Refused(
            "it refused the server's credential; the operator should check OPENAI_API_KEY"
        )
    if reply.status == 429 and _is_out_of_credit(reply):
        raise Refused("the account is out of credit or over its spending quota")
    try:
        client.ensure_success(reply)
    except UpstreamError as error:
        verdict = reply.headers.get("x-should-retry", "")
        error.retry = {"true": True, "false": False}.get(verdict, error.retry)
        with suppress(KeyError, ValueError):
            error.wait = max(0.0, float(reply.headers["retry-after-ms"]) / 1000)
        raise


def _is_out_of_credit(reply: Reply) -> bool:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        error = reply.json()["error"]
        return bool(OUT_OF_CREDIT & {error.get("type"), error.get("code")})
    return False
