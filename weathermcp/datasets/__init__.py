"""Caches what tool families fetch from upstream services, with failover between sources."""
