from weathermcp.console.admin import audit, health, history, keys, lockouts, people, sign_in

__all__ = ["audit", "health", "history", "keys", "lockouts", "people", "sign_in"]
