"""Creates, restricts and ends connections.

A connection is one person's consent to one OAuth client. It is stored as an API key that belongs to
the person, so limits, history and usage treat it like any other key. Every change here first locks
the person's row, so that it cannot race with the issue of a token.
"""

import itertools
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from weathermcp.accounts.models import Connection, Restriction
from weathermcp.audit import trail
from weathermcp.keys import allowances, issuing
from weathermcp.keys.authentication import known_credentials
from weathermcp.keys.models import MAX_NAME, ApiKey

NUMBER_SUFFIX_LENGTH = 8


def refusal_reason(person: User, client: Application) -> str:
    """Return why the person may not connect this client now, or an empty string if they may."""
    if not person.is_active:
        return "Your account has been deactivated."
    # A pause blocks every client, or the person could avoid it by registering a new one.
    if paused := Connection.objects.of(person).not_ended().filter(key__paused=True).first():
        return (
            f"An admin has paused your connection “{paused}”. "
            "You can connect again once they have resumed or revoked it."
        )
    expiry = Restriction.of(person, client.pk).expires_at
    if expiry and expiry <= timezone.now():
        return (
            f"An admin let this app connect only until {expiry:%Y-%m-%d at %H:%M} UTC. "
            "You can connect it again once they have given it longer."
        )
    return ""


@transaction.atomic
def connect(
    person: User, client: Application, scopes: Collection[str], *, name: str, destination: str
) -> None:
    """Create the person's connection to this client, or renew the one that exists."""
    allowances.lock(person.pk)
    restriction = Restriction.of(person, client.pk)
    scopes = sorted(restriction.narrow(scopes))
    if existing := Connection.objects.of(person).not_revoked().filter(client=client).first():
        # `save` would send the signal that stores new scopes as an admin's restriction.
        ApiKey.objects.filter(pk=existing.pk).update(scopes=scopes)
        if existing.key.scopes != scopes:
            trail.note(existing.key, "connect", {"scopes": (existing.key.scopes, scopes)})
        existing.client_name, existing.destination = name, destination
        existing.save()
        known_credentials.invalidate()
        return
    # Tokens left from an ended connection would become valid again with the new one.
    delete_tokens(person.pk, client.pk)
    key = ApiKey(
        name=_unique_name(f"{person.get_username()} via {name}"),
        person=person,
        scopes=scopes,
        tools=restriction.tools,
        expires_at=restriction.expires_at,
        **allowances.shared_terms(allowances.of(person)),
    )
    with trail.action("connect"):
        issuing.add(key)
    Connection.objects.create(key=key, client=client, client_name=name, destination=destination)


def save_restriction(edited: ApiKey, *, sets_scopes: bool) -> None:
    """Store the scopes, tools or expiry that an admin sets, so that they outlast a new consent."""
    stored = Connection.objects.select_related("key").filter(pk=edited.pk).first()
    if not (stored and edited.person):
        return
    restriction = Restriction.of(edited.person, stored.client_id)
    restriction.client_name = stored.client_name
    if sets_scopes and edited.scopes != restriction.scopes:
        # The key is unchanged, so saving it will write no audit entry.
        if edited.scopes == stored.key.scopes:
            trail.note(edited, "restrict", {"only_scopes": (restriction.scopes, edited.scopes)})
        restriction.scopes = edited.scopes
    restriction.tools, restriction.expires_at = edited.tools, edited.expires_at
    if restriction.terms:
        restriction.save()
    elif restriction.pk:
        restriction.delete()


@transaction.atomic
def lift(restriction: Restriction) -> None:
    """Remove an admin's restriction.

    The connection loses its tool list and its expiry at once. It regains its scopes only when the
    person consents to them again.
    """
    person, expiry = restriction.person, restriction.expires_at
    allowances.lock(person.pk)
    Restriction.objects.filter(pk=restriction.pk).delete()
    unrevoked = Connection.objects.of(person).not_revoked()
    for connection in unrevoked.filter(client=restriction.client_id):
        issuing.update(connection.key, {"tools": [], "expires_at": None})
    changes = {
        "client": (restriction.client_name, None),
        "only_scopes": (restriction.scopes, None),
        "only_tools": (restriction.tools or None, None),
        "connected_until": (expiry and expiry.isoformat(), None),
    }
    trail.note(person, "lift restriction", changes)
    known_credentials.invalidate()


@transaction.atomic
def end(connection: Connection) -> None:
    """Revoke a connection. A paused one only loses its tokens, so that the pause stays in force."""
    key = connection.key
    if key.person_id is None:
        return
    allowances.lock(key.person_id)
    key.refresh_from_db()
    if not key.revoked_at:  # If it is revoked already, the tokens belong to a newer connection.
        delete_tokens(key.person_id, connection.client_id)
    if not key.paused:
        issuing.revoke(key)


@transaction.atomic
def end_all(person: User) -> None:
    allowances.lock(person.pk)
    for connection in Connection.objects.of(person).not_revoked():
        end(connection)
    for model in (Grant, RefreshToken, AccessToken):
        model.objects.filter(user=person).delete()


def delete_tokens(person_id: int, client_id: int) -> None:
    for model in (Grant, RefreshToken, AccessToken):
        model.objects.filter(user=person_id, application=client_id).delete()


def _unique_name(wanted: str) -> str:
    """Number the name if it is taken: many clients register again on each device."""
    stem = wanted[: MAX_NAME - NUMBER_SUFFIX_LENGTH].strip()
    in_use = ApiKey.objects.filter(name__startswith=stem, revoked_at=None)
    taken = set(in_use.values_list("name", flat=True))
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
