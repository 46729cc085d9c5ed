"""A folder for each upstream: its client, its parser and its simulator."""
