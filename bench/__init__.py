"""Benchmarks. `bin/bench` runs them, and docs/contributing/performance.md holds the figures."""
