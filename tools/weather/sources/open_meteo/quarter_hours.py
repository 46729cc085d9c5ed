"""Open-Meteo's precipitation by the quarter of an hour: where a model has it, and how to read it.

Everywhere else Open-Meteo splits each hour into four equal parts, and its reply does not say so.
"""

import time

from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Nowcast
from tools.weather.sources.open_meteo import parser

STEP_SECONDS = 15 * 60
BLOCKS = {"minutely_15": {"precipitation": "precipitation"}}
# The first step is the last that has ended. Ten more reach two hours ahead while a copy is fresh.
STEPS = 11
PARAMS = {"forecast_minutely_15": STEPS}

# Each is a south, north, west and east edge, well inside a model's grid. They leave out the areas
# where Open-Meteo prefers an hourly model: Britain from 49.9°N, the Low Countries and the Rhineland
# from 49.35°N and up to 7.66°E, and Scandinavia from 54.9°N.
NATIVE_AREAS = (
    (25.0, 49.3, -123.3, -74.0),  # HRRR: most of the contiguous United States,
    (39.0, 48.5, -125.0, -66.9),  # and the rest of its coasts.
    (42.3, 49.3, -5.2, 8.2),  # AROME, or ICON-D2 where that reaches: France.
    (44.2, 54.8, 7.75, 17.2),  # ICON-D2: central Europe.
)


def is_native(place: Location) -> bool:
    latitude, longitude = place.latitude, place.longitude
    for south, north, west, east in NATIVE_AREAS:  # Every get_weather asks, and `any` is slower.
        if south <= latitude <= north and west <= longitude <= east:
            return True
    return False


def parse(document: parser.Json) -> Nowcast:
    """An amount covers the 15 minutes that end at its label."""
    block, steps = document["minutely_15"], []
    for label, amount in zip(block["time"][:STEPS], block["precipitation"][:STEPS], strict=True):
        end = parser.instant(label, document)
        steps.append((end - STEP_SECONDS, end, amount and amount * HOUR / STEP_SECONDS))
    return Nowcast(issued_at=time.time(), steps=steps)
