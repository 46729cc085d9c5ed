from django.db import models
from django.utils import timezone

from tools.weather.domain.location import Location
from weathermcp.family.datasets import StoredData
from weathermcp.family.simulation import DemoFlagged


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
