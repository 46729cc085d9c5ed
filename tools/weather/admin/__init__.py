"""Places and their stored data, in the console."""

from tools.weather.admin import places, stored

__all__ = ["places", "stored"]
