"""Makes and ends connections."""

import itertools
from collections.abc import Collection

from django.contrib.auth.models import User
from django.db import transaction
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken

from weathermcp.accounts.models import Connection
from weathermcp.audit import trail
from weathermcp.keys import allowances, issuing
from weathermcp.keys.credentials import known_credentials
from weathermcp.keys.models import MAX_NAME, ApiKey

ROOM_FOR_A_NUMBER = 8


def obstacle(person: User) -> str:
    """Why the person may not connect now, if there is a reason."""
    if not person.is_active:
        return "Your account has been deactivated."
    # Or else anyone could get round a pause by connecting again.
    if paused := Connection.objects.of(person).not_ended().filter(key__paused=True).first():
        return (
            f"An admin has paused your connection “{paused}”. "
            "You can connect again once they have resumed or revoked it."
        )
    return ""


@transaction.atomic
def connect(
    person: User, client: Application, scopes: Collection[str], *, name: str, destination: str
) -> None:
    """Consent to a client that is connected already renews that connection."""
    allowances.lock(person.pk)
    if existing := Connection.objects.of(person).not_ended().filter(client=client).first():
        existing.key.scopes = sorted(scopes)
        with trail.action("connect"):
            existing.key.save(update_fields=["scopes"])
        existing.client_name, existing.destination = name, destination
        existing.save()
        known_credentials.invalidate()
        return
    # Neither an expired connection nor an ended one's tokens may come back to life beside this one.
    for expired in Connection.objects.of(person).filter(client=client, key__revoked_at=None):
        issuing.revoke(expired.key)
    delete_tokens(person.pk, client.pk)
    key = ApiKey(
        name=_free_name(f"{person.get_username()} via {name}"),
        person=person,
        scopes=list(scopes),
        **allowances.shared_terms(allowances.of(person)),
    )
    with trail.action("connect"):
        issuing.add(key)
    Connection.objects.create(key=key, client=client, client_name=name, destination=destination)


@transaction.atomic
def end(connection: Connection) -> None:
    """A person disconnects. A paused connection only loses its tokens, so the pause holds."""
    key = connection.key
    if key.person_id is None:
        return
    allowances.lock(key.person_id)
    if Connection.objects.not_ended().filter(pk=connection.pk).exists():
        delete_tokens(key.person_id, connection.client_id)
    if not ApiKey.objects.get(pk=key.pk).paused:
        issuing.revoke(key)


@transaction.atomic
def end_all(person: User) -> None:
    allowances.lock(person.pk)
    for key in ApiKey.objects.filter(person=person, revoked_at=None):
        issuing.revoke(key)
    for model in (Grant, RefreshToken, AccessToken):
        model.objects.filter(user=person).delete()


def delete_tokens(person_id: int, client_id: int) -> None:
    for model in (Grant, RefreshToken, AccessToken):
        model.objects.filter(user=person_id, application=client_id).delete()


def _free_name(wanted: str) -> str:
    """Many clients register anew on each device, under one name."""
    stem = wanted[: MAX_NAME - ROOM_FOR_A_NUMBER].strip()
    in_use = ApiKey.objects.filter(name__startswith=stem, revoked_at=None)
    taken = set(in_use.values_list("name", flat=True))
    names = itertools.chain([stem], (f"{stem} ({number})" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
