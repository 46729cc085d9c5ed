"""Posts signed messages to a subscriber's webhook, as MCP's Events extension lays down.

A subscriber chooses the URL, so every post checks that it is public, and follows no redirect.
"""

import base64
import secrets
from contextlib import suppress
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import orjson
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from standardwebhooks import Webhook as Signer

from weathermcp.core.encryption import Unreadable
from weathermcp.notifications.models import CIPHER, NotDelivered, Subscription
from weathermcp.protocol.messages import Json
from weathermcp.storage import connections
from weathermcp.upstream import network, transport
from weathermcp.upstream.errors import TlsFailure, Unresponsive, UpstreamError

SECONDS = 5.0
MAX_URL = 2000
MAX_REPLY_BYTES = 64 * 1024
NEVER_AGAIN = (410, 413)  # The statuses after which a message must not be sent again.


class Webhook(NamedTuple):
    subscription_id: str
    url: str
    secret: str

    @classmethod
    def of(cls, subscription: Subscription) -> Self:
        try:
            url, secret = map(CIPHER.decrypt, (subscription.url, subscription.secret))
        except Unreadable:
            raise NotDelivered("it was stored under another SECRET_KEY") from None
        return cls(subscription.id, url, secret)

    def post(self, message_id: str, message: Json) -> transport.Reply:
        """Return the reply if it has a 2xx status, or else raise NotDelivered."""
        body, now = orjson.dumps(message), timezone.now()
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Signer(self.secret).sign(message_id, now, body),
            "X-MCP-Subscription-Id": self.subscription_id,
        }
        request = transport.Request(
            "", headers=headers, method="POST", body=body, most_reply_bytes=MAX_REPLY_BYTES
        )
        connections.release()
        try:
            addresses = network.public_addresses(self.url)
            reply = transport.send(self.url, request, SECONDS, only_to=addresses)
        except UpstreamError as error:
            categories: dict[type, str] = {Unresponsive: "timeout", TlsFailure: "tls_error"}
            category = categories.get(type(error), "connection_refused")
            raise NotDelivered(str(error), category=category) from None
        if not 200 <= reply.status < 300:
            raise NotDelivered(
                f"it answered with status {reply.status}",
                category="http_5xx" if reply.status >= 500 else "http_4xx",
                is_final=reply.status in NEVER_AGAIN,
            )
        return reply

    def post_control(self, kind: str, **fields: Any) -> transport.Reply:
        """Post a message that is about the subscription itself."""
        return self.post(f"msg_{kind}_{secrets.token_hex(16)}", {"type": kind, **fields})

    def verify(self) -> None:
        """Have the receiver show that it wants our posts. Raises NotDelivered."""
        challenge = secrets.token_urlsafe(24)
        reply = self.post_control("verification", challenge=challenge)
        with suppress(ValueError, LookupError, TypeError):
            if constant_time_compare(reply.json()["challenge"], challenge):
                return
        raise NotDelivered("it did not echo the challenge", category="challenge_failed")


def is_a_url(url: object) -> bool:
    if not isinstance(url, str) or len(url) > MAX_URL or not url.isprintable() or " " in url:
        return False
    with suppress(ValueError):
        parts = urlsplit(url)
        has_a_host = bool(parts.hostname) and parts.port != 0 and "@" not in parts.netloc
        return parts.scheme == "https" and has_a_host
    return False


def is_a_secret(secret: object) -> bool:
    if not isinstance(secret, str) or not secret.startswith("whsec_"):
        return False
    encoded = secret.removeprefix("whsec_")
    with suppress(ValueError):
        return 24 <= len(base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) <= 64
    return False
