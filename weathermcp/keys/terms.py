"""A key's terms as people type them, and as programs read them."""

from datetime import UTC, datetime, time
from typing import Any

from weathermcp.core import moments
from weathermcp.keys.models import TERMS, ApiKey

END_OF_DAY = time(23, 59, 59)


def read_expiry(text: str) -> datetime | None:
    """A key works through the whole of a date, in UTC. Raises ValueError."""
    if text.strip().lower() == "never":
        return None
    start = moments.start_of(text)
    return datetime.combine(start, END_OF_DAY, UTC) if moments.is_a_date(text) else start


def describe(key: ApiKey) -> dict[str, Any]:
    """As the API and `keys list --json` give it."""
    return {
        "id": key.pk,
        **{name: getattr(key, name) for name in TERMS},
        "scopes": key.granted_scopes,
        "state": key.state.value,
        "created_at": key.created_at,
        "last_used_at": key.last_used_at,
    }
