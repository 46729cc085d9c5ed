"""Weather's tabs in the console. Importing the modules registers them."""

from tools.weather.admin import api, forecasts, places

__all__ = ["api", "forecasts", "places"]
