"""Channels: adding them, and sending a text to one through Apprise.

Apprise is slow to load and large in memory, so it is imported only when it is needed.
"""

import re
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from weathermcp.core.encryption import Unreadable
from weathermcp.health.checks import health_check
from weathermcp.keys.models import MAX_NAME, Owner
from weathermcp.notifications.models import CIPHER, Channel, NotDelivered
from weathermcp.storage import connections
from weathermcp.storage.models import is_demo

SEND_SECONDS = 20
MAX_URL = 4000
UNREADABLE = "its address was stored under another SECRET_KEY, so it has to be added again"

# These statuses reject the one message, which would hold up all that follow if it were tried again.
_REJECTED = (400, 413, 422)
# Apprise's own names in a JSON message. It would take an added field of such a name for a renaming.
_APPRISE_FIELDS = ("version", "title", "message", "attachments", "type")
# Apprise takes these for plain text, but they render Markdown.
_MARKDOWN_SERVICES = ("Discord", "Mattermost")
# A zero-width space here keeps a name such as @everyone or [a](b) from being a mention or a link.
_MENTION_OR_LINK = re.compile(r"(?<=(?<!\w)@)(?=\w)|(?<=\])(?=\()")
_NOT_A_URL = (
    "That is not an address that Apprise can use. It looks like "
    "mailtos://user:password@example.org?to=ann@example.org, ntfys://ntfy.example.org/topic or, "
    "for a plain POST, jsons://example.org/path. Percent-encode a password's special characters."
)


def listed() -> QuerySet[Channel]:
    return Channel.objects.exclude(owner=None).select_related("owner__key", "owner__person")


def add(name: str, url: str, owner: Owner) -> Channel:
    """Store a channel. Bad input is a ValidationError, by field, which never repeats the URL."""
    name, url = " ".join(name.split()), url.strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise ValidationError({"name": f"Give one line of text, of 1 to {MAX_NAME} characters."})
    if "://" in name:  # A name is shown and audited, so it must not be the address.
        raise ValidationError({"name": "That looks like the address. Give the name first."})
    if owner.id == Owner.EVERYONE:
        raise ValidationError({"owner": "Choose a key, a person or a team."})
    owner.check_changeable()
    if len(url) > MAX_URL or not url.isprintable() or (service := _service_at(url)) is None:
        raise ValidationError({"url": _NOT_A_URL})
    with suppress(IntegrityError), transaction.atomic():
        owner.lock()
        if not Channel.objects.filter(name__iexact=name).exists():
            return Channel.objects.create(
                name=name,
                owner=owner,
                service=str(service.service_name),
                address=CIPHER.encrypt(url),
            )
    raise ValidationError({"name": "Another channel has that name."})


def test(channel: Channel) -> str:
    """Send a test message now. Return why that failed, or "" if it did not."""
    text = f"This is a test of the channel {channel}. Notices for {channel.owner} will come here."
    try:
        send(channel, "Test", text)
    except NotDelivered as error:
        return str(error)
    return ""


def send(channel: Channel, title: str, text: str, fields: Mapping[str, Any] | None = None) -> None:
    """Send plain text, and note on the channel how that went. Raises NotDelivered.

    Only a JSON channel is sent `fields`.
    """
    prefix = "[simulated] " if is_demo() else ""
    connections.release()
    try:
        error = _notify(CIPHER.decrypt(channel.address), prefix + title, text, fields or {})
    except Unreadable:
        error = NotDelivered(UNREADABLE)
    Channel.objects.filter(pk=channel.pk).update(tried_at=timezone.now(), failure=str(error or ""))
    if error:
        raise error


def problem_of(channel: Channel) -> str:
    return channel.failure if CIPHER.can_read(channel.address) else UNREADABLE


@health_check("channels", "Channels for notices")
def failing_channels() -> str | None:
    problems = list(map(_is_losing_notices, listed().filter(owner__key__revoked_at=None)))
    if failing := sum(problems):
        return f"{failing} of {len(problems)} cannot be sent to. The Channels page says why"
    return "" if problems else None


def _is_losing_notices(channel: Channel) -> bool:
    """Whether real notices fail. A failed test does not count: its admin has seen the reason."""
    if (problem := problem_of(channel)) in ("", UNREADABLE):
        return bool(problem)
    tried = channel.deliveries.exclude(state="waiting", failure="").order_by("pk").last()
    return bool(tried and tried.failure)


def _service_at(url: str) -> Any:
    """Apprise's sender for the URL, or None if it has none."""
    import apprise

    name = settings.MCP_SERVER_NAME
    # Without these, a message would have Apprise's name, and images that are fetched from its site.
    asset = apprise.AppriseAsset(
        app_id=name,
        app_desc=name,
        app_url=settings.PUBLIC_URL,
        image_url_mask="",
        image_url_logo="",
    )
    service = apprise.Apprise.instantiate(url, asset=asset)
    return service if service is not None and service.enabled else None


def _notify(url: str, title: str, text: str, fields: Mapping[str, Any]) -> NotDelivered | None:
    """Send the message, and return the failure if there is one."""
    import apprise
    from apprise.conversion import text_to_markdown
    from apprise.plugins.custom_json import NotifyJSON

    if (service := _service_at(url)) is None:
        return NotDelivered("Apprise no longer takes its address")
    if isinstance(service, NotifyJSON):
        added = {name: value for name, value in fields.items() if name not in _APPRISE_FIELDS}
        # The fields that the URL sets or renames come last, so that they stay as they are.
        service.payload_extras = added | service.payload_extras
    # `requests` would trust only its own list of authorities, and so not a company's.
    if service.verify_certificate and (trusted := ssl.get_default_verify_paths().cafile):
        service.verify_certificate = trusted
    title, text = (_MENTION_OR_LINK.sub("\N{ZERO WIDTH SPACE}", each) for each in (title, text))
    if str(service.service_name) in _MARKDOWN_SERVICES:
        title, text = map(text_to_markdown, (title, text))
    result = apprise.Apprise(service).notify(text, title, body_format="text", timeout=SEND_SECONDS)
    if result:
        return None
    # Apprise's own messages can quote the address or the reply, so none is passed on.
    if result.status == apprise.AppriseResultStatus.TIMEOUT:
        return NotDelivered("it did not answer in time")
    statuses = (re.search(r"error=(\d{3})\b", entry.message) for entry in result.logs())
    if status := next(filter(None, statuses), None):
        is_rejected = int(status[1]) in _REJECTED
        return NotDelivered(f"it answered with status {status[1]}", is_final=is_rejected)
    return NotDelivered("it could not be reached, or it refused the login or the message")
