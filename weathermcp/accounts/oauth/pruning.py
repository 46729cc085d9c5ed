"""Deletes what can no longer be used, and what strangers have left behind."""

import time
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant, RefreshToken, clear_expired

from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth.admission import COUNTER_PREFIX
from weathermcp.audit import trail
from weathermcp.keys import allowances, issuing
from weathermcp.storage import bulk
from weathermcp.storage.models import Counter

UNUSED_CLIENTS_LAST = timedelta(days=1)
MAX_UNUSED_CLIENTS = 2000


def prune() -> None:
    clear_expired()
    open_connection = Connection.objects.not_ended().filter(
        key__person=OuterRef("user"), client=OuterRef("application")
    )
    for model in (RefreshToken, AccessToken):
        bulk.delete(model.objects.exclude(Exists(open_connection)))
    _end_connections_without_tokens()
    bulk.delete(_unused_clients().filter(created__lt=timezone.now() - UNUSED_CLIENTS_LAST))
    bulk.delete(
        Counter.objects.filter(name__startswith=COUNTER_PREFIX, starts__lt=time.time() - 60)
    )


def make_room_for_clients() -> None:
    """The oldest go, as refusing new ones would let a flood of registrations keep people out."""
    surplus = _unused_clients().order_by("-pk").values_list("pk", flat=True)[MAX_UNUSED_CLIENTS:]
    _unused_clients().filter(pk__in=list(surplus)).delete()


def _unused_clients() -> QuerySet[Application]:
    """One that was ever connected stays, since ChatGPT never registers a second time."""
    by_themselves = Application.objects.exclude(
        registration_source=Application.RegistrationSource.MANUAL
    )
    unused: QuerySet[Application] = by_themselves.filter(connection=None, restriction=None)
    return unused


def _end_connections_without_tokens() -> None:
    """Their clients have signed out, or have not called for as long as a refresh token lasts."""
    lapsed = Connection.objects.not_ended().filter(key__paused=False)
    for model in (Grant, AccessToken):
        its = model.objects.filter(user=OuterRef("key__person"), application=OuterRef("client"))
        lapsed = lapsed.exclude(Exists(its))
    for connection in lapsed.select_related("key"):
        with transaction.atomic(), trail.acting_as("the server", via="cli"):
            allowances.lock(connection.key.person_id or 0)
            if lapsed.filter(pk=connection.pk).exists():  # Its person may have just renewed it.
                issuing.revoke(connection.key)
