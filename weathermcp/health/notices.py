"""Notices for admins, and the webhook call that delivers both notices and health changes.

A notice warns before a key expires or runs out of calls, or an upstream's quota is spent.
"""

import time
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import orjson
import structlog
from django.conf import settings
from django.utils import timezone

from weathermcp.health.models import SentNotice
from weathermcp.keys import limits
from weathermcp.keys.models import ApiKey
from weathermcp.storage import connections, leases
from weathermcp.storage.counters import start_of
from weathermcp.storage.models import is_demo
from weathermcp.upstream import budget, services, transport
from weathermcp.upstream.errors import UpstreamError

WARN_AT = 0.8  # A notice is due once this fraction of a limit is used.
SENDING_SECONDS = 30
WEBHOOK_TIMEOUT_SECONDS = 3.0

log = structlog.get_logger()


class Notice(NamedTuple):
    kind: Literal["key_expiring", "key_near_limit", "quota_nearly_spent"]
    subject: str
    text: str
    occasion: str  # Identifies what it is about, so that it is sent only once.
    key_id: int | None = None


def current() -> list[Notice]:
    return [*_quotas(), *_keys_near_their_limits(), *_expiring_keys()]


def send_new() -> None:
    """Post the notices that have not been sent. One that fails is tried again at the next run."""
    until = time.monotonic() + SENDING_SECONDS
    with leases.holding("notices", SENDING_SECONDS + 2 * WEBHOOK_TIMEOUT_SECONDS) as is_ours:
        if not is_ours:
            return
        due = {notice.occasion: notice for notice in current()}
        sent = SentNotice.objects.in_this_mode().filter(occasion__in=due)
        for occasion in due.keys() - set(sent.values_list("occasion", flat=True)):
            if time.monotonic() < until and _send(due[occasion]):
                SentNotice.objects.create(occasion=occasion, sent_at=timezone.now())


def post_webhook(name: str, url: str, sentence: str, **fields: Any) -> bool:
    """Post an event, and return whether the webhook accepted it.

    The sentence is sent as `text`, the field that chat services show. `name` is for the log.
    """
    prefix = "[simulated] " if is_demo() else ""
    text = f"{prefix}{settings.MCP_SERVER_NAME}: {sentence}"
    body = {"text": text, "time": timezone.now(), "simulated": is_demo()} | fields
    headers = {"Content-Type": "application/json"}
    request = transport.Request("", headers=headers, method="POST", body=orjson.dumps(body))
    connections.release()
    try:
        status = transport.send(url, request, WEBHOOK_TIMEOUT_SECONDS).status
        failure = f"it answered with status {status}" if status >= 300 else ""
    except UpstreamError as error:
        failure = str(error)
    if failure:
        log.warning(f"{name} webhook failed", reason=failure)
    return not failure


def _send(notice: Notice) -> bool:
    return post_webhook(
        "notice", settings.NOTICE_WEBHOOK_URL, notice.text, kind=notice.kind, subject=notice.subject
    )


def _expiring_keys() -> Iterator[Notice]:
    for key in ApiKey.objects.expiring_soon().order_by("expires_at"):
        text = f"The key {key} expires on {key.expires_at:%Y-%m-%d at %H:%M} UTC."
        yield Notice("key_expiring", key.name, text, f"expiry {key.pk} {key.expires_at}", key.pk)


def _keys_near_their_limits() -> Iterator[Notice]:
    limited = ApiKey.objects.filter(revoked_at=None, per_day__gt=0).select_related("person")
    # A person's connections share one limit, so one of them stands for all.
    each_once = {limits.subject_of(key.pk, key.person_id): key for key in limited.order_by("-pk")}
    for key, used in limits.used_by(each_once.values(), "day").items():
        if used >= WARN_AT * key.per_day:
            who = f"The account {key.person}" if key.person else f"The key {key}"
            text = f"{who} has used {used:,.0f} of its {key.per_day:,} calls for today."
            occasion = f"limit {key.pk} {key.per_day} {start_of('day', time.time())}"
            yield Notice("key_near_limit", key.name, text, occasion, key.pk)


def _quotas() -> Iterator[Notice]:
    for quota in services.quotas():
        for period, used in budget.used(quota).items():
            limit = quota.limits[period]
            if period in ("hour", "day", "month") and 0 < WARN_AT * limit <= used:
                text = f"{quota.title}: {used:,.0f} of this {period}'s {limit:,} calls are spent."
                occasion = f"quota {quota.name} {period} {start_of(period, time.time())}"
                yield Notice("quota_nearly_spent", quota.title, text, occasion)
