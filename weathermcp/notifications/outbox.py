"""Stores notices, and sends them to each channel and webhook in order, until they arrive.

A notice and its deliveries are stored in the caller's transaction, so a crash loses none. A try is
claimed in the database first, so two workers never make the same one. A process that dies between
sending and noting that leaves the message to be sent again.
"""

import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import structlog
from django.conf import settings
from django.db import transaction
from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from weathermcp.health import checks
from weathermcp.keys.models import Owner
from weathermcp.notifications import channels
from weathermcp.notifications.access import key_lost_access
from weathermcp.notifications.models import Channel, Delivery, NotDelivered, Notice, Subscription
from weathermcp.notifications.webhooks import Webhook
from weathermcp.protocol import errors
from weathermcp.protocol.events import EVENTS, Event
from weathermcp.protocol.messages import Json
from weathermcp.protocol.tools import own_name
from weathermcp.storage import bulk, threads

RUN_SECONDS = 30  # After this, a run starts no more tries.
AT_ONCE = 8
# The waits after the first tries. They are longer than a try can last, and a webhook's five tries
# span the 15 minutes that MCP allows.
WAITS = tuple(timedelta(minutes=each) for each in (1, 2, 4, 8))
WEBHOOK_TRIES = 5
CHANNEL_RETRY_PERIOD = timedelta(days=1)
LATE = timedelta(minutes=10)
KEPT_DAYS = 30

log = structlog.get_logger()


class Audience(NamedTuple):
    """Who is sent an owner's notices. Clients that poll leave no row, so they are not in it."""

    channels: list[Channel]
    subscriptions: list[Subscription]
    team: str = ""  # The owner's team, as its owner id spells it.

    @property
    def failing(self) -> list[Channel]:
        return [channel for channel in self.channels if channels.problem_of(channel)]


def audience(event: Event, owner: Owner, *, with_team: bool = False) -> Audience:
    own, *team, _ = owner.ids
    owners = [own, *team] if with_team else [own]
    return Audience(
        list(Channel.objects.filter(owner__in=owners)),
        list(live_subscriptions().filter(owner=own, event=event.name)),
        team[0].partition(":")[2] if team else "",
    )


@transaction.atomic
def publish(
    event: Event,
    owner: Owner,
    *,
    subject: str,
    title: str,
    text: str,
    fields: Mapping[str, Any],
    with_team: bool = False,
) -> Notice:
    """Store a notice, to be sent once the caller's transaction has been committed."""
    # An owner's notices are then committed in the order of their ids, which a cursor relies on.
    owner.lock()
    notice = Notice.objects.create(
        owner=owner, event=event.name, subject=subject, title=title, text=text, fields=dict(fields)
    )
    to = audience(event, owner, with_team=with_team)
    Delivery.objects.bulk_create(
        [
            *(Delivery(notice=notice, channel=each) for each in to.channels),
            *(Delivery(notice=notice, subscription=each) for each in to.subscriptions),
        ]
    )
    return notice


def notices_of(event: Event, owner: Owner) -> QuerySet[Notice]:
    return Notice.objects.in_this_mode().filter(owner=owner, event=event.name)


def live_subscriptions() -> QuerySet[Subscription]:
    return Subscription.objects.in_this_mode().filter(expires_at__gt=timezone.now())


def waiting() -> QuerySet[Delivery]:
    notices = Notice.objects.in_this_mode()
    return Delivery.objects.filter(state=Delivery.State.WAITING, notice__in=notices)


def occurrence(notice: Notice) -> Json:
    """A notice as an MCP event."""
    data = notice.payload
    return {"eventId": data["id"], "name": notice.event, "timestamp": data["time"], "data": data}


def cursor_at(notice_id: int, at: datetime) -> str:
    """A position after that notice. Its time shows whether later ones may have been deleted."""
    return f"{notice_id}.{int(at.timestamp())}"


def oldest_kept() -> datetime:
    """A notice names places, so it is kept no longer than the request history."""
    return timezone.now() - timedelta(days=min(KEPT_DAYS, settings.HISTORY_RETENTION_DAYS))


# Sending


def deliver_due() -> None:
    """Try the oldest waiting notice of each channel and webhook, and go on while they arrive."""
    _end_subscriptions()
    oldest = waiting().values("channel", "subscription").annotate(first=Min("pk")).values("first")
    due = Delivery.objects.filter(pk__in=oldest, due_at__lte=timezone.now()).order_by("due_at")
    if destinations := list(due.values("channel", "subscription")):
        until = time.monotonic() + RUN_SECONDS
        threads.run_all(lambda each: _deliver_to(each, until), destinations, at_once=AT_ONCE)


