"""The scales of air quality and of pollen."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple


class Index(NamedTuple):
    """An air quality index: the upper bound of each category but the last, and their names."""

    upper_bounds: tuple[int, ...]
    categories: tuple[str, ...]

    def category(self, value: float) -> str:
        return self.categories[bisect_left(self.upper_bounds, round(value))]


INDEXES = {
    "us_aqi": Index(
        (50, 100, 150, 200, 300),
        (
            "good",
            "moderate",
            "unhealthy for sensitive groups",
            "unhealthy",
            "very unhealthy",
            "hazardous",
        ),
    ),
    "european_aqi": Index(
        (20, 40, 60, 80, 100), ("good", "fair", "moderate", "poor", "very poor", "extremely poor")
    ),
}

POLLEN_LEVELS = ("low", "moderate", "high", "very high")
# The counts, in grains/m³, at which each level after the first begins.
POLLEN_THRESHOLDS = {
    **dict.fromkeys(("alder", "birch"), (40, 80, 200)),
    "grass": (30, 50, 150),
    "mugwort": (10, 30, 100),
    "olive": (50, 200, 400),
    "ragweed": (10, 30, 100),
}
PLANTS = tuple(POLLEN_THRESHOLDS)


def pollen_rank(plant: str, grains: float) -> int:
    """The index in POLLEN_LEVELS of that many grains/m³."""
    return bisect_right(POLLEN_THRESHOLDS[plant], grains)
