"""Hourly deletion of expired tokens, unused OAuth clients, sessions and rate-limit counters."""

import time
from datetime import timedelta

from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken, clear_expired

from weathermcp.accounts.models import Connection
from weathermcp.accounts.oauth import clients
from weathermcp.accounts.oauth.request_filters import COUNTER_PREFIX
from weathermcp.accounts.sign_in.models import CacheRow
from weathermcp.audit import trail
from weathermcp.celery import periodic
from weathermcp.keys import allowances, issuing
from weathermcp.storage import bulk
from weathermcp.storage.models import Counter

UNUSED_CLIENT_LIFETIME = timedelta(days=1)


@periodic(3600)
def prune_oauth() -> None:
    clear_expired()
    open_connection = Connection.objects.not_ended().filter(
        key__person=OuterRef("user"), client=OuterRef("application")
    )
    for model in (RefreshToken, AccessToken):
        bulk.delete(model.objects.exclude(Exists(open_connection)))
    _end_connections_without_tokens()
    bulk.delete(
        clients.unused_clients().filter(created__lt=timezone.now() - UNUSED_CLIENT_LIFETIME)
    )
    bulk.delete(
        Counter.objects.filter(name__startswith=COUNTER_PREFIX, starts__lt=time.time() - 60)
    )


def _end_connections_without_tokens() -> None:
    """Revoke the connections whose client has signed out, or has let its refresh token expire."""
    signed_out = Connection.objects.not_ended().filter(key__paused=False)
    for model in (Grant, AccessToken):
        own = model.objects.filter(user=OuterRef("key__person"), application=OuterRef("client"))
        signed_out = signed_out.exclude(Exists(own))
    for connection in signed_out.select_related("key"):
        with transaction.atomic(), trail.acting_as("the server", via="cli"):
            allowances.lock(connection.key.person_id or 0)
            # Check again under the lock, since the person may have just consented again.
            if signed_out.filter(pk=connection.pk).exists():
                issuing.revoke(connection.key)


@periodic(3600)
def prune_sign_ins() -> None:
    bulk.delete(CacheRow.objects.filter(expires__lt=timezone.now()))
    bulk.delete(Session.objects.filter(expire_date__lt=timezone.now()))
