"""The scope and the arguments that the weather tools share."""

import re
import time
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from tools.weather.answers import errors, rows
from tools.weather.answers.detail import DETAILS, FEWER_HOURS, Detail, DetailName
from tools.weather.answers.envelope import ExtendedUnits, Provenance, Units
from tools.weather.answers.places import Alternative, NamedPlace, Site, Unused
from tools.weather.answers.warnings import WarningRow
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.limits import Criteria, Limit
from tools.weather.domain.location import HIGHEST_M, LOWEST_M
from tools.weather.domain.problems import Problem
from tools.weather.domain.seasons import Thresholds
from tools.weather.domain.units import SPELLINGS, SYSTEMS, WIND_SPELLINGS, System
from tools.weather.domain.variables import EXTRAS
from tools.weather.profiles import profile, values
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import HOME, SavedPlace
from weathermcp.family import Arguments, Call, ToolError, is_placeholder, scope

# A tool list spells each of these groups out once. What is subtracted stays in every schema.
_MAIN = {"conditions", "temperature", "temperature_min", "temperature_max", "precipitation"}
_FIGURES = [
    rows.FigureRow.__annotations__.keys() - _MAIN,
    rows.INCLUDED_FIGURES,
    rows.SeasonFigures.__annotations__,
]
_REPEATED_FIELDS: dict[str, Sequence[Collection[str]]] = {
    "place": [NamedPlace.model_fields.keys() - {"id", "name"}],
    "alternatives": [Alternative.model_fields.keys() - {"id", "name"}],
    "source": [Provenance.model_fields.keys() - {"stale", "providers"}],
    "warnings": [WarningRow.model_fields.keys() - {"event", "texts"}],
    "units": [
        Units.model_fields.keys() - {"temperature"},
        ExtendedUnits.model_fields.keys() - Units.model_fields.keys(),
    ],
    "hourly": [rows.HourRow.__annotations__.keys() - _MAIN - {"time"}, rows.INCLUDED_VARIABLES],
    **dict.fromkeys(["daily", "totals", "results", "windows", "monthly"], _FIGURES),
}

WEATHER = scope(
    "weather",
    "Weather tools, resources and prompts",
    default=True,
    repeated_fields=_REPEATED_FIELDS,
    # Codex may keep only the first 250 characters, and some clients none. So this text fits in
    # 250, and what a model must know about one tool is in that tool's description.
    instructions=(
        "One call answers a question. Relay its summary, with its place, dates and cautions. Pass "
        "the place as the user named it; for home or here, leave city out. Times are the place's "
        "own: do not convert. A missing warnings field is no all-clear."
    ),
)

MAX_NAME = 200
MAX_SITES = 25
LEAST_BASE_C, MOST_BASE_C, MOST_CAP_C = -5, 30, 50  # For degree days.


def _no_placeholder(text: str) -> str:
    """Refuse a placeholder such as "null", which proxies send for an unused argument.

    Validation then treats the argument as left out. That must happen here, because the text is
    parsed only later, inside the tool.
    """
    if is_placeholder(text):
        raise ValueError("Give a real value.")
    return text


def _midnight_or_no_placeholder(text: str) -> str:
    """As `_no_placeholder`, except that "0" is a real hour."""
    return text if text.strip() == "0" else _no_placeholder(text)


def _at_most(characters: int) -> Any:
    """A limit on length that no real value comes near, and so is not worth a model's tokens."""
    return Field(max_length=characters, json_schema_extra={"maxLength": None})


Text = Annotated[str, AfterValidator(_no_placeholder)]
Name = Annotated[str, _at_most(MAX_NAME)]
When = Annotated[Text | None, _at_most(80)]
Start = Annotated[
    When,
    Field(
        description="Local: YYYY-MM-DD, YYYY-MM-DDTHH:MM (that hour), today (default), friday, "
        "tonight, weekend, next week, next 48 hours, April.",
    ),
]
End = Annotated[When, Field(description="A date is included, a time is not.")]
Days = Annotated[int | None, Field(ge=1, le=16, description="Default: 1 with start, else 3.")]
TimeOfDay = Annotated[
    Annotated[str, AfterValidator(_midnight_or_no_placeholder)] | None,
    _at_most(40),
    Field(description="As 17, 06-11 (end excluded), morning, afternoon, evening, night or all."),
]


