"""People: how they sign in, and the connections that they give their MCP clients."""
