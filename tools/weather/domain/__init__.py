"""Weather as plain data and functions. Nothing here uses Django, or writes prose."""
