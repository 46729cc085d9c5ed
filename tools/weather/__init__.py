"""Weather tools: places, providers, and the cache between them."""
