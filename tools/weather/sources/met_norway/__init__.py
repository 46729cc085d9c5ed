"""MET Norway: the fallback for forecasts, and the source of Norway's warnings."""
