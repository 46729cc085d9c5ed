"""Weather's tabs in the console. Importing the modules registers them."""

from tools.weather.admin import api, forecasts, missed, places

__all__ = ["api", "forecasts", "missed", "places"]
