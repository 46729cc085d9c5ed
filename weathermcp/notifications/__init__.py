"""Tells owners of what a family has noticed: through their channels, and as MCP events."""
