"""The scopes of the admin API."""

from collections.abc import Collection

from weathermcp.protocol import scope
from weathermcp.protocol.scopes import SCOPES

ADMIN_READ = scope("admin:read", "Read keys, history, usage and changes by API", gives_way=True)
ADMIN_WRITE = scope("admin:write", "Also create, change and revoke keys by API", gives_way=True)


def admin_scopes_in(names: Collection[str]) -> set[str]:
    """Those that open the admin API. A family's own scope of the same name does not."""
    ours = (each for each in (ADMIN_READ, ADMIN_WRITE) if SCOPES[each.name] is each)
    return {each.name for each in ours if each.name in names}
