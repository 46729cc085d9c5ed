"""The schemas and the wording that the weather tools share."""
