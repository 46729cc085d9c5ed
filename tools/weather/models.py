from functools import cached_property

from django.db import models
from django.utils import timezone

from tools.weather.domain.location import Location
from tools.weather.domain.names import area_words, key_of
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
    feature = models.TextField(default="PPL", db_default="PPL")  # As in a Location.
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


class Report(models.Model):
    """Weather data as version 1.0 stores it. We only read and prune these rows.

    Ours are StoredData, because a node of that version fails on a form that it does not know.
    """

    place = models.ForeignKey(Place, models.CASCADE, related_name="reports", db_index=False)
    kind = models.CharField(max_length=20)
    variant = models.CharField("dates", max_length=40, blank=True)
    provider = models.CharField(max_length=20)
    fetched_at = models.DateTimeField("fetched")
    data = models.TextField()  # See `datasets.released`.

    class Meta:
        verbose_name = "forecast"
        constraints = [
            models.UniqueConstraint(fields=["place", "kind", "variant"], name="one_report")
        ]

    def __str__(self) -> str:
        return f"{self.kind.capitalize()} for {self.place}"


class Lookup(DemoFlagged):
    """What a name turned out to mean, even when that was nothing."""

    digest = models.CharField(max_length=64)  # Of the name, and of the rules' version.
    findings = models.TextField()
    fresh_until = models.DateTimeField()

    class Meta:
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["digest", "simulated"], name="one_lookup")]

    def __str__(self) -> str:
        return self.digest


# The gazetteer. `migrate` fills these tables from packaged data. They have no foreign key
# constraints, which would double the time that takes.


class City(models.Model):
    geonames_id = models.IntegerField(primary_key=True)
    name = models.TextField()
    key = models.TextField()
    region = models.TextField()
    region_id = models.IntegerField()
    county = models.TextField(db_default="")
    country = models.TextField()
    country_code = models.TextField()
    latitude = models.FloatField()
    longitude = models.FloatField()
    timezone = models.TextField()
    population = models.IntegerField()
    is_district = models.BooleanField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.name

    @property
    def location(self) -> Location:
        return Location(
            id=f"geonames:{self.geonames_id}",
            name=self.name,
            region=self.region,
            region_id=self.region_id,
            county=self.county,
            country=self.country,
            country_code=self.country_code,
            latitude=self.latitude,
            longitude=self.longitude,
            timezone=self.timezone,
            population=self.population,
            is_district=self.is_district,
        )


class CityName(models.Model):
    key = models.TextField()
    city = models.ForeignKey(City, models.DO_NOTHING, db_constraint=False, db_index=False)
    # The key's length, or 0 for a name too obscure to offer as the mending of a typo.
    typo_length = models.SmallIntegerField()

    class Meta:
        default_permissions = []
        indexes = [
            models.Index(fields=["key"], name="city_name_by_key"),
            models.Index(
                fields=["typo_length", "key"],
                condition=models.Q(typo_length__gt=0),
                name="city_name_for_typos",
            ),
        ]

    def __str__(self) -> str:
        return self.key


class Area(models.Model):
    """One name of a country, a region or a county, as a node of version 1.0 reads it.

    We only fill this table. Ours is Territory, because more rows here would change its answers.
    """

    key = models.TextField()
    is_abbreviation = models.BooleanField()
    is_county = models.BooleanField()  # We do not know which cities are in one.
    name = models.TextField()
    country = models.TextField()
    country_code = models.TextField()
    region_id = models.IntegerField()  # 0 for a country.
    region_keys = models.TextField()  # All the region's names in Latin letters.
    population = models.BigIntegerField()  # Of its cities in the gazetteer.
    # Its capital, or else its largest city.
    seat = models.ForeignKey(
        City, models.DO_NOTHING, null=True, db_constraint=False, db_index=False
    )

    class Meta:
        default_permissions = []
        indexes = [models.Index(fields=["key"], name="area_by_key")]

    def __str__(self) -> str:
        return self.name


class Territory(models.Model):
    """A country, a region or a county."""

    class Level(models.IntegerChoices):
        COUNTRY = 0
        REGION = 1
        COUNTY = 2

    id = models.IntegerField(primary_key=True)  # GeoNames', or negative for a group of counties.
    level = models.SmallIntegerField(choices=Level)
    name = models.TextField()
    iso_code = models.TextField()  # Most counties have none.
    country = models.TextField()
    country_code = models.TextField()
    region_id = models.IntegerField()  # Its own, or that of the region that a county is in.
    region_keys = models.TextField()  # All the region's names in Latin letters.
    population = models.BigIntegerField()  # Of the towns that we know in it.
    # Its capital, or else its largest town, as a Location's JSON: many are too small to be a City.
    seat_json = models.TextField()

    class Meta:
        default_permissions = []

    def __str__(self) -> str:
        return self.name

    @property
    def is_country(self) -> bool:
        return self.level == self.Level.COUNTRY

    @property
    def is_county(self) -> bool:
        return self.level == self.Level.COUNTY

    @cached_property
    def seat(self) -> Location | None:
        return Location.model_validate_json(self.seat_json) if self.seat_json else None

    def has_seat(self, town: Location) -> bool:
        return self.seat is not None and self.seat.id == town.id

    def contains(self, location: Location) -> bool:
        return self.shares_region_with(location) and (
            not self.is_county or set(area_words(self.name)) <= set(area_words(location.county))
        )

    def shares_region_with(self, location: Location) -> bool:
        return location.country_code == self.country_code and (
            self.is_country
            or location.region_id == self.region_id
            or key_of(location.region) in self.region_keys.split()
        )


class TerritoryName(models.Model):
    class Standing(models.IntegerChoices):
        OWN = 0
        ALIAS = 1
        FOREIGN = 2  # A country's name in a widely used language.
        RARE = 3  # A country's name in any other language.
        CODE = 4

    key = models.TextField()
    territory = models.ForeignKey(Territory, models.DO_NOTHING, db_constraint=False, db_index=False)
    standing = models.SmallIntegerField(choices=Standing)

    class Meta:
        default_permissions = []
        indexes = [models.Index(fields=["key"], name="territory_name_by_key")]

    def __str__(self) -> str:
        return self.key


class Airport(models.Model):
    code = models.TextField(primary_key=True)  # ICAO's, or a national one where there is none.
    iata = models.TextField()
    metro = models.TextField()  # IATA's code for all the airports of its city.
    name = models.TextField()
    key = models.TextField()  # "londonheathrow"
    short_key = models.TextField()  # "heathrow"
    words = models.TextField()  # Of its name, city and IATA code, each between spaces.
    city = models.TextField()
    region = models.TextField()
    country = models.TextField()
    country_code = models.TextField()
    latitude = models.FloatField()
    longitude = models.FloatField()
    timezone = models.TextField()
    elevation_m = models.IntegerField()
    size = models.IntegerField()  # The population of a town that is about as well known.

    class Meta:
        default_permissions = []
        indexes = [
            models.Index(fields=[field], name=f"airport_by_{field}")
            for field in ("iata", "metro", "key", "short_key")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def location(self) -> Location:
        return Location(
            id=f"airport:{self.code}",
            name=self.name,
            region=self.region,
            country=self.country,
            country_code=self.country_code,
            latitude=self.latitude,
            longitude=self.longitude,
            timezone=self.timezone,
            feature="AIRP",
            elevation_m=self.elevation_m,
        )
