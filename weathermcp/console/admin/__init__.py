"""One module for each tab of the console.

Importing these registers their ModelAdmins. `site` imports the tabs that have no model:
`dashboard`, `usage` and `try_a_tool`.
"""

from weathermcp.console.admin import (
    audit,
    failed_logins,
    health,
    history,
    keys,
    notifications,
    users,
)

__all__ = ["audit", "failed_logins", "health", "history", "keys", "notifications", "users"]
