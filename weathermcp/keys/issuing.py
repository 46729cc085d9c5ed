"""Makes, changes, rotates and revokes keys, for the console, the API and the command line.

A key's secret is returned once and never stored. Bad terms raise Django's ValidationError. `held`
is the admin scopes of whoever asks, or None for the command line, which may do anything.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import structlog
from auditlog.context import disable_auditlog
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import get_random_string

from weathermcp.audit import trail
from weathermcp.core.redaction import KEY_PREFIX
from weathermcp.keys import allowances
from weathermcp.keys.credentials import known_credentials
from weathermcp.keys.models import ENVIRONMENT_NAME, MAX_NAME, SHARED_TERMS, ApiKey
from weathermcp.keys.scopes import admin_scopes_in
from weathermcp.protocol.scopes import SCOPES

SECRET_LENGTH = 40
DEFAULT_OVERLAP_HOURS = 24
MAX_OVERLAP_HOURS = 30 * 24

Held = Collection[str] | None

log = structlog.get_logger()


class Unchangeable(Exception):
    """The key is revoked, is the environment's, or is a connection. The message says which."""


def digest_of(secret: str) -> str:
    # 238 random bits need no salt or stretching, and this way outlive a change of SECRET_KEY.
    return hashlib.sha256(secret.encode()).hexdigest()


def issue(key: ApiKey, *, held: Held = None, secret: str = "") -> str:
    """Check and save a new key, and return its secret."""
    _require(held, key.scopes)
    secret = _give_secret(key, secret)
    add(key)
    return secret


def add(key: ApiKey) -> None:
    """Check and save a new key as it is. A connection needs no more, as it has no secret."""
    with transaction.atomic():
        _check_and_save(key, known_scopes=SCOPES)


def update(key: ApiKey, terms: Mapping[str, Any], *, held: Held = None) -> None:
    """Only these terms change, whatever anyone else has changed since the key was read."""
    with _changing(key, held):
        changed = {name: value for name, value in terms.items() if getattr(key, name) != value}
        if key.from_environment and (fixed := changed.keys() & {"name", "scopes"}):
            raise ValidationError(dict.fromkeys(fixed, f"That of {ENVIRONMENT_NAME} is fixed."))
        if key.is_a_connection and not set(changed.get("scopes", ())) <= set(key.scopes):
            raise ValidationError({"scopes": "Only its person can give a connection more scopes."})
        _require(held, changed.get("scopes", ()))
        known_scopes = {*SCOPES, *key.scopes}  # Its family may be switched off for now.
        for name, value in changed.items():
            setattr(key, name, value)
        verb = ("pause" if key.paused else "resume") if list(changed) == ["paused"] else "update"
        # Saving a connection's scopes, even the same ones, makes them the most that it may have.
        restated = terms.keys() & {"scopes"} if key.person_id else set()
        with trail.action(verb):
            _check_and_save(key, known_scopes, only=list(changed.keys() | restated))
        if key.person and (shared := changed.keys() & set(SHARED_TERMS)):
            allowances.change(key.person, {name: getattr(key, name) for name in shared})


def rotate(key: ApiKey, *, overlap: timedelta, held: Held = None, secret: str = "") -> str:
    """The old secret keeps working for the overlap, on the same history and limits.

    Still older ones keep their own overlaps, cut to this one. So an overlap of 0 ends them all.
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


def warning_for(key: ApiKey) -> str:
    """What to say beside a new secret that would be refused."""
    if key.state == ApiKey.State.EXPIRED:
        return (
            f"This key expired on {key.expires_at:%Y-%m-%d at %H:%M} UTC. "
            "Its secret is refused until the expiry is changed."
        )
    return "This key is paused. Its secret is refused until it is resumed." if key.paused else ""


def revoked_keys_once_named(name: str) -> list[ApiKey]:
    """A revoked key is renamed to `name#id` when another key takes its name."""
    renamed = ApiKey.objects.filter(name__contains="#").exclude(revoked_at=None)
    return [key for key in renamed if key.name == _with_suffix(name, f"#{key.pk}")]


def environment_key() -> ApiKey:
    """The row for MCP_API_KEY. It holds no digest, since the operator's value may be guessable."""
    with disable_auditlog():  # No person creates it, so there is no actor to record.
        key, _ = ApiKey.objects.get_or_create(
            name=ENVIRONMENT_NAME,
            defaults={"from_environment": True, "per_minute": 0, "per_day": 0},
        )
    return key


@contextmanager
def _changing(key: ApiKey, held: Held, *, even_if_revoked: bool = False) -> Iterator[None]:
    with transaction.atomic():
        if key.person_id:
            allowances.lock(key.person_id)
        key.refresh_from_db(from_queryset=ApiKey.objects.select_for_update())
        _require(held, key.granted_scopes)
        if key.revoked_at and not even_if_revoked:
            raise Unchangeable(f"The key {key} is revoked, and cannot be changed any more.")
        yield
        known_credentials.invalidate()


def _require(held: Held, scopes: Collection[str]) -> None:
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
    key.clean()  # First, as the next step sends the name to the database.
    key.full_clean()
    if only is None or "team" in only:
        key.team = ApiKey.objects.exclude(pk=key.pk).spelling_of_team(key.team)
    _free_the_name(key.name)
    try:
        key.save(update_fields=only)
    except IntegrityError:  # Someone else has just taken it.
        raise ValidationError({"name": key.unique_error_message(ApiKey, ["name"])}) from None


def _free_the_name(name: str) -> None:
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
