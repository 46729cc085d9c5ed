"""Running the service: `serve`, `stdio` and `doctor`."""
