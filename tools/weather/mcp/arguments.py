"""The scope and the arguments that the weather tools share."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tools.weather.domain.units import SPELLINGS, SYSTEMS, System
from tools.weather.places import resolution
from weathermcp.protocol import Arguments, Call, scope
from weathermcp.protocol.arguments import is_placeholder

WEATHER = scope(
    "weather",
    "Weather tools, resources and prompts",
    default=True,
    instructions=(
        "Each weather question takes one call. Pass the place as the user named it, with any "
        "region or country. Dates and hours go by the place's own clock, so do not convert them. "
        "get_weather: now and the next 24 hours. get_forecast: any day or hour of the next 16 "
        "days, and sunrise and sunset. compare_weather: several cities. get_weather_history: the "
        "past. get_climate: what is typical, and dates over 16 days away. get_air_quality: "
        "pollution and pollen. get_marine: waves and sea temperature. get_alerts: official "
        "warnings. find_place: which places have a name. The summary holds the answer. Tell the "
        "user which place was used, and if the data is stale or simulated."
    ),
)

MAX_NAME = 200


def _no_placeholder(text: str) -> str:
    """Text that is read later is refused now, so that a proxy's "null" counts as left out."""
    if is_placeholder(text):
        raise ValueError("Give a real value.")
    return text


def _midnight_or_no_placeholder(text: str) -> str:
    return text if text.strip() == "0" else _no_placeholder(text)


Text = Annotated[str, AfterValidator(_no_placeholder)]
Name = Annotated[str, Field(max_length=MAX_NAME)]
Start = Annotated[
    Text | None,
    Field(
        max_length=40,
        description="Local date: YYYY-MM-DD, today (default), tomorrow or a weekday; or tonight, "
        "weekend or next week, which set their own length.",
    ),
]
Days = Annotated[
    int | None, Field(ge=1, le=16, description="How many days. Default: 1 with start, else 3.")
]
TimeOfDay = Annotated[
    Annotated[str, AfterValidator(_midnight_or_no_placeholder)] | None,
    Field(max_length=40, description="Local hours: 17, 06-11 (end excluded), 22-06, or all."),
]


def _unit_system(value: Any) -> Any:
    return SPELLINGS.get(value.strip().lower(), value) if isinstance(value, str) else value


UnitsName = Annotated[
    Literal["metric", "imperial"],
    BeforeValidator(_unit_system),
    Field(description="Default: metric."),
]


def _language_tag(text: str) -> str:
    tag = text.strip().replace("_", "-")
    if is_placeholder(tag) or not re.fullmatch("[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", tag):
        raise ValueError("Invalid language. Give a BCP 47 tag, such as de or pt-BR.")
    return tag


Language = Annotated[
    Annotated[str, AfterValidator(_language_tag)] | None,
    Field(max_length=35, description="The user's, if not English, as de or pt-BR."),
]


class AtPlace(Arguments):
    city: Name | None = Field(
        None, description='Name, as "Paris" or "Paris, TX"; a postcode; or a place id.'
    )
    latitude: float | None = Field(None, ge=-90, le=90, description="With longitude, if no city.")
    longitude: float | None = Field(None, ge=-180, le=180, description="East is positive.")
    units: UnitsName = "metric"

    @model_validator(mode="before")
    @classmethod
    def city_wins(cls, sent: dict[str, Any]) -> dict[str, Any]:
        if "city" not in sent:
            return sent
        no_point = sent | {"latitude": None, "longitude": None}
        if not is_placeholder(sent["city"]):
            return no_point
        # A proxy that fills in the city fills in the point too, and nobody meant 0,0.
        if not all(is_placeholder(sent.get(name)) for name in ("latitude", "longitude")):
            return sent | {"city": None}
        # None is also a town in Italy.
        is_a_town = str(sent["city"]).strip().lower() == "none" and "latitude" not in sent
        return no_point if is_a_town else no_point | {"city": None}

    @property
    def system(self) -> System:
        return SYSTEMS[self.units]

    def resolve(self, call: Call) -> resolution.Resolved:
        return resolve(call, self.city, self.latitude, self.longitude)


def resolve(
    call: Call, city: str | None, latitude: float | None = None, longitude: float | None = None
) -> resolution.Resolved:
    """Find the place, and note it for the call's record."""
    resolved = resolution.resolve(city, latitude, longitude)
    call.note_place(resolved.place.id, resolved.place.label)
    return resolved
