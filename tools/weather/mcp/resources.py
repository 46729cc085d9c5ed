"""The weather resources: a city's current weather, and the list of data sources."""

from tools.weather import gazetteer
from tools.weather.answers.envelope import cautions
from tools.weather.mcp.arguments import WEATHER
from tools.weather.mcp.get_weather import CurrentWeatherArguments, get_weather
from weathermcp.family import Call, resource
from weathermcp.protocol.schemas import validate

SOURCES = """\
# Where the data comes from

| Data | Source | Licence |
|---|---|---|
| Forecasts | National weather services, through [Open-Meteo](https://open-meteo.com) | CC BY 4.0 |
| Past weather | Copernicus Climate Change Service (ERA5), ECMWF, through Open-Meteo | CC BY 4.0 |
| Forecasts while Open-Meteo is down; warnings for Norway | MET Norway | CC BY 4.0, NLOD 2.0 |
| Radar for the next two hours in the Nordic countries | MET Norway | CC BY 4.0, NLOD 2.0 |
| Air quality and pollen | Copernicus CAMS ENSEMBLE, through Open-Meteo | CC BY 4.0 |
| Confidence in a forecast | ECMWF, through Open-Meteo | CC BY 4.0 |
| The sea | Météo-France, Copernicus Marine Service, DWD, ECMWF, through Open-Meteo | CC BY 4.0 |
| Warnings for the United States | US National Weather Service | Public domain |
| Warnings for Europe | EUMETNET members, through www.meteoalarm.org | CC BY 4.0, and its terms |
| Outlines of MeteoAlarm's regions | EUMETNET members | CC BY 4.0 |
| Warnings for Canada | Environment and Climate Change Canada | Its own open licence |
| Warnings for Japan | Japan Meteorological Agency, edited | Public Data License 1.0 |
| Warnings from national CAP feeds | The service that each answer names | Mostly CC BY 4.0 |
| Airport observations and forecasts | NOAA Aviation Weather Center | Public domain |
| Places | GeoNames, directly and through Open-Meteo | CC BY 4.0 |
| Airports | airportsdata | MIT |
| Countries' names in other languages | Unicode CLDR | Unicode License v3 |
| Landmarks and addresses, if switched on | OpenStreetMap contributors, through Photon | ODbL |
| Time zones of coordinates | OpenStreetMap contributors | ODbL |

The data is adapted: units are converted, and hours are summed into local days.
CC BY 4.0 is at https://creativecommons.org/licenses/by/4.0/.
"""


@resource(
    "weather://current/{city}",
    scope=WEATHER,
    complete={"city": gazetteer.complete},
    tools=["get_weather"],
)
def current_weather(city: str, call: Call) -> str:
    """The weather in a city now and for the next 24 hours."""
    weather = get_weather(validate(CurrentWeatherArguments, {"city": city}), call)
    weather.add_to_record(call)
    return weather.as_text()


@resource("weather://sources", scope=WEATHER, mime_type="text/markdown")
def sources() -> str:
    """Where the weather data comes from, and its licences."""
    return "\n\n".join([*cautions(None), SOURCES])
