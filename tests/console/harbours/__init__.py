"""A tool family that uses every way of adding to the console and the API. It has no model."""
