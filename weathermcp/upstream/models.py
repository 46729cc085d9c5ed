from django.db import models

from weathermcp.storage.models import DemoFlagged


class Observation(DemoFlagged):
    """The result of the latest call to a service, whichever process made it."""

    service = models.CharField(max_length=60)
    seen_at = models.DateTimeField()
    failure = models.CharField(max_length=200, blank=True)
    latency_ms = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["simulated", "service"], name="one_observation")
        ]

    def __str__(self) -> str:
        return self.service
