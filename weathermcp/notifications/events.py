"""The methods of MCP's Events extension by which a client gets its owner's notices.

A cursor is a position among the stored notices, so polling needs no state, and a subscription that
has lapsed can catch up.
"""

import hashlib
import re
import time
from datetime import timedelta

import orjson
from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from weathermcp.keys.models import Owner
from weathermcp.notifications import outbox, webhooks
from weathermcp.notifications.models import CIPHER, Delivery, NotDelivered, Notice, Subscription
from weathermcp.notifications.webhooks import Webhook
from weathermcp.protocol import errors
from weathermcp.protocol.calls import Call
from weathermcp.protocol.errors import RpcError
from weathermcp.protocol.events import EVENTS, Event
from weathermcp.protocol.messages import Json, RpcRequest
from weathermcp.protocol.methods import refusal_of
from weathermcp.storage import counters, leases

NEXT_POLL_MS = 60_000
MAX_EVENTS = 100  # In one reply to a poll.
MAX_REPLAYED = 1000  # Earlier notices that a new subscription is sent.
SHORTEST_MS, LONGEST_MS = 60_000, 86_400_000  # The bounds of a subscription's lifetime.
MAX_SUBSCRIPTIONS = 10  # For one key or connection.
VERIFICATIONS_A_MINUTE = 10  # For one owner, so that nobody can have us flood a stranger.

_CURSOR = re.compile(r"([0-9]{1,18})\.([0-9]{1,11})")


def poll(request: RpcRequest, call: Call) -> Json:
    notices = outbox.notices_of(_event(request, call), Owner.of_caller(call.caller))
    most = max(1, min(_number(request, "maxEvents", MAX_EVENTS), MAX_EVENTS))
    position, is_truncated = _position(request, notices)
    found = list(notices.filter(pk__gt=position).order_by("pk")[: most + 1])
    given, has_more = found[:most], len(found) > most
    call.answer = " ".join(notice.text for notice in given)
    return {
        "events": list(map(outbox.occurrence, given)),
        "cursor": outbox.cursor_at(
            given[-1].pk if given else position, given[-1].time if has_more else timezone.now()
        ),
        "truncated": is_truncated,
        "hasMore": has_more,
        "nextPollMs": NEXT_POLL_MS,
    }


def subscribe(request: RpcRequest, call: Call) -> Json:
    event, owner = _event(request, call), Owner.of_caller(call.caller)
    subscription_id, delivery = _identify(request, call)
    if (mode := delivery.get("mode", "webhook")) != "webhook":
        data = {"feature": "deliveryMode", "value": str(mode)[:20]}
        raise RpcError(errors.EVENT_UNSUPPORTED, "Only a webhook is subscribed to.", data=data)
    if not webhooks.is_a_secret(delivery.get("secret")):
        raise _invalid("delivery.secret must be whsec_ and the base64 of 24 to 64 bytes.")
    webhook = Webhook(subscription_id, delivery["url"], delivery["secret"])
    lifetime = min(max(_number(request, "ttlMs", LONGEST_MS), SHORTEST_MS), LONGEST_MS)
    notices = outbox.notices_of(event, owner)
    position, is_truncated = _position(request, notices)
    live = outbox.live_subscriptions().filter(key=call.caller.key_id)
    if not live.filter(pk=subscription_id).exists():
        _check_room(live)
        _verify(webhook, owner)

    with transaction.atomic():
        owner.lock()  # No notice is published meanwhile, so none is missed or sent twice.
        if is_new := not live.filter(pk=subscription_id).exists():
            _check_room(live)
            Subscription.objects.filter(pk=subscription_id).delete()
        subscription = Subscription(
            id=subscription_id,
            key_id=call.caller.key_id or 0,
            owner=owner,
            event=event.name,
            url=CIPHER.encrypt(webhook.url),
            secret=CIPHER.encrypt(webhook.secret),
            expires_at=timezone.now() + timedelta(milliseconds=lifetime),
        )
        subscription.save()
        is_truncated = is_new and (_replay(notices, position, subscription) or is_truncated)
        # The cursor never passes a notice that is still to be sent.
        unsent = notices.filter(deliveries__in=outbox.waiting().filter(subscription=subscription))
        if first := unsent.order_by("pk").first():
            cursor = outbox.cursor_at(first.pk - 1, first.time)
        else:
            cursor = outbox.cursor_at(_latest(notices), timezone.now())
    call.changed_something = True
    return {
        "id": subscription_id,
        "refreshBefore": subscription.expires_at.isoformat(timespec="seconds"),
        "cursor": cursor,
        "truncated": is_truncated,
    }


