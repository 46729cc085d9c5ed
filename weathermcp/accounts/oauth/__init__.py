"""OAuth 2.1 for /mcp, on django-oauth-toolkit ("the toolkit"), with stricter rules of our own."""
