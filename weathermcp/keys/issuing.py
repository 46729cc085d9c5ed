"""Creates, changes, rotates and revokes keys, for the console, the API and the command line.

A key's secret is returned once and never stored. A key's terms are the fields that an admin can
set, and invalid ones raise Django's ValidationError. `held` is the admin scopes of whoever asks, or
None for the command line, which may do anything.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from typing import Any

import structlog
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import get_random_string

from weathermcp.audit import trail
from weathermcp.core import dates
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import allowances
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import (
    ENVIRONMENT_NAME,
    MAX_NAME,
    SHARED_TERMS,
    ApiKey,
    Unchangeable,
    digest_of,
)
from weathermcp.keys.scopes import admin_scopes_in
from weathermcp.protocol.scopes import SCOPES
from weathermcp.protocol.tools import own_name, read_tool_list, scopes_for, usable_tools

SECRET_LENGTH = 40
DEFAULT_OVERLAP_HOURS = 24
MAX_OVERLAP_HOURS = 30 * 24
END_OF_DAY = time(23, 59, 59)

Held = Collection[str] | None

log = structlog.get_logger()


def new_key(terms: Mapping[str, Any]) -> ApiKey:
    """Return an unsaved key. Given tools and no scopes, it has just the scopes that they need."""
    key = ApiKey(**terms)
    if key.tools and "scopes" not in terms:
        key.scopes = scopes_for(tool_list(key.tools, SCOPES))
    return key


def issue(key: ApiKey, *, held: Held = None, secret: str = "") -> str:
    """Validate and save a new key, and return its secret."""
    _require_admin_scopes(held, key.scopes)
    key.tools = tool_list(key.tools, key.scopes)
    secret = _give_secret(key, secret)
    add(key)
    return secret


def add(key: ApiKey) -> None:
    """Validate and save a new key without giving it a secret, as an OAuth connection needs."""
    with transaction.atomic():
        _check_and_save(key, known_scopes=SCOPES)


def update(key: ApiKey, terms: Mapping[str, Any], *, held: Held = None) -> None:
    """Change only the given terms, keeping whatever others have changed since the key was read."""
    with _changing(key, held):
        # Only a list that is given is checked, so that a scope can always be taken away.
        if "tools" in terms:
            scopes = terms.get("scopes", key.granted_scopes)
            terms = {**terms, "tools": tool_list(terms["tools"], scopes, key.tools)}
        changed = {name: value for name, value in terms.items() if getattr(key, name) != value}
        if key.from_environment and (fixed := changed.keys() & {"name", "scopes"}):
            raise ValidationError(dict.fromkeys(fixed, f"That of {ENVIRONMENT_NAME} is fixed."))
        if key.is_a_connection and not set(changed.get("scopes", ())) <= set(key.scopes):
            raise ValidationError({"scopes": "Only its person can give a connection more scopes."})
        _require_admin_scopes(held, changed.get("scopes", ()))
        known_scopes = {*SCOPES, *key.scopes}  # The key may hold a disabled family's scope.
        for name, value in changed.items():
            setattr(key, name, value)
        verb = ("pause" if key.paused else "resume") if list(changed) == ["paused"] else "update"
        # Save a connection's scopes even if they are unchanged: `accounts` treats each save of
        # them as an upper limit on what the person may grant it later.
        restated = terms.keys() & {"scopes"} if key.person_id else set()
        with trail.action(verb):
            _check_and_save(key, known_scopes, only=list(changed.keys() | restated))
        if key.person and (shared := changed.keys() & set(SHARED_TERMS)):
            allowances.change(key.person, {name: getattr(key, name) for name in shared})


def rotate(key: ApiKey, *, overlap: timedelta, held: Held = None, secret: str = "") -> str:
    """Give the key a new secret and return it. The old one keeps working for `overlap`.

    Secrets from earlier rotations end no later than that, so an overlap of 0 ends them all.
    """
    if key.from_environment:
        raise Unchangeable(f"To rotate this key, change {ENVIRONMENT_NAME} and restart.")
    if key.is_a_connection:
        raise Unchangeable("A connection has no secret to rotate. Its client renews its tokens.")
    with _changing(key, held):
        before, ends = key.overlap_ends_at, timezone.now() + overlap
        key.earlier_secrets.filter(valid_until__gt=ends).update(valid_until=ends)
        key.earlier_secrets.create(hint=key.hint, digest=key.digest, valid_until=ends)
        secret = _give_secret(key, secret)
        key.save(update_fields=["hint", "digest"])
        change = (before and before.isoformat(), ends.isoformat())
        trail.note(key, "rotate", {"previous_valid_until": change})
    log.info("key rotated", key=key.name)
    return secret


def revoke(key: ApiKey, *, held: Held = None) -> None:
    if key.from_environment:
        raise Unchangeable(f"To revoke this key, unset {ENVIRONMENT_NAME} and restart.")
    with _changing(key, held, even_if_revoked=True), trail.action("revoke"):
        key.revoked_at = key.revoked_at or timezone.now()
        key.save(update_fields=["revoked_at"])
    log.info("key revoked", key=key.name)


def delete(key: ApiKey, *, held: Held = None) -> None:
    with _changing(key, held, even_if_revoked=True):
        key.delete()


def read_expiry(text: str) -> datetime | None:
    """Parse a date, a time or "never". A date means its last second, in UTC. Raises ValueError."""
    if text.strip().lower() == "never":
        return None
    start = dates.start_of(text)
    return datetime.combine(start, END_OF_DAY, UTC) if dates.is_a_date(text) else start


def tool_list(
    typed: Collection[str], scopes: Collection[str], kept: Collection[str] = ()
) -> list[str]:
    try:
        return read_tool_list(typed, scopes, kept)
    except ValueError as error:
        raise ValidationError({"tools": str(error)}) from None


def warning_for(key: ApiKey) -> str:
    """Return a warning if the key is expired or paused, to show beside its secret, or else ""."""
    if key.state == ApiKey.State.EXPIRED:
        return (
            f"This key expired on {key.expires_at:%Y-%m-%d at %H:%M} UTC. "
            "Its secret is refused until the expiry is changed."
        )
    return "This key is paused. Its secret is refused until it is resumed." if key.paused else ""


def tool_list_warning(key: ApiKey) -> str:
    """Return a warning if the key's tool list and its scopes do not fit each other, or else ""."""
    usable = {each.name: each.scope.name for each in usable_tools(key.granted_scopes)}
    listed = set(map(own_name, key.tools))
    if lost := sorted(listed - usable.keys()):
        return (
            f"Its tool list has {', '.join(lost)}, which it cannot call: "
            "the key lacks the scope, or the tool is off or gone."
        )
    unused = sorted(set(usable.values()) - {usable[name] for name in listed})
    if listed and unused:
        return f"Its tool list has no tool of {' or '.join(unused)}, so it can call none of those."
    return ""


