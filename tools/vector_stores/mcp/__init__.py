"""What the family offers over MCP."""

from importlib import import_module

# Importing a module declares what is in it. This is the order of the tool list.
for _module in ("stores", "files"):
    import_module(f"{__name__}.{_module}")
