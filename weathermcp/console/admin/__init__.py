from weathermcp.console.admin import audit, health, history, keys, lockouts, people

__all__ = ["audit", "health", "history", "keys", "lockouts", "people"]
