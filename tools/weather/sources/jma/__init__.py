"""The Japan Meteorological Agency: warnings."""
