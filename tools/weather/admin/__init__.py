"""Weather's tabs in the console. Importing the modules registers them."""

from tools.weather.admin import api, forecasts, missed, named_places, places, preferences, watches

__all__ = ["api", "forecasts", "missed", "named_places", "places", "preferences", "watches"]
