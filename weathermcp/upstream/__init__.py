"""The one way out to other services: deadline, retries, breaker, budget and what was seen."""
