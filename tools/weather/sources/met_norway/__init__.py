"""MET Norway: the second source of forecasts, and the source of Norway's warnings."""
