"""One module for each tab of the console.

Importing these registers their ModelAdmins. The tabs that have no model (`dashboard`, `usage` and
`try_a_tool`) are imported by `site`, so that a process that serves no pages does not load them.
"""

from weathermcp.console.admin import audit, failed_logins, health, history, keys, users

__all__ = ["audit", "failed_logins", "health", "history", "keys", "users"]
