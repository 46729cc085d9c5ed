"""aviationweather.gov: what airports measure, and their own forecasts."""
