"""The arguments that name a place, and finding it."""

from typing import Any

from pydantic import Field, model_validator

from tools.weather.answers.frame import Site, Unused
from tools.weather.domain.location import forecast_location
from tools.weather.domain.units import System, system_of
from tools.weather.mcp.arguments import Language, Name, UnitsName, WindUnit
from tools.weather.places import resolution
from weathermcp.family import Arguments, Call
from weathermcp.protocol.arguments import is_placeholder

_POINT = ("latitude", "longitude")


class AtPoint(Arguments):
    city: Name | None = Field(
        None,
        description='As "Paris, TX", "ORD", "Ben Nevis", a postcode or an id.',
    )
    latitude: float | None = Field(None, ge=-90, le=90, description="With longitude, if no city.")
    longitude: float | None = Field(None, ge=-180, le=180, description="East is positive.")
    language: Language = None

    @model_validator(mode="before")
    @classmethod
    def city_wins(cls, sent: dict[str, Any]) -> dict[str, Any]:
        if "city" not in sent or (
            sent.keys().isdisjoint(_POINT) and not is_placeholder(sent["city"])
        ):
            return sent
        no_point = sent | dict.fromkeys(_POINT)
        has_point = not all(is_placeholder(sent.get(name)) for name in _POINT)
        if not is_placeholder(sent["city"]):
            # The point is not used, so it need not be valid. The answer only says that it was sent.
            return sent | dict.fromkeys(_POINT, 0) if has_point else no_point
        # A proxy that fills in the city fills in the point too, and nobody meant 0,0.
        if has_point:
            return sent | {"city": None}
        # None is also a town in Italy.
        is_a_town = str(sent["city"]).strip().lower() == "none" and "latitude" not in sent
        return no_point if is_a_town else no_point | {"city": None}

    def locate(self, call: Call, *unused: Unused) -> Site:
        """For data that is the same at any height."""
        resolved = self._resolved()
        return noted(Site(resolved, resolved.place, (*self._unused_point(), *unused)), call)

    def _resolved(self) -> resolution.Resolved:
        return resolution.resolve(self.city, self.latitude, self.longitude, self.language)

    def _unused_point(self) -> tuple[Unused, ...]:
        return ("point",) if self.city and self.latitude is not None else ()


class AtPlace(AtPoint):
    units: UnitsName = "metric"

    @property
    def system(self) -> System:
        return system_of(self.units, None)

    @property
    def unused_units(self) -> tuple[Unused, ...]:
        """For a tool whose figures have one form."""
        return () if self.units == "metric" else ("units",)


class AtHeight(AtPlace):
    elevation_m: float | None = Field(None, ge=-500, le=9000, description="For a slope or summit.")

    def locate(self, call: Call, *unused: Unused) -> Site:
        resolved, metres = self._resolved(), self.elevation_m
        # Proxies fill unused numbers with 0, which would give Denver the warmth of the coast.
        zero: tuple[Unused, ...] = ("zero_height",) if metres == 0 else ()
        subject = forecast_location(resolved.place, round(metres) if metres else None)
        return noted(Site(resolved, subject, (*self._unused_point(), *zero, *unused)), call)


class WithWind(AtHeight):
    wind_unit: WindUnit = None

    @property
    def system(self) -> System:
        return system_of(self.units, self.wind_unit)


def noted(site: Site, call: Call) -> Site:
    """The call's record names what the weather is fetched for, so that demand refreshes it."""
    rivals = [f"{rival.label} ({rival.id})" for rival in site.resolved.alternatives]
    call.note_place(site.subject.id, site.subject.label, rivals)
    return site
