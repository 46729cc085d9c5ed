"""The airports of the airportsdata package."""
