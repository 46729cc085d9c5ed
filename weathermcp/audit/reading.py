"""Reads the audit trail, for the console and the API."""

from datetime import datetime
from typing import Any, NamedTuple

from auditlog.models import LogEntry
from django.db.models import Model, Q, QuerySet

_KINDS = {"apikey": "key"}


class Change(NamedTuple):
    time: datetime
    actor: str
    via: str
    action: str
    kind: str  # Of the target, such as key, user, group or place.
    target: str
    changes: dict[str, list[Any]]  # Each field's old and new value.


def entries() -> QuerySet[LogEntry]:
    found: QuerySet[LogEntry] = LogEntry.objects.select_related("content_type")
    return found


def between(
    found: QuerySet[LogEntry], since: datetime | None, until: datetime | None
) -> QuerySet[LogEntry]:
    if since:
        found = found.filter(timestamp__gte=since)
    return found.filter(timestamp__lt=until) if until else found


def matching(found: QuerySet[LogEntry], text: str) -> QuerySet[LogEntry]:
    """Each word must be in the actor, the action or the target."""
    fields = ("additional_data__actor", "additional_data__action", "object_repr")
    for word in text.replace("\0", " ").split():
        found = found.filter(
            Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)
        )
    return found


def entries_about(target: Model) -> QuerySet[LogEntry]:
    found: QuerySet[LogEntry] = LogEntry.objects.get_for_object(target)
    return found.select_related("content_type")


def change_of(entry: LogEntry) -> Change:
    return Change(
        time=entry.timestamp,
        kind=_KINDS.get(entry.content_type.model, entry.content_type.model),
        target=entry.object_repr,
        changes=entry.changes or {},
        **entry.additional_data,
    )
