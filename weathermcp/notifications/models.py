import secrets
from typing import Any

from django.db import models
from django.utils import timezone

from weathermcp.core.encryption import Cipher
from weathermcp.keys.models import MAX_NAME, ApiKey, Owner
from weathermcp.storage.models import DemoFlagged

CIPHER = Cipher("weathermcp.notifications")


class Channel(models.Model):
    """Somewhere that an owner's notices are sent, such as a mailbox or a chat room."""

    name = models.CharField(max_length=MAX_NAME, unique=True)
    # It outlives a deleted owner until the last notice has been sent.
    owner = models.ForeignKey(Owner, models.SET_NULL, null=True, related_name="+")
    service = models.TextField()  # As Apprise names it.
    address = models.TextField()  # Apprise's URL, encrypted.
    tried_at = models.DateTimeField(null=True)
    failure = models.TextField(blank=True)  # Of the latest try.

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Subscription(DemoFlagged):
    """A client's webhook for one event."""

    id = models.TextField(primary_key=True)
    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="+")
    owner = models.ForeignKey(Owner, models.SET_NULL, null=True, related_name="+")
    event = models.TextField()
    url = models.TextField()  # Encrypted, as is the secret.
    secret = models.TextField()
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.id


class Notice(DemoFlagged):
    """Something that an owner is told. It is stored before it is sent anywhere."""

    owner = models.ForeignKey(Owner, models.SET_NULL, null=True, db_index=False, related_name="+")
    event = models.TextField()
    time = models.DateTimeField(default=timezone.now, db_index=True)
    subject = models.TextField()  # What it is about, by which a family finds its notices again.
    title = models.TextField()
    text = models.TextField()
    fields = models.JSONField()  # The rest of the event's payload.

    class Meta:
        default_permissions = ["view"]
        indexes = [models.Index(fields=["owner", "id"], name="notice_by_owner")]

    def __str__(self) -> str:
        return self.title

    @property
    def payload(self) -> dict[str, Any]:
        time = self.time.isoformat(timespec="seconds")
        return {"id": str(self.pk), "time": time, **self.fields, "text": self.text}


def new_message_id() -> str:
    return f"msg_{secrets.token_hex(16)}"


class Delivery(models.Model):
    """One notice on its way to one channel, or to one webhook."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, related_name="deliveries")
    subscription = models.ForeignKey(
        Subscription, models.CASCADE, null=True, related_name="deliveries"
    )
    # A webhook's receiver recognises a repeated message by this.
    message_id = models.TextField(default=new_message_id)
    state = models.TextField(choices=State, default=State.WAITING)
    tries = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    failure = models.TextField(blank=True)

    class Meta:
        default_permissions = []
        indexes = [
            models.Index(
                fields=["id"], condition=models.Q(state="waiting"), name="delivery_waiting"
            )
        ]

    def __str__(self) -> str:
        return f"{self.notice} to {self.channel or 'a webhook'}"


class NotDelivered(Exception):
    """The message is a plain reason, which holds no address."""

    def __init__(self, reason: str, *, category: str = "", is_final: bool = False) -> None:
        super().__init__(reason)
        self.category = category  # For a webhook: the name that MCP has for this kind of failure.
        self.is_final = is_final
