"""Open-Meteo: forecasts, the archive, air quality and the sea."""
