import secrets
import time

from tools.vector_stores.simulator.project import Project, SimulatedStore
from tools.vector_stores.simulator.replies import Json, error
from weathermcp.family.simulation import Response

CHANGEABLE = {"name", "metadata", "expires_after"}
CREATE_FIELDS = {*CHANGEABLE, "description", "file_ids", "chunking_strategy"}


def create(project: Project, body: Json) -> Response:
    if refusal := _refusal(body, CREATE_FIELDS):
        return refusal
    store_id, now = f"vs_{secrets.token_hex(16)}", int(time.time())
    project.stores[store_id] = SimulatedStore(
        {
            "id": store_id,
            "object": "vector_store",
            "name": body.get("name"),
            "created_at": now,
            "metadata": body.get("metadata") or {},
            "expires_after": body.get("expires_after"),
            "last_active_at": now,
        }
    )
    return Response(project.stores[store_id].described)


def update(store: SimulatedStore, body: Json) -> Response:
    if refusal := _refusal(body, CHANGEABLE):
        return refusal
    store.fields |= body
    return Response(store.described)


def delete(project: Project, store: SimulatedStore) -> Response:
    store_id = store.fields["id"]
    del project.stores[store_id]
    return Response({"id": store_id, "object": "vector_store.deleted", "deleted": True})


def _refusal(body: Json, allowed: set[str]) -> Response | None:
    expiry, metadata = body.get("expires_after"), body.get("metadata") or {}
    if not body.keys() <= allowed:
        return error(400, "Unknown parameter.")
    if expiry and (
        expiry.get("anchor") != "last_active_at" or not 1 <= expiry.get("days", 0) <= 365
    ):
        return error(400, "Invalid 'expires_after'.")
    if len(metadata) > 16 or any(
        len(name) > 64 or len(text) > 512 for name, text in metadata.items()
    ):
        return error(400, "Invalid 'metadata'.")
    return None
