"""A folder for each upstream service. `registry` lists those of forecasts and of warnings."""