@checks.watchdog_job
def deliver_for_a_dead_worker() -> None:
    if not checks.is_worker_running():
        deliver_due()


def _deliver_to(destination: Mapping[str, Any], until: float) -> None:
    """Send one destination's notices in order, as "cleared" before its breach would mislead."""
    queue = waiting().filter(**destination).select_related("notice", "channel", "subscription")
    while time.monotonic() < until and (delivery := queue.order_by("pk").first()):
        if not (_claim(delivery) and _try(delivery)):
            return


def _claim(delivery: Delivery) -> bool:
    """Count a try and put the next one off, unless it is not due or another process has."""
    now, tries = timezone.now(), delivery.tries
    unclaimed = waiting().filter(pk=delivery.pk, tries=tries, due_at__lte=now)
    delivery.tries += 1
    return bool(unclaimed.update(tries=tries + 1, due_at=now + WAITS[min(tries, len(WAITS) - 1)]))


def _try(delivery: Delivery) -> bool:
    """Return whether the delivery is over: sent, or given up."""
    notice, state, failure = delivery.notice, Delivery.State.SENT, ""
    age = timezone.now() - notice.time
    try:
        if delivery.channel:
            late = f" (Sent late: this is from {notice.time:%Y-%m-%d %H:%M} UTC.)" * (age > LATE)
            fields = {name: value for name, value in notice.payload.items() if name != "text"}
            channels.send(delivery.channel, notice.title, notice.text + late, fields)
        elif delivery.subscription:
            message = occurrence(notice) | {"cursor": cursor_at(notice.pk, notice.time)}
            Webhook.of(delivery.subscription).post(delivery.message_id, message)
    except NotDelivered as error:
        is_last = (
            age > CHANNEL_RETRY_PERIOD if delivery.channel else delivery.tries >= WEBHOOK_TRIES
        )
        state = Delivery.State.FAILED if is_last or error.is_final else Delivery.State.WAITING
        failure = str(error)
        to = str(delivery.channel or delivery.subscription)
        log.warning("notice not delivered", notice=notice.pk, to=to, reason=failure)
    Delivery.objects.filter(pk=delivery.pk).update(state=state, failure=failure)
    return state != Delivery.State.WAITING


def _end_subscriptions() -> None:
    """Delete those that have expired, and those whose key has lost access, which are told so."""
    ended = []
    for subscription in Subscription.objects.in_this_mode().select_related("key"):
        same = Subscription.objects.filter(pk=subscription.pk, expires_at=subscription.expires_at)
        if subscription.expires_at <= timezone.now():
            same.delete()
        elif (reason := _lost_access(subscription)) and same.delete()[0]:
            ended.append((subscription, reason))
    threads.run_all(lambda each: _say_terminated(*each), ended, at_once=AT_ONCE)


def _lost_access(subscription: Subscription) -> str:
    if (event := EVENTS.get(subscription.event)) is None:
        return "the event is no longer offered"
    listed: Iterable[str] = map(own_name, subscription.key.tools or event.tools)
    if unlisted := set(event.tools).difference(listed):
        return f"its key may not call {min(unlisted)}"
    return key_lost_access(subscription.key, event.scope)


def _say_terminated(subscription: Subscription, reason: str) -> None:
    code = errors.EVENT_FORBIDDEN if subscription.event in EVENTS else errors.EVENT_NOT_FOUND
    error = errors.RpcError(code, f"The subscription has ended, as {reason}.")
    with suppress(NotDelivered):  # The client learns of it anyway, when it next renews.
        Webhook.of(subscription).post_control("terminated", error=error.as_json())


# Deleting


def erase(*, owner: Owner, **_: Any) -> None:
    """Delete an owner's notices. Those with no subject hold no private details, so they stay."""
    Notice.objects.filter(owner=owner).exclude(subject="").delete()


def prune() -> None:
    """Delete old notices, and what a deleted owner has left once it has been sent."""
    unsent = Delivery.objects.filter(state=Delivery.State.WAITING)
    bulk.delete(Notice.objects.filter(time__lt=oldest_kept()))
    Notice.objects.filter(~Exists(unsent.filter(notice=OuterRef("pk"))), owner=None).delete()
    Channel.objects.filter(~Exists(unsent.filter(channel=OuterRef("pk"))), owner=None).delete()