def unsubscribe(request: RpcRequest, call: Call) -> Json:
    _event(request, call)
    subscription_id, _ = _identify(request, call)
    deleted, _ = outbox.live_subscriptions().filter(pk=subscription_id).delete()
    if not deleted:
        problem = "There is no such subscription."
        raise RpcError(errors.EVENT_NOT_FOUND, problem, data={"kind": "subscription"})
    call.changed_something = True
    return {}


METHODS = {"events/poll": poll, "events/subscribe": subscribe, "events/unsubscribe": unsubscribe}


def _event(request: RpcRequest, call: Call) -> Event:
    name = request.params.get("name")
    if not isinstance(name, str) or name not in EVENTS:
        problem = "Unknown event. events/list names them all."
        raise RpcError(errors.EVENT_NOT_FOUND, problem, data={"kind": "event"})
    if refusal := refusal_of(EVENTS[name], call.caller):
        raise RpcError(errors.EVENT_FORBIDDEN, refusal)
    if request.params.get("arguments") not in (None, {}):
        raise _invalid("This event takes no arguments.")
    return EVENTS[name]


def _identify(request: RpcRequest, call: Call) -> tuple[str, Json]:
    """The id of the subscription that the request is about, and the request's `delivery`."""
    if call.caller.key_id is None:
        raise RpcError(errors.EVENT_FORBIDDEN, "A webhook needs a key or a sign-in. Poll instead.")
    delivery = request.params.get("delivery")
    if not isinstance(delivery, dict) or not webhooks.is_a_url(delivery.get("url")):
        raise _invalid("delivery.url must be an https URL, with no user name.")
    key = [leases.in_this_mode(request.params["name"]), call.caller.key_id, delivery["url"]]
    return f"sub_{hashlib.sha256(orjson.dumps(key)).hexdigest()[:32]}", delivery


def _position(request: RpcRequest, notices: QuerySet[Notice]) -> tuple[int, bool]:
    """The id after which the client's notices begin, and whether some before it were skipped."""
    if (cursor := request.params.get("cursor")) in (None, ""):
        return _latest(notices), False
    if not (parts := isinstance(cursor, str) and _CURSOR.fullmatch(cursor)):
        raise _invalid("Invalid cursor. Send one that this server gave, or null.")
    position, given_at = map(int, parts.groups())
    latest = _latest(notices)
    if latest and position > latest:  # It is from before the database was restored.
        return latest, True
    oldest = outbox.oldest_kept()
    max_age_ms = min(_number(request, "maxAgeMs", 2**40), 2**40)
    floor = max(oldest, timezone.now() - timedelta(milliseconds=max_age_ms))
    skipped_to = _latest(notices.filter(pk__gt=position, time__lt=floor))
    return max(position, skipped_to), bool(skipped_to) or given_at < oldest.timestamp()


def _latest(notices: QuerySet[Notice]) -> int:
    latest: int = notices.aggregate(latest=Max("pk", default=0))["latest"]
    return latest


def _replay(notices: QuerySet[Notice], position: int, subscription: Subscription) -> bool:
    """Queue the notices after the position. Return whether the oldest had to be left out."""
    later = notices.filter(pk__gt=position).order_by("-pk").values_list("pk", flat=True)
    missed = list(later[: MAX_REPLAYED + 1])
    Delivery.objects.bulk_create(
        Delivery(notice_id=pk, subscription=subscription) for pk in sorted(missed[:MAX_REPLAYED])
    )
    return len(missed) > MAX_REPLAYED


def _check_room(live: QuerySet[Subscription]) -> None:
    if live.count() >= MAX_SUBSCRIPTIONS:
        data = {"limit": "subscriptions", "max": MAX_SUBSCRIPTIONS}
        raise RpcError(errors.EVENT_QUOTA, "There are too many subscriptions. End one.", data=data)


def _verify(webhook: Webhook, owner: Owner) -> None:
    window = counters.window(f"verifications:{owner.id}", "minute", time.time())
    if counters.add({window: 1})[window] > VERIFICATIONS_A_MINUTE:
        data = {"limit": "verifications", "max": VERIFICATIONS_A_MINUTE}
        raise RpcError(errors.EVENT_QUOTA, "Too many new webhooks. Wait a minute.", data=data)
    try:
        webhook.verify()
    except NotDelivered as error:
        # Only the category is told, so that a caller cannot use us to explore other servers.
        problem = "The webhook was not verified. It must be public, and echo the challenge."
        raise RpcError(errors.CALLBACK_FAILED, problem, data={"reason": error.category}) from None


def _number(request: RpcRequest, name: str, default: int) -> int:
    if (value := request.params.get(name)) is None:
        return default
    if type(value) not in (int, float) or value < 0:
        raise _invalid(f"{name} must be a number of 0 or more.")
    return int(value)


def _invalid(problem: str) -> RpcError:
    return RpcError(errors.INVALID_PARAMS, problem)