def alternative_spellings(spellings: Mapping[str, str]) -> BeforeValidator:
    return BeforeValidator(
        lambda value: (
            spellings.get(value.strip().lower(), value) if isinstance(value, str) else value
        )
    )


def _parse_list(value: Any) -> Any:
    """Accept a list as people and models write it, such as "Dew point, humidity"."""
    items = value.split(",") if isinstance(value, str) and not is_placeholder(value) else value
    if not isinstance(items, list):
        return items
    names = ("_".join(str(item).lower().replace("-", " ").split()) for item in items)
    return list(dict.fromkeys(filter(None, names)))


UnitsName = Annotated[
    Literal["metric", "imperial"] | None,
    alternative_spellings(SPELLINGS),
    Field(description="metric or imperial, if asked."),
]
WindUnit = Annotated[
    Literal["km/h", "mph", "m/s", "kn"] | None,
    alternative_spellings(WIND_SPELLINGS),
    Field(description="km/h, mph, m/s or kn. Set it to lead with wind."),
]
DetailChoice = Annotated[
    DetailName | None,
    alternative_spellings({name: name for name in DETAILS}),
    Field(description="summary (no rows), normal or full."),
]
_INCLUDABLE = (*EXTRAS, "confidence", "degree_days", "normal")
if TYPE_CHECKING:
    Included = str
else:
    Included = Literal[_INCLUDABLE]
Include = Annotated[
    tuple[Included, ...] | None,
    BeforeValidator(_parse_list),
    Field(description=f"Adds {', '.join(_INCLUDABLE)} (of ten years)."),
]


def _language_tag(text: str) -> str:
    try:
        return values.language_of(text)
    except ValueError as error:
        raise ValueError(f"Invalid language. {error}") from None


Language = Annotated[
    Annotated[str, AfterValidator(_language_tag)] | None,
    _at_most(values.MAX_LANGUAGE),
    Field(description="The user's, as en-GB."),
]

Elevation = Annotated[
    float | None,
    Field(
        ge=LOWEST_M, le=HIGHEST_M, description="For a slope or peak. 0 is unset; 1 is sea level."
    ),
]


def _text_as_a_list(cities: Any) -> Any:
    """Take a text as one name, or as several with semicolons between.

    "Leeds, York" could be two places, or one that is near the other, so it is refused.
    """
    if not isinstance(cities, str) or is_placeholder(cities):
        return cities
    if ";" in cities:
        return [name.strip() for name in cities.split(";") if name.strip()]
    if "," in cities and not _ONE_PLACE.fullmatch(cities.strip()):
        raise ValueError(
            'Invalid cities: it should be a list, as ["Nice", "Paris, TX"] for two places, or '
            '["Portland, Oregon"] for one.'
        )
    return [cities]


_ONE_PLACE = re.compile(r"[^,]+, ?[A-Z]{2,3}|[-+0-9. ]+,[-+0-9. ]+")  # "Paris, TX", or a point.
AS_A_LIST = BeforeValidator(_text_as_a_list)


def places_in(cities: Sequence[str], caller: Profile, most: int) -> list[str | SavedPlace]:
    """The places in their order, with each group's in place of its name."""
    places = caller.without_groups(cities)
    if len(places) > most:
        names = [place.name for place in places if isinstance(place, SavedPlace)]
        raise ToolError(
            f"Invalid cities: with its groups that is {len(places)} places, and the most is "
            f"{most}. Name some of them: {errors.some_of(names)}."
        )
    return places


_POINT = ("latitude", "longitude")


