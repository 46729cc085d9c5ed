"""Writes and reads the audit trail.

django-auditlog records what each `save` or `delete` changed. This module adds who did it, by which
route, and a name for the action:

    with trail.acting_as("olive", via="console"), trail.action("pause"):
        key.save()
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

import orjson
from auditlog.models import LogEntry
from auditlog.registry import auditlog
from django.db.models import Exists, Model, OuterRef, Q, QuerySet
from django.db.models.signals import pre_save
from django.dispatch import receiver

from weathermcp.core.redaction import redact

Via = Literal["console", "api", "cli", "mcp"]

_BATCH = 1000  # Entries in one update, so that no other writer waits for long.
_KINDS = {"apikey": "key"}
_OLD_AND_NEW_NAMES = [f"changes__{field}__{at}" for field in ("name", "username") for at in (0, 1)]
_UPDATE = LogEntry.Action.UPDATE
_actor: ContextVar[tuple[str, Via] | None] = ContextVar("actor", default=None)
_action = ContextVar("action", default="")


# Writing


def audit_changes(model: type[Model], fields: Sequence[str], *, hidden: Sequence[str] = ()) -> None:
    """Record changes to these fields. For a `hidden` one, record only that it changed."""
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
    """Attribute the changes in this block to `name`.

    Any other change is attributed to the command line, and to the account that runs the process.
    """
    token = _actor.set((name, via))
    try:
        yield
    finally:
        _actor.reset(token)


def has_actor() -> bool:
    return _actor.get() is not None


@contextmanager
def action(verb: str) -> Iterator[None]:
    """Record the changes in this block under `verb`, in place of create, update or delete."""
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
    is_private: bool = False,
) -> None:
    """Record an action that changes no audited field. `name` replaces the target's own name.

    The values of a private entry are a caller's own details, which `hide_private` removes.
    """
    with action(verb):
        LogEntry.objects.log_create(
            target,
            action=_UPDATE,
            changes=changes or {},
            object_repr=name or str(target),
            additional_data={"private": True} if is_private else {},
        )


def without_values(changes: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Return changes that say only which fields changed."""
    return dict.fromkeys(changes, (hide(""), hide("")))


def hide_private(target: Model) -> None:
    """Remove the values from the private entries about the target. Who did what, and when, stay."""
    by_fields: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for pk, changes in private_entries_about(target).values_list("pk", "changes"):
        by_fields[tuple(changes)].append(pk)
    for fields, pks in by_fields.items():
        for first in range(0, len(pks), _BATCH):
            batch = LogEntry.objects.filter(pk__in=pks[first : first + _BATCH])
            batch.update(changes=without_values(fields))


@receiver(pre_save, sender=LogEntry)
def _add_actor_and_action(instance: LogEntry, raw: bool, **kwargs: Any) -> None:
    """Complete a new entry. The actor is stored as text, so that it outlives the user's row."""
    if raw:
        return
    name, via = _actor.get() or (_system_user(), "cli")
    verb = _action.get() or str(instance.get_action_display())
    marks = instance.additional_data or {}
    instance.additional_data = marks | {"actor": name, "via": via, "action": verb}
    changes = {
        field: [_in_utc(value) if field.endswith(("_at", "_until")) else value for value in pair]
        for field, pair in sorted(instance.changes.items())
        if any(value not in (None, "", []) for value in pair)
    }
    # Someone may have pasted a secret into a name or a note.
    instance.changes = orjson.loads(redact(orjson.dumps(changes).decode()))
    instance.object_repr = redact(instance.object_repr)


def _in_utc(value: Any) -> Any:
    """Write a time in UTC with its offset, which django-auditlog leaves out.

    A family's field may have a time's name and hold something else, which stays as it is.
    """
    if isinstance(value, str) and ":" in value:
        with suppress(ValueError):
            time = datetime.fromisoformat(value)
            in_utc = time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
            return in_utc.isoformat(timespec="seconds")
    return value


# Reading


class Change(NamedTuple):
    time: datetime
    actor: str
    via: str
    action: str
    kind: str  # What the target is, such as key, user, group or place.
    target: str
    changes: dict[str, list[Any]]  # Each field's old and new value.


def entries() -> QuerySet[LogEntry]:
    found: QuerySet[LogEntry] = LogEntry.objects.select_related("content_type")
    return found


def entries_about(target: Model) -> QuerySet[LogEntry]:
    found: QuerySet[LogEntry] = LogEntry.objects.get_for_object(target)
    return found.select_related("content_type")


def private_entries_about(target: Model) -> QuerySet[LogEntry]:
    return entries_about(target).filter(additional_data__private=True)


def between(
    found: QuerySet[LogEntry], since: datetime | None, until: datetime | None
) -> QuerySet[LogEntry]:
    if since:
        found = found.filter(timestamp__gte=since)
    return found.filter(timestamp__lt=until) if until else found


def matching(found: QuerySet[LogEntry], text: str) -> QuerySet[LogEntry]:
    """Filter to the entries that have each word of `text`.

    A word may be in the actor, the action or any name that the target has had, or be the target's
    kind or a changed field. Other values are not searched, since some are private.
    """
    about_the_same = LogEntry.objects.filter(
        content_type=OuterRef("content_type"), object_pk=OuterRef("object_pk")
    ).exclude(additional_data__has_key="private")
    models = {kind: model for model, kind in _KINDS.items()}
    for word in text.replace("\0", " ").split():
        lower = word.lower()
        has_it = _contains(word, "additional_data__actor", "additional_data__action", "object_repr")
        has_it |= Q(content_type__model=models.get(lower, lower))
        if word.isidentifier():
            has_it |= Q(changes__has_key=lower)
        renamings = about_the_same.filter(_contains(word, *_OLD_AND_NEW_NAMES), action=_UPDATE)
        found = found.filter(has_it | Exists(renamings))
    return found


def _contains(word: str, *fields: str) -> Q:
    return Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR)


def change_of(entry: LogEntry) -> Change:
    return Change(
        time=entry.timestamp,
        kind=_KINDS.get(entry.content_type.model, entry.content_type.model),
        target=entry.object_repr,
        changes=entry.changes or {},
        **{name: entry.additional_data[name] for name in ("actor", "via", "action")},
    )


def _system_user() -> str:
    import psutil  # Slow to import, and only a command that changes something needs it.

    return psutil.Process().username()
