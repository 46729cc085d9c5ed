"""Running the service: `serve`, `stdio`, `doctor`, and the host for the simulators."""
