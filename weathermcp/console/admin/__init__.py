from weathermcp.console.admin import health, history, keys, people

__all__ = ["health", "history", "keys", "people"]
