"""Which weather data is kept, where it comes from, and how it is packed and refreshed."""
