from django.db import models

from weathermcp.storage.models import DemoFlagged


class Status(models.TextChoices):
    OK = "ok", "OK"
    DEGRADED = "degraded"
    DOWN = "down"
    OFF = "off"  # The operator's plan does not include the upstream. This is not a failure.
    UNKNOWN = "unknown"


class CheckDay(DemoFlagged):
    """How often a check ran and passed on one UTC day."""

    name = models.CharField(max_length=60)
    day = models.DateField()
    runs = models.PositiveIntegerField()
    passes = models.PositiveIntegerField()

    class Meta:
        default_permissions = []
        constraints = [
            models.UniqueConstraint(fields=["simulated", "day", "name"], name="one_check_day")
        ]

    def __str__(self) -> str:
        return f"{self.name} on {self.day}"


class Incident(DemoFlagged):
    """A period in which a check failed."""

    name = models.CharField(max_length=60)
    title = models.CharField("check", max_length=100)
    detail = models.CharField(max_length=200)
    started_at = models.DateTimeField("started")
    ended_at = models.DateTimeField("ended", null=True)
    # A request can open or close an incident, but must not wait for the webhook. The worker
    # announces the change later, and sets these flags.
    start_is_announced = models.BooleanField(db_default=True, default=True)
    end_is_announced = models.BooleanField(db_default=True, default=True)
    is_counted = models.BooleanField(db_default=True, default=True)  # In CheckDay's runs.

    class Meta:
        ordering = ["-started_at"]
        default_permissions = ["view"]
        constraints = [
            # Two processes that see the same failure cannot both open an incident.
            models.UniqueConstraint(
                fields=["simulated", "name"],
                condition=models.Q(ended_at=None),
                name="one_open_incident",
            )
        ]

    def __str__(self) -> str:
        return self.title


class SentNotice(DemoFlagged):
    """A notice that was delivered to the webhook, kept so that it is not sent again."""

    occasion = models.CharField(max_length=200)
    sent_at = models.DateTimeField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["simulated", "occasion"], name="one_notice")]

    def __str__(self) -> str:
        return self.occasion