def revoked_keys_once_named(name: str) -> list[ApiKey]:
    """Find the revoked keys that were renamed to `name#id` when another key took their name."""
    renamed = ApiKey.objects.filter(name__contains="#").exclude(revoked_at=None)
    return [key for key in renamed if key.name == _with_suffix(name, f"#{key.pk}")]


@contextmanager
def _changing(key: ApiKey, held: Held, *, even_if_revoked: bool = False) -> Iterator[None]:
    """Lock and reload the key, check that it may be changed, and afterwards clear its cache."""
    with transaction.atomic():
        if key.person_id:
            allowances.lock(key.person_id)
        key.refresh_from_db(from_queryset=ApiKey.objects.select_for_update())
        _require_admin_scopes(held, key.granted_scopes)
        if key.revoked_at and not even_if_revoked:
            raise Unchangeable(f"The key {key} is revoked, and cannot be changed any more.")
        yield
        known_credentials.invalidate()


def _require_admin_scopes(held: Held, scopes: Collection[str]) -> None:
    if held is not None and (lacking := admin_scopes_in(scopes) - set(held)):
        raise PermissionDenied(
            f"To grant {' or '.join(sorted(lacking))}, or to change a key that has it, "
            "you must hold it yourself."
        )


def _check_and_save(
    key: ApiKey, known_scopes: Collection[str], only: list[str] | None = None
) -> None:
    if not set(key.scopes) <= set(known_scopes):
        raise ValidationError({"scopes": f"The scopes are: {', '.join(SCOPES)}."})
    key.name, key.team, key.scopes = key.name.strip(), key.team.strip(), sorted(set(key.scopes))
    key.clean()  # Rejects unstorable text before `full_clean` puts the name in a query.
    key.full_clean()
    if only is None or "team" in only:
        key.team = ApiKey.objects.exclude(pk=key.pk).spelling_of_team(key.team)
    _free_the_name(key.name)
    try:
        key.save(update_fields=only)
    except IntegrityError:  # Another request has just taken the name.
        raise ValidationError({"name": key.unique_error_message(ApiKey, ["name"])}) from None


def _free_the_name(name: str) -> None:
    """Rename any revoked key that has this name to `name#id`."""
    for revoked in ApiKey.objects.filter(name=name).exclude(revoked_at=None):
        suffix = ""
        while ApiKey.objects.filter(name=revoked.name).exists():
            suffix += f"#{revoked.pk}"
            revoked.name = _with_suffix(name, suffix)
        with trail.action("rename"):
            revoked.save(update_fields=["name"])


def _with_suffix(name: str, suffix: str) -> str:
    return name[: MAX_NAME - len(suffix)] + suffix


def _give_secret(key: ApiKey, chosen: str) -> str:
    secret = chosen or KEY_PREFIX + get_random_string(SECRET_LENGTH)
    key.hint, key.digest = secret[: len(KEY_PREFIX) + 4], digest_of(secret)
    return secret
