"""The scales of air quality and of pollen."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple


class Index(NamedTuple):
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
# Where each level after the first begins, in grains/m³. Weeds trouble people soonest.
POLLEN_THRESHOLDS = {
    **dict.fromkeys(("alder", "birch"), (40, 80, 200)),
    "grass": (30, 50, 150),
    "mugwort": (10, 30, 100),
    "olive": (50, 200, 400),
    "ragweed": (10, 30, 100),
}


def pollen_rank(plant: str, grains: float) -> int:
    """Its place in POLLEN_LEVELS."""
    return bisect_right(POLLEN_THRESHOLDS[plant], grains)