class CityOrPoint(Arguments):
    """A place, given by its name or by its coordinates."""

    city: Name | None = Field(
        None,
        description='As "Paris, TX", an airport, peak, postcode or saved name. Default: home.',
    )
    latitude: float | None = Field(None, ge=-90, le=90, description="If no city.")
    longitude: float | None = Field(None, ge=-180, le=180, description="East positive.")

    @model_validator(mode="before")
    @classmethod
    def prefer_city(cls, sent: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        """Choose between a city and coordinates when both were sent. A real city wins."""
        if "city" not in sent and isinstance((info.context or {}).get("city"), str):
            sent = sent | {"city": "null"}  # It was blank, as a proxy fills in an unused text.
        if "city" not in sent or (
            sent.keys().isdisjoint(_POINT) and not is_placeholder(sent["city"])
        ):
            return sent
        no_point = sent | dict.fromkeys(_POINT)
        has_point = not all(is_placeholder(sent.get(name)) for name in _POINT)
        if not is_placeholder(sent["city"]):
            # The coordinates will not be used, so they need not be valid. They become 0, which
            # passes validation and still lets the answer say that they were ignored.
            return sent | dict.fromkeys(_POINT, 0) if has_point else no_point
        # The city is a placeholder. If the coordinates are placeholders too, they are dropped
        # below, because a proxy that fills in every argument does not mean the point 0,0.
        return (sent if has_point else no_point) | {"city": None}


class PointArguments(CityOrPoint):
    """The place that a weather tool is about. If none is given, it is the caller's home."""

    language: Language = None

    def locate(self, call: Call, *unused: Unused) -> Site:
        """Find the place and note it in the request's record. `unused` are ignored arguments."""
        return record_place(self._site(call, unused), call)

    def _site(self, call: Call, unused: tuple[Unused, ...]) -> Site:
        site = profile.of(call).locate(self.city, self.latitude, self.longitude, self.language)
        if self.city and self.latitude is not None:
            unused = ("point", *unused)
        return site._replace(unused=(*site.unused, *unused)) if unused else site


class PlaceArguments(PointArguments):
    units: UnitsName = None

    def system(self, call: Call) -> System:
        return profile.of(call).system(self.units, None)

    @property
    def unused_units(self) -> tuple[Unused, ...]:
        """The note that `units` was ignored, for a tool whose figures have no imperial form."""
        return ("units",) if self.units == "imperial" else ()


class ElevationArguments(PlaceArguments):
    """A place that may have an elevation, for data that depends on it."""

    elevation_m: Elevation = None

    def locate(self, call: Call, *unused: Unused) -> Site:
        metres = self.elevation_m
        # Proxies fill unused numbers with 0, which would give Denver the warmth of the coast.
        zero: tuple[Unused, ...] = ("zero_height",) if metres == 0 else ()
        site = self._site(call, (*zero, *unused))
        return record_place(site.at_height(round(metres) if metres else None), call)


class WeatherArguments(ElevationArguments):
    wind_unit: WindUnit = None

    def system(self, call: Call) -> System:
        return profile.of(call).system(self.units, self.wind_unit)


class DetailArgument(Arguments):
    """For a tool whose answer has rows. As a class's first base, its field is listed last."""

    detail: DetailChoice = None

    def level_of_detail(self, call: Call) -> Detail:
        return profile.of(call).detail(self.detail)


class IncludeArguments(Arguments):
    """For a tool that can add more variables to its rows and totals."""

    include: Include = None
    base_temperature: float | None = Field(None, description="Of degree_days. Default: 18°C, 65°F.")
    cap_temperature: float | None = Field(None, description="Of degree_days, for crops.")

    @property
    def included(self) -> tuple[str, ...]:
        """A base or a cap asks for degree days too, unless it is the 0 that a proxy fills in."""
        names = self.include or ()
        is_implied = (self.base_temperature or self.cap_temperature) and "degree_days" not in names
        return (*names, "degree_days") if is_implied else names

    def thresholds(self, system: System) -> Thresholds | None:
        """The base and the cap in °C, if degree days are included."""
        if "degree_days" not in self.included:
            return None
        unit = system.temperature
        if unit is SYSTEMS["metric"].temperature:  # 0°C is a base for wheat, but 0°F is a filler.
            base = 18 if self.base_temperature is None else self.base_temperature
        else:
            base = unit.to_metric(self.base_temperature or 65)
        cap = unit.to_metric(self.cap_temperature) if self.cap_temperature else None
        # A base of 50 is meant in °F, and one of 10 in °C.
        for name, value, most in (("base", base, MOST_BASE_C), ("cap", cap, MOST_CAP_C)):
            if value is not None and not LEAST_BASE_C <= value <= most:
                raise ToolError(
                    f"Invalid {name}_temperature: it is in {unit.symbol} here, and must be from "
                    f"{unit(LEAST_BASE_C)} to {unit(most)}. For the other scale, set units."
                )
        if cap is not None and cap <= base:
            raise ToolError(
                f"Invalid cap_temperature: it must be above the base, which is {unit.write(base)}."
            )
        return Thresholds(base, cap)


class LimitArguments(Arguments):
    """The limits that a window keeps within, and that a site is checked or watched for."""

    min_temperature: float | None = Field(None, description="Limits are in the user's units.")
    max_temperature: float | None = Field(None, description="Inclusive.")
    min_wind_speed: float | None = Field(None, ge=0, description="Mean.")
    max_wind_speed: float | None = Field(None, ge=0, description="Mean.")
    max_wind_gusts: float | None = Field(None, ge=0, description="At 10 m.")
    max_precipitation: float | None = Field(None, ge=0, description="Hourly. 0 means dry.")
    max_precipitation_probability: float | None = Field(None, ge=0, le=100, description="Percent.")
    max_snowfall: float | None = Field(None, ge=0, description="Hourly, cm or in.")
    max_cloud_cover: float | None = Field(None, ge=0, le=100, description="Percent.")
    max_humidity: float | None = Field(None, ge=1, le=100, description="Percent.")
    max_uv_index: float | None = Field(None, ge=0, description="Index.")
    no_thunderstorm: bool | None = Field(None, description="No lightning.")
    daylight_only: bool = Field(False, description="Sunrise to sunset.")

    @model_validator(mode="after")
    def bounds_are_in_order(self) -> Self:
        for variable in ("temperature", "wind_speed"):
            low, high = getattr(self, f"min_{variable}"), getattr(self, f"max_{variable}")
            if low is not None and high is not None and low > high:
                raise ValueError(f"Invalid min_{variable}: it is above max_{variable}.")
        return self

    def criteria_in(self, system: System) -> Criteria:
        given = ((name, getattr(self, name)) for name in LimitArguments.model_fields)
        limits = [
            Limit.named(name, value)
            for name, value in given
            if name != "daylight_only" and value is not None and value is not False
        ]
        return Criteria(limits, system, self.daylight_only)


class Sites(Arguments):
    cities: Annotated[list[Name] | None, AS_A_LIST] = Field(
        None,
        min_length=1,
        max_length=MAX_SITES,
        description='Each as "Paris, TX", or a saved name or group. Default: home.',
    )
    time_of_day: TimeOfDay = None
    units: UnitsName = None
    wind_unit: Annotated[WindUnit, Field(description="km/h, mph, m/s or kn.")] = None


class SitesAndLimits(LimitArguments, Sites):
    @model_validator(mode="after")
    def zeros_are_meant(self) -> Self:
        """Some proxies fill every unused number with 0. Which of those are meant is not known."""
        unlikely = (
            *(self.min_wind_speed, self.max_wind_speed, self.max_wind_gusts),
            *(self.max_temperature, self.max_cloud_cover, self.max_uv_index),
        )
        if unlikely.count(0) >= 3:
            raise ValueError(
                "Many limits are 0, which no weather could keep within. Leave out the limits that "
                'are not wanted, or send "null" for them.'
            )
        return self

    def locate(self, caller: Profile) -> list[Site | Problem]:
        return caller.locate_all(places_in(self.cities or [HOME], caller, MAX_SITES), None)

    def criteria(self, caller: Profile) -> Criteria:
        return self.criteria_in(caller.system(self.units, self.wind_unit))


def record_place(site: Site, call: Call) -> Site:
    """Note the place in the request's record.

    The record names the place that the weather is fetched for, with any elevation, because the most
    requested places are refreshed ahead of time.
    """
    others = [f"{other.label} ({other.id})" for other in site.resolved.alternatives]
    call.note_place(site.subject.id, site.subject.label, others)
    return site


class OutlookArguments(DetailArgument, PlaceArguments):
    """The arguments of get_air_quality and get_marine, which cover now and a few days ahead."""

    start: When = Field(None, description="Local date or time. Default: now.")
    days: int | None = Field(None, ge=1, le=16, description="Default: 1 with start.")
    time_of_day: TimeOfDay = None

    @property
    def is_now(self) -> bool:
        return not (self.start or self.days or self.time_of_day)

    def asked(self, zone: ZoneInfo, default_days: int, detail: Detail) -> AskedTime:
        sent = TimeArguments(self.start, days=self.days, time_of_day=self.time_of_day)
        # With time_of_day each day has hourly rows, so the default is as short as a forecast's.
        length = asked_time.DEFAULT_DAYS if self.time_of_day else default_days
        asked = asked_time.ahead(time.time(), zone, sent, default_days=length)
        if asked.names_hours:
            detail.check_rows(asked.hour_count, FEWER_HOURS)
        return asked
