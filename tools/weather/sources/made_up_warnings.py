"""The simulated warning services all warn of wind, where this hour's made-up gusts are strong."""

import time
from datetime import UTC, datetime

from tools.weather.domain.alerts import Level
from tools.weather.domain.clock import HOUR
from tools.weather.sources import made_up_weather
from weathermcp.family.simulation import Incoming

YELLOW_KMH, ORANGE_KMH = 38, 42
HOURS = 6  # How long each lasts.


def wind_level(call: Incoming, latitude: float, longitude: float) -> Level | None:
    gusts = made_up_weather.hours_at(call, latitude, longitude)(this_hour()).gusts or 0
    return "orange" if gusts >= ORANGE_KMH else "yellow" if gusts >= YELLOW_KMH else None


def this_hour() -> int:
    return int(time.time()) // HOUR * HOUR


def hours_from_now(hours: int) -> str:
    """Counted from the start of this hour."""
    return datetime.fromtimestamp(this_hour() + hours * HOUR, UTC).isoformat()
