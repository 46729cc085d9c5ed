"""For a family's management commands: their base, and the flags that name an owner."""

from weathermcp.keys.commands import ActionCommand, add_owner_flags, owner_in

__all__ = ["ActionCommand", "add_owner_flags", "owner_in"]
