"""Open-Meteo's place search."""
