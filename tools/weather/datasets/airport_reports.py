"""What airports measure and forecast, and how long that is kept."""

from tools.weather.datasets.storing import WeatherDataset
from tools.weather.domain.aviation import LatestMetar, LatestTaf
from tools.weather.domain.clock import HOUR
from tools.weather.sources.aviation_weather import client

# Reports come once or twice an hour, but a sudden change brings an extra one at any time.
OBSERVATIONS = WeatherDataset(
    "observations",
    "The latest observation",
    [client.METAR_SOURCE],
    lambda: 3 * 60,
    lambda: 3 * HOUR,
    form=LatestMetar,
)
# The variant is the station's id.
AIRPORT_FORECASTS = WeatherDataset(
    "airport forecast",
    "The airport's forecast",
    [client.TAF_SOURCE],
    lambda: 10 * 60,
    lambda: 6 * HOUR,
    form=LatestTaf,
)
