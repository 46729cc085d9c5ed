"""The admin site and its dashboard."""
