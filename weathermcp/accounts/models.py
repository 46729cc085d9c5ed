from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from weathermcp.keys.models import ApiKey


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def of(self, person: User) -> Self:
        """The newest first."""
        return self.filter(key__person=person).select_related("key").order_by("-pk")

    def not_ended(self) -> Self:
        """A paused one has not ended."""
        return self.filter(key__revoked_at=None).exclude(key__expires_at__lte=timezone.now())


class Connection(models.Model):
    """A person's consent to one client. Its key has the limits, the state and the history.

    A token names its person and its client, and so belongs to their newest connection.
    """

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True)
    client = models.ForeignKey("oauth2_provider.Application", models.CASCADE)
    client_name = models.TextField(help_text="As it was at the consent.")
    destination = models.TextField(help_text="Where the consent was sent.")

    objects = ConnectionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key.name
