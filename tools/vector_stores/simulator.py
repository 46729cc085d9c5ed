"""A stand-in for OpenAI's vector store API. Its stores last as long as the process."""

import secrets
import time
from typing import Any

import orjson

from weathermcp.simulation.host import Incoming, Response

Json = dict[str, Any]

CREATE_FIELDS = {
    "name",
    "description",
    "file_ids",
    "metadata",
    "expires_after",
    "chunking_strategy",
}


def respond(call: Incoming) -> Response:
    if not call.headers.get("Authorization", "").startswith("Bearer "):
        return error(401, "You didn't provide an API key.")
    stores: dict[str, Json] = call.state.setdefault("vector-stores", {})
    match call.method, call.path.split("/")[1:]:
        case "POST", ["vector_stores"]:
            return _create(stores, orjson.loads(call.body or b"{}"))
        case "GET", ["vector_stores"]:
            return _list(stores, call.query)
        case _, ["vector_stores", store_id] if store_id not in stores:
            return _not_found(store_id)
        case "GET", ["vector_stores", store_id]:
            return Response(stores[store_id])
        case "DELETE", ["vector_stores", store_id]:
            del stores[store_id]
            return Response({"id": store_id, "object": "vector_store.deleted", "deleted": True})
    return error(404, f"Invalid URL ({call.method} {call.path})")


def error(
    status: int, message: str, kind: str = "invalid_request_error", code: str | None = None
) -> Response:
    return Response(
        {"error": {"message": message, "type": kind, "param": None, "code": code}}, status
    )


def _create(stores: dict[str, Json], body: Json) -> Response:
    expiry, metadata, now = body.get("expires_after"), body.get("metadata") or {}, int(time.time())
    if not body.keys() <= CREATE_FIELDS:
        return error(400, "Unknown parameter.")
    if expiry and (
        expiry.get("anchor") != "last_active_at" or not 1 <= expiry.get("days", 0) <= 365
    ):
        return error(400, "Invalid 'expires_after'.")
    if len(metadata) > 16 or any(
        len(name) > 64 or len(text) > 512 for name, text in metadata.items()
    ):
        return error(400, "Invalid 'metadata'.")
    store: Json = {
        "id": f"vs_{secrets.token_hex(16)}",
        "object": "vector_store",
        "name": body.get("name"),
        "status": "completed",
        "usage_bytes": 0,
        "created_at": now,
        "file_counts": dict.fromkeys(
            ("in_progress", "completed", "failed", "cancelled", "total"), 0
        ),
        "metadata": metadata,
        "expires_after": expiry,
        "expires_at": now + 86_400 * expiry["days"] if expiry else None,
        "last_active_at": now,
    }
    stores[store["id"]] = store
    return Response(store)


def _list(stores: dict[str, Json], query: dict[str, str]) -> Response:
    limit, after, before = int(query.get("limit", 20)), query.get("after"), query.get("before")
    if not 1 <= limit <= 100:
        return error(400, "Invalid 'limit'.")
    if unknown := [cursor for cursor in (after, before) if cursor and cursor not in stores]:
        return _not_found(unknown[0])
    ids = list(stores) if query.get("order") == "asc" else list(reversed(stores))
    ids = ids[ids.index(after) + 1 if after else 0 : ids.index(before) if before else None]
    page = ids[-limit:] if before and not after else ids[:limit]
    return Response(
        {
            "object": "list",
            "data": [stores[store_id] for store_id in page],
            "first_id": page[0] if page else None,
            "last_id": page[-1] if page else None,
            "has_more": len(ids) > limit,
        }
    )


def _not_found(store_id: str) -> Response:
    return error(404, f"No vector store found with id '{store_id}'.")
