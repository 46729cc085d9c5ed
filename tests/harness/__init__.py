"""What the tests and benchmarks run the service with."""
