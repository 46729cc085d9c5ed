"""Which weather data is cached, where it comes from, and how it is refreshed and deleted."""
