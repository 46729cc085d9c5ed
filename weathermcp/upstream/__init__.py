"""Calls to other services, with a deadline, retries, a circuit breaker and quotas."""
