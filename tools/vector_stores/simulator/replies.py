"""The shapes that all of OpenAI's replies share."""

from typing import Any

from weathermcp.family.simulation import Response

Json = dict[str, Any]


def error(
    status: int, message: str, kind: str = "invalid_request_error", code: str | None = None
) -> Response:
    return Response(
        {"error": {"message": message, "type": kind, "param": None, "code": code}}, status
    )


def not_found(what: str, object_id: str) -> Response:
    return error(404, f"No {what} found with id '{object_id}'.")


def page_of(objects: list[Json], query: dict[str, str], what: str) -> Response:
    """`objects` are the oldest first."""
    limit, after, before = int(query.get("limit", 20)), query.get("after"), query.get("before")
    if not 1 <= limit <= 100:
        return error(400, "Invalid 'limit'.")
    objects = objects if query.get("order") == "asc" else objects[::-1]
    ids = [each["id"] for each in objects]
    if unknown := [cursor for cursor in (after, before) if cursor and cursor not in ids]:
        return not_found(what, unknown[0])
    objects = objects[ids.index(after) + 1 if after else 0 : ids.index(before) if before else None]
    page = objects[-limit:] if before and not after else objects[:limit]
    return Response(
        {
            "object": "list",
            "data": page,
            "first_id": page[0]["id"] if page else None,
            "last_id": page[-1]["id"] if page else None,
            "has_more": len(objects) > limit,
        }
    )
