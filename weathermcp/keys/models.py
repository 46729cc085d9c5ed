import hashlib
import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Self

from auditlog.context import disable_auditlog
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils import timezone

from weathermcp.protocol.calls import Caller
from weathermcp.protocol.methods import offered_scopes
from weathermcp.protocol.scopes import SCOPES, default_scopes

ENVIRONMENT_NAME = "MCP_API_KEY"
MAX_NAME = 100
EXPIRY_NOTICE = timedelta(days=14)
# A key's terms: the fields that an admin can set.
TERMS = (
    *("name", "team", "note", "scopes", "tools"),
    *("per_minute", "per_day", "expires_at", "paused"),
)
# The terms that all the connections of one person have in common.
SHARED_TERMS = ("team", "per_minute", "per_day")
PER_MINUTE, PER_DAY = 120, 10_000


class KeyQuerySet(models.QuerySet["ApiKey"]):
    def expiring_soon(self) -> Self:
        now = timezone.now()
        return self.filter(revoked_at=None, expires_at__range=(now, now + EXPIRY_NOTICE))

    def with_secret(self, digest: str) -> Self:
        """Filter to the key that has this secret, or had it before a rotation."""
        earlier = EarlierSecret.objects.filter(digest=digest).values("key")[:1]
        return self.filter(models.Q(digest=digest) | models.Q(pk=models.Subquery(earlier)))

    def spelling_of_team(self, team: str) -> str:
        """Return the team as other keys spell it, so that Travel and travel are one team."""
        known = self.values_list("team", flat=True)
        return next((each for each in known if each.casefold() == team.casefold()), team)


class Unchangeable(Exception):
    """The key is revoked, is the environment's, or is a connection. The message says which."""


class ApiKey(models.Model):
    """An API key, or an OAuth connection, which has a person and tokens in place of a secret."""

    class State(models.TextChoices):
        ACTIVE = "active"
        PAUSED = "paused"
        EXPIRED = "expired"
        REVOKED = "revoked"

    name = models.CharField(
        max_length=MAX_NAME,
        unique=True,
        error_messages={"unique": "A key with that name already exists."},
        validators=[
            RegexValidator(r"[\x00-\x1f\x7f]", "Use one line of text.", inverse_match=True)
        ],
    )
    team = models.CharField(
        max_length=100, blank=True, default="", db_default="", help_text="Usage is summed by team."
    )
    note = models.TextField("owner note", blank=True, help_text="Who holds it, and what for.")
    scopes = models.JSONField(default=default_scopes)
    # Empty means all that the scopes allow, so a name stays here even when its tool is gone.
    tools = models.JSONField(default=list, blank=True)
    per_minute = models.PositiveIntegerField(
        "calls a minute", default=PER_MINUTE, help_text="0: no limit."
    )
    per_day = models.PositiveIntegerField("calls a day", default=PER_DAY, help_text="0: no limit.")
    expires_at = models.DateTimeField("expires", null=True, blank=True, help_text="In UTC.")
    paused = models.BooleanField(default=False, help_text="Refuse calls until this is unticked.")
    revoked_at = models.DateTimeField("revoked", null=True, editable=False)
    from_environment = models.BooleanField(default=False, editable=False)
    person = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        editable=False,
        db_index=False,
        related_name="connections",
    )

    hint = models.CharField("starts with", max_length=12, editable=False)
    digest = models.CharField(max_length=64, db_index=True, editable=False)

    created_at = models.DateTimeField("created", default=timezone.now, editable=False)
    last_used_at = models.DateTimeField("last used", null=True, editable=False)

    objects = KeyQuerySet.as_manager()

    class Meta:
        verbose_name = "API key"
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> State:
        if self.revoked_at or (self.from_environment and not settings.MCP_API_KEY):
            return self.State.REVOKED
        if self.expires_at and self.expires_at <= timezone.now():
            return self.State.EXPIRED
        return self.State.PAUSED if self.paused else self.State.ACTIVE

    @property
    def is_a_connection(self) -> bool:
        """Whether this is a connection. Once its person is deleted, it has no secret either."""
        return bool(self.person_id or (self.pk and not self.hint and not self.from_environment))

    @property
    def expires_soon(self) -> bool:
        left = self.expires_at - timezone.now() if self.expires_at else timedelta.max
        return not self.revoked_at and timedelta() < left <= EXPIRY_NOTICE

    @property
    def overlap_ends_at(self) -> datetime | None:
        """When the last of its earlier secrets stops working. None if it was never rotated."""
        ends = self.earlier_secrets.order_by("valid_until").values_list("valid_until", flat=True)
        return ends.last()

    @property
    def granted_scopes(self) -> list[str]:
        """The key from the environment has `metrics`, and every tool's scope but the personal."""
        if not self.from_environment:
            return list(self.scopes)
        return [*(name for name in offered_scopes() if not SCOPES[name].personal), "metrics"]

    def end_of_secret(self, digest: str) -> datetime | None:
        """When a secret of this key stops working. None if no rotation has replaced it."""
        if self.digest in ("", digest):  # A connection and MCP_API_KEY store no secret here.
            return None
        return self.earlier_secrets.filter(digest=digest).latest("valid_until").valid_until

    def clean(self) -> None:
        if self.name == ENVIRONMENT_NAME and not self.from_environment:
            raise ValidationError({"name": "That name is kept for the key from the environment."})
        for field in ("name", "team", "note"):
            if "\0" in getattr(self, field):  # PostgreSQL refuses NUL in text.
                raise ValidationError({field: "That is not text that can be stored."})
        _check_team(self.team)

    def validate_unique(self, exclude: Collection[str] | None = None) -> None:
        """Allow the name of a revoked key, since `issuing` renames that key before it saves."""
        if ApiKey.objects.filter(name=self.name).exclude(revoked_at=None).exists():
            exclude = {*(exclude or ()), "name"}
        super().validate_unique(exclude)


