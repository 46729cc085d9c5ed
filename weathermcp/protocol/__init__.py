"""MCP without a transport: its messages and methods, and the declarations of what is served."""
