"""The scopes of the admin API."""

from collections.abc import Collection

from weathermcp.protocol.scopes import scope

ADMIN_READ = scope("admin:read", "Read keys, history, usage and changes by API")
ADMIN_WRITE = scope("admin:write", "Also create, change and revoke keys by API")


def admin_scopes_in(names: Collection[str]) -> set[str]:
    """Return the names that open the admin API. A family's scope of the same name does not."""
    ours = (each for each in (ADMIN_READ, ADMIN_WRITE) if not each.is_replaced)
    return {each.name for each in ours if each.name in names}