class EarlierSecret(models.Model):
    """A secret that a rotation replaced. It is kept after its overlap, so a refusal can say why."""

    key = models.ForeignKey(ApiKey, models.CASCADE, related_name="earlier_secrets")
    hint = models.CharField(max_length=12)  # Its first characters, or empty if they are unknown.
    digest = models.CharField(max_length=64, db_index=True)
    valid_until = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"An earlier secret of {self.key}"


class Allowance(models.Model):
    """The scopes, team and limits for a person's connections.

    A person with no row has the default scopes. A new person's row adds the personal scopes.
    """

    person = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True)
    scopes = models.JSONField(default=default_scopes, blank=True)
    team = models.CharField(max_length=100, blank=True, help_text="Usage is summed by team.")
    per_minute = models.PositiveIntegerField(
        "calls a minute", default=PER_MINUTE, help_text="For all of them together. 0: no limit."
    )
    per_day = models.PositiveIntegerField(
        "calls a day", default=PER_DAY, help_text="For all of them together. 0: no limit."
    )

    def __str__(self) -> str:
        return f"The connections of {self.person}"

    def clean(self) -> None:
        _check_team(self.team)


class Owner(models.Model):
    """Whom a family's row belongs to: a key, a person, a team, the user of stdio, or everyone.

    The `of_` methods give an unsaved owner, which is enough to filter by. Call `lock` before a
    write, as that also stores it.
    """

    STDIO, EVERYONE = "stdio", "everyone"

    # The kind and the key's, person's or team's identity, as "key:12", "team:travel" or "everyone".
    id = models.TextField(primary_key=True)
    key = models.OneToOneField(ApiKey, models.CASCADE, null=True, related_name="+")
    person = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+"
    )
    team = models.CharField(max_length=100, blank=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".strip()

    @property
    def kind(self) -> str:
        return self.id.partition(":")[0]

    @property
    def name(self) -> str:
        return str(self.key or self.person or self.team)

    @property
    def is_revoked(self) -> bool:
        return bool(self.key and self.key.revoked_at)

    def check_changeable(self) -> None:
        if self.is_revoked:
            raise Unchangeable(f"The key {self.key} is revoked, and cannot be changed any more.")

    def warning(self) -> str:
        """Say so if this is a team with no members. It may be a typo, or a team yet to be made."""
        if not self.team or self in (teams := self._teams()):
            return ""
        known = f" The teams are: {', '.join(each.team for each in teams[:20])}." if teams else ""
        return f"No key or person is in the team {self.team}, so check its spelling.{known}"

    @property
    def ids(self) -> tuple[str, ...]:
        """The ids of the owners whose rows apply to this one, from its own to everyone's."""
        if self.key:
            return self._and_wider(self.id, self.key.team)
        allowance = Allowance.objects.filter(pk=self.person_id).first() if self.person_id else None
        return self._and_wider(self.id, allowance.team if allowance else "")

    @classmethod
    def of_key(cls, key: ApiKey) -> Self:
        """A connection owns nothing itself, so its owner is its person."""
        return cls.of_person(key.person_id) if key.person_id else cls(f"key:{key.pk}", key=key)

    @classmethod
    def of_person(cls, person_id: int) -> Self:
        return cls(f"person:{person_id}", person_id=person_id)

    @classmethod
    def of_team(cls, team: str) -> Self:
        return cls(f"team:{team.casefold()}", team=team)

    @classmethod
    def named(
        cls, *, key: int | None = None, person: str | None = None, team: str | None = None
    ) -> Self:
        """The owner that one of a key's id, a username or a team names. With none, it is everyone.

        An empty name is refused, so that an unset variable in a script does not mean everyone.
        """
        given = {"key": key, "person": person, "team": team}
        fields = [field for field, value in given.items() if value is not None]
        if len(fields) > 1:
            raise ValidationError({fields[1]: "Give only one of key, person and team."})
        if key is not None:
            if found := ApiKey.objects.filter(pk=key).first():
                return cls.of_key(found)
            raise ValidationError({"key": "No key has that id."})
        if person is not None:
            if user := User.objects.filter(username=person.strip().replace("\0", " ")).first():
                return cls.of_person(user.pk)
            raise ValidationError({"person": "Nobody has that username."})
        if team is None:
            return cls(cls.EVERYONE)
        _check_team(team := team.strip())
        if not 0 < len(team) <= MAX_NAME:
            raise ValidationError(
                {"team": f"Give one line of text, of 1 to {MAX_NAME} characters."}
            )
        return cls.of_team(ApiKey.objects.spelling_of_team(team))

    @classmethod
    def _teams(cls) -> list[Self]:
        """The teams that have a key or a person in them."""
        keys = ApiKey.objects.filter(revoked_at=None)
        teams = {*keys.values_list("team"), *Allowance.objects.values_list("team")}
        return list(dict.fromkeys(cls.of_team(team) for (team,) in sorted(teams) if team))

    @classmethod
    def choices(cls) -> list[Self]:
        """Whom an admin can choose: everyone, each team, key and person, and any stored owner."""
        keys = ApiKey.objects.filter(revoked_at=None)
        owners = [
            *cls.objects.select_related("key", "person"),
            cls(cls.EVERYONE),
            *cls._teams(),
            *(cls.of_key(key) for key in keys if not key.is_a_connection),
            *(cls(f"person:{each.pk}", person=each) for each in User.objects.all()),
        ]
        by_id = {owner.id: owner for owner in owners}
        return sorted(by_id.values(), key=lambda owner: owner.name.casefold())

    @classmethod
    def of_caller(cls, caller: Caller) -> Self:
        caller = caller.on_behalf_of or caller
        key_id = None if caller.person_id else caller.key_id
        return cls(cls.ids_for(caller)[0], key_id=key_id, person_id=caller.person_id)

    @classmethod
    def ids_for(cls, caller: Caller) -> tuple[str, ...]:
        """As `ids`, for a caller. It reads nothing from the database."""
        caller = caller.on_behalf_of or caller
        if caller.person_id:
            return cls._and_wider(f"person:{caller.person_id}", caller.team)
        return cls._and_wider(f"key:{caller.key_id}" if caller.key_id else cls.STDIO, caller.team)

    @classmethod
    def _and_wider(cls, own: str, team: str) -> tuple[str, ...]:
        return (own, f"team:{team.casefold()}", cls.EVERYONE) if team else (own, cls.EVERYONE)

    def lock(self) -> None:
        """Store the owner if it is new, and make other writers wait for this transaction."""
        Owner.objects.bulk_create([self], ignore_conflicts=True)
        Owner.objects.select_for_update().get(pk=self.pk)


def digest_of(secret: str) -> str:
    """Hash a secret for storage and lookup.

    Its 238 random bits need no salt or stretching, and without a pepper the digest survives a
    change of SECRET_KEY.
    """
    return hashlib.sha256(secret.encode()).hexdigest()


def environment_key() -> ApiKey:
    """Get or create the row for MCP_API_KEY. It has no digest, as the value may be guessable."""
    with disable_auditlog():  # No person creates it, so there is no actor to record.
        key, _ = ApiKey.objects.get_or_create(
            name=ENVIRONMENT_NAME,
            defaults={"from_environment": True, "per_minute": 0, "per_day": 0},
        )
    return key


def _check_team(team: str) -> None:
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", team):
        raise ValidationError({"team": "Use one line of text."})
