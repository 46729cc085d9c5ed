"""Writes to the audit trail. django-auditlog finds what a `save` or a `delete` changed.

with trail.acting_as("olive", via="console"), trail.action("pause"):
    key.save()
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, Literal

import orjson
import psutil
from auditlog.models import LogEntry
from auditlog.registry import auditlog
from django.db.models import Model
from django.db.models.signals import pre_save
from django.dispatch import receiver

from weathermcp.core.redaction import redact

Via = Literal["console", "api", "cli"]

_actor: ContextVar[tuple[str, Via] | None] = ContextVar("actor", default=None)
_action = ContextVar("action", default="")


def audit_changes(model: type[Model], fields: Sequence[str], *, hidden: Sequence[str] = ()) -> None:
    """Of a `hidden` field, the trail says only that it changed."""
    auditlog.register(
        model,
        include_fields=[*fields, *hidden],
        mask_fields=list(hidden),
        mask_callable=f"{__name__}.hide",
    )


def hide(value: str) -> str:
    return "[hidden]"


@contextmanager
def acting_as(name: str, *, via: Via) -> Iterator[None]:
    """Outside of this, a change is the command line's, by the account that runs it."""
    token = _actor.set((name, via))
    try:
        yield
    finally:
        _actor.reset(token)


@contextmanager
def action(verb: str) -> Iterator[None]:
    """Gives the changes in here a better name than create, update or delete."""
    token = _action.set(verb)
    try:
        yield
    finally:
        _action.reset(token)


def note(
    target: Model,
    verb: str,
    changes: Mapping[str, tuple[Any, Any]] | None = None,
    *,
    name: str = "",
) -> None:
    """For an action that changes no watched field of its target. `name` replaces the target's."""
    with action(verb):
        LogEntry.objects.log_create(
            target,
            action=LogEntry.Action.UPDATE,
            changes=changes or {},
            object_repr=name or str(target),
        )


@receiver(pre_save, sender=LogEntry)
def _sign(instance: LogEntry, raw: bool, **kwargs: Any) -> None:
    """The actor is kept as text, and not in the entry's foreign key, so it outlives its user."""
    if raw:
        return
    name, via = _actor.get() or (psutil.Process().username(), "cli")
    verb = _action.get() or str(instance.get_action_display())
    instance.additional_data = {"actor": name, "via": via, "action": verb}
    changes = {
        field: [_in_utc(value) if field.endswith(("_at", "_until")) else value for value in pair]
        for field, pair in sorted(instance.changes.items())
        if any(value not in (None, "") for value in pair)
    }
    # Someone may have pasted a secret into a name or a note.
    instance.changes = orjson.loads(redact(orjson.dumps(changes).decode()))
    instance.object_repr = redact(instance.object_repr)


def _in_utc(time: str | None) -> str | None:
    """django-auditlog leaves the zone out."""
    return time and datetime.fromisoformat(time).replace(tzinfo=UTC).isoformat(timespec="seconds")
