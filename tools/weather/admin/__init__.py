"""Weather's tabs in the console. Importing the modules registers them."""

from tools.weather.admin import forecasts, places

__all__ = ["forecasts", "places"]
