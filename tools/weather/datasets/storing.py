"""How weather is kept: packed, by place, and beside the table that version 1.0 wrote to."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from django.db.models import Exists, OuterRef, QuerySet

from tools.weather.datasets import codec, feeds
from tools.weather.domain.alerts import Alerts
from tools.weather.domain.location import Location, height_of
from tools.weather.domain.readings import Readings
from tools.weather.models import Place, Report
from tools.weather.sources.eccc import client as eccc
from weathermcp.datasets import cache
from weathermcp.datasets.declarations import Dataset, Encoded
from weathermcp.datasets.models import StoredData
from weathermcp.family.simulation import is_demo

R = TypeVar("R", bound=Readings)

LONGEST_EXPIRY_SECONDS = 3600  # Caps a source's Expires header, so no all-clear lasts longer.


@dataclass(frozen=True, eq=False)
class WeatherDataset(Dataset[Location, R]):
    form: type[R] = field(kw_only=True)

    def encode(self, data: R) -> bytes:
        return codec.encode(data)

    def decode(self, encoded: bytes) -> R:
        return codec.decode(self.form, encoded)

    def kept_elsewhere(self, subject: Location, variant: str) -> Encoded | None:
        """What a node of version 1.0 has stored since the upgrade began."""
        if height_of(subject) is not None:  # It would have fetched it at the ground's height.
            return None
        rows = Report.objects.filter(
            place__identifier=subject.id,
            place__simulated=is_demo(),
            kind=self.name,
            variant=variant,
        )
        for provider, fetched_at, data in rows.values_list("provider", "fetched_at", "data"):
            return Encoded(provider, fetched_at.timestamp(), data.encode())
        return None

    def after_storing(self, subjects: Sequence[Location]) -> None:
        save_places(subjects)


@dataclass(frozen=True, eq=False)
class AlertsDataset(WeatherDataset[Alerts]):
    def has_not_expired(self, encoded: Encoded) -> bool:
        is_recent = encoded.is_younger_than(LONGEST_EXPIRY_SECONDS)
        return is_recent and time.time() < self.decode(encoded.data).expires

    def is_outdated(self, encoded: Encoded) -> bool:
        """Canada's alerts stand until they expire, which some stored rows do not record."""
        if encoded.provider != eccc.ALERTS_SOURCE.provider:
            return False
        return any(each.ends and not each.expires for each in self.decode(encoded.data).alerts)


def save_places(places: Sequence[Location]) -> list[Place]:
    details = (
        *("name", "region", "country", "country_code", "latitude", "longitude", "timezone"),
        *("feature", "elevation_m"),
    )
    return Place.objects.bulk_create(
        [
            Place(identifier=place.id, **{name: getattr(place, name) for name in details})
            for place in places
        ],
        update_conflicts=True,
        unique_fields=["identifier", "simulated"],
        update_fields=[*details, "stored_at"],
    )


def purge(rows: QuerySet[StoredData]) -> int:
    """Remove the rows, and what version 1.0 stored in their place. Returns how many there were."""
    same = rows.filter(
        subject=OuterRef("place__identifier"),
        simulated=OuterRef("place__simulated"),
        dataset=OuterRef("kind"),
        variant=OuterRef("variant"),
    )
    Report.objects.filter(Exists(same)).delete()
    deleted, _ = rows.delete()
    cache.in_memory.invalidate()
    feeds.in_memory.invalidate()
    return deleted


def purge_places(places: QuerySet[Place]) -> int:
    Report.objects.filter(place__in=places.values("pk")).delete()
    return purge(StoredData.objects.in_this_mode().filter(subject__in=places.values("identifier")))
