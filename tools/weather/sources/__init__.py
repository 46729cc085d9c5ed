"""A folder for each upstream service, with its client and its simulator."""
