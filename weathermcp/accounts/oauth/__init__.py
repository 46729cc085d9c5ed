"""OAuth 2.1 for /mcp. django-oauth-toolkit speaks the protocol, and this narrows what it allows."""
