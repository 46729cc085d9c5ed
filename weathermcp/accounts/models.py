from collections.abc import Iterable
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from weathermcp.keys.models import ApiKey


class ConnectionQuerySet(models.QuerySet["Connection"]):
    def of(self, person: User) -> Self:
        """Return the person's connections, newest first."""
        return self.filter(key__person=person).select_related("key").order_by("-pk")

    def not_revoked(self) -> Self:
        return self.filter(key__revoked_at=None)

    def not_ended(self) -> Self:
        """Leave out revoked and expired connections. Paused ones stay in."""
        return self.not_revoked().exclude(key__expires_at__lte=timezone.now())


class Connection(models.Model):
    """A person's consent to one OAuth client. Its API key holds the limits, state and history.

    A token names only a person and a client, so it belongs to the newest connection between the
    two.
    """

    key = models.OneToOneField(ApiKey, models.CASCADE, primary_key=True)
    client = models.ForeignKey("oauth2_provider.Application", models.CASCADE)
    client_name = models.TextField(help_text="As it was at the consent.")
    destination = models.TextField(help_text="Where the consent was sent.")

    objects = ConnectionQuerySet.as_manager()

    def __str__(self) -> str:
        return self.key.name


class Restriction(models.Model):
    """The scopes, tools or expiry that an admin has set for one person's use of one client.

    It is stored apart from the connection, so that the person cannot shed it by disconnecting and
    consenting again.
    """

    person = models.ForeignKey(User, models.CASCADE)
    client = models.ForeignKey("oauth2_provider.Application", models.CASCADE)
    client_name = models.TextField()
    scopes = models.JSONField(null=True, help_text="All that it may have. Null: not narrowed.")
    tools = models.JSONField(default=list, help_text="Its tool list. Empty: none is set.")
    expires_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["person", "client"], name="one_restriction_per_client")
        ]

    def __str__(self) -> str:
        return f"{self.person} via {self.client_name}"

    @classmethod
    def of(cls, person: User, client_id: int) -> "Restriction":
        """Return the stored restriction, or an unsaved one that restricts nothing."""
        stored = cls.objects.filter(person=person, client=client_id).first()
        return stored or cls(person=person, client_id=client_id)

    @property
    def terms(self) -> str:
        terms = []
        if self.scopes is not None:
            terms.append(f"Only {', '.join(self.scopes) or 'what needs no scope'}.")
        if self.tools:
            terms.append(f"Tools: {', '.join(self.tools)}.")
        if self.expires_at:
            terms.append(f"Until {self.expires_at:%Y-%m-%d at %H:%M} UTC.")
        return " ".join(terms)

    def narrow(self, scopes: Iterable[str]) -> list[str]:
        return [name for name in scopes if self.scopes is None or name in self.scopes]


class DeletedIdentity(models.Model):
    """The company identity of a deleted user, which may not sign in.

    Without this row, the person's next company sign-in would create a new account.
    """

    uid = models.CharField(max_length=191, unique=True)
    username = models.CharField(max_length=150)
    deleted_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.username
