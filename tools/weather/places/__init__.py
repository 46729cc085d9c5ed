"""From what a caller wrote to the place that they meant."""
