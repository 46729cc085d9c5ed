from datetime import datetime

from django.db import models
from django.utils import timezone

from tools.weather.domain.location import Location
from weathermcp.family.datasets import StoredData
from weathermcp.family.simulation import DemoFlagged
from weathermcp.family.storage import Owner


class Place(DemoFlagged):
    """Somewhere that weather has been fetched for, or that an admin has pinned."""

    identifier = models.CharField("id", max_length=60)
    name = models.TextField()
    region = models.TextField(blank=True)
    country = models.TextField(blank=True)
    country_code = models.TextField(blank=True)
    latitude = models.FloatField()
    longitude = models.FloatField()
    stored_at = models.DateTimeField(default=timezone.now)
    timezone = models.TextField("time zone")
    feature = models.TextField(default="PPL", db_default="PPL")  # A GeoNames feature code.
    elevation_m = models.IntegerField(null=True, blank=True)
    pinned = models.BooleanField(default=False, help_text="Kept fresh whatever the demand.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["identifier", "simulated"], name="one_place")
        ]

    def __str__(self) -> str:
        return self.location.label

    @property
    def location(self) -> Location:
        return Location(
            id=self.identifier,
            name=self.name,
            region=self.region,
            country=self.country,
            country_code=self.country_code,
            latitude=self.latitude,
            longitude=self.longitude,
            timezone=self.timezone,
            feature=self.feature,
            elevation_m=self.elevation_m,
        )


class Report(StoredData):
    """Stored weather, under the name that gives the Forecasts tab its URL and its permissions."""

    class Meta:
        proxy = True
        verbose_name = "forecast"


class Lookup(DemoFlagged):
    """The stored result of a place search, even of one that found nothing."""

    digest = models.CharField(max_length=64)  # See `lookups.digest`.
    findings = models.TextField()  # A `SearchResult`, as JSON.
    fresh_until = models.DateTimeField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["digest", "simulated"], name="one_lookup")]

    def __str__(self) -> str:
        return self.digest


class Preferences(models.Model):
    """The defaults of one key, one person or the user of stdio. An empty field has no value."""

    owner = models.OneToOneField(Owner, models.CASCADE, primary_key=True, related_name="+")
    home = models.JSONField(null=True)  # A Location, so that a later search cannot move it.
    home_elevation_m = models.IntegerField(null=True)
    units = models.TextField(blank=True)
    wind_unit = models.TextField(blank=True)
    country = models.TextField(blank=True)
    language = models.TextField(blank=True)
    detail = models.TextField(blank=True)

    class Meta:
        default_permissions = []
        verbose_name_plural = "preferences"

    def __str__(self) -> str:
        return f"The preferences of {self.owner}"


class NamedPlace(models.Model):
    """A place that its owner has saved under a name of their own, such as "Site 4"."""

    owner = models.ForeignKey(Owner, models.CASCADE, db_index=False, related_name="+")
    name = models.TextField()
    folded_name = models.TextField()  # What a caller's text is compared with.
    group = models.TextField(blank=True)
    place = models.JSONField()  # A Location, so that a later search cannot move it.
    elevation_m = models.IntegerField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "folded_name"], name="one_name_an_owner")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def location(self) -> Location:
        return Location.model_validate(self.place)


class Watch(DemoFlagged):
    """A saved check of limits, which the worker repeats. See `tools.weather.watches`."""

    owner = models.ForeignKey(Owner, models.CASCADE, db_index=False, related_name="+")
    # The key or connection that made it, towards whose usage its forecasts count.
    key = models.ForeignKey("keys.ApiKey", models.SET_NULL, null=True, related_name="+")
    name = models.TextField()
    folded_name = models.TextField()
    terms = models.JSONField()  # A `Terms`.
    state = models.JSONField(default=list)  # A `SiteState` for each site.
    revision = models.BigIntegerField(default=0)  # Goes up by one with each change of the state.
    status = models.TextField(default="unknown")
    seen = models.TextField(blank=True)  # What the latest look found, in words.
    stopped = models.TextField(blank=True)  # Why its owner may not watch for now.
    created_at = models.DateTimeField()
    # These two begin at `created_at`.
    looked_at = models.DateTimeField()  # The latest look, even a failed one.
    checked_at = models.DateTimeField()  # Every site has been checked then, or since.

    class Meta:
        default_permissions = ["view", "delete"]
        verbose_name_plural = "watches"
        constraints = [
            models.UniqueConstraint(fields=["owner", "folded_name", "simulated"], name="one_watch")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def last_checked(self) -> datetime | None:
        return self.checked_at if self.checked_at > self.created_at else None
