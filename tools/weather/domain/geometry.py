"""Distances, and whether a point lies in or near a region.

Shapely could do this, but it needs NumPy, which takes too much memory.
"""

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

EARTH_RADIUS_KM = 6371
KM_PER_DEGREE = math.radians(EARTH_RADIUS_KM)

Point = tuple[float, float]  # Latitude and longitude.


def distance_km(a: Point, b: Point) -> float:
    """The distance between two nearby points, on a flat map. The date line may part them."""
    east = math.radians(math.remainder(a[1] - b[1], 360)) * math.cos(math.radians(a[0]))
    return EARTH_RADIUS_KM * math.hypot(east, math.radians(a[0] - b[0]))


def km_as_degrees(km: float, latitude: float) -> tuple[float, float]:
    """A distance in degrees of latitude, and in degrees of longitude at that latitude."""
    tall = km / KM_PER_DEGREE
    return tall, tall / math.cos(math.radians(latitude))


class Shape:
    """A region made of rings, each a flat list of latitude, longitude, latitude and so on.

    A ring inside another is a hole. A shape must not cross the date line.
    """

    def __init__(self, rings: Iterable[Sequence[float] | bytes]) -> None:
        """A ring may be given as `pack_ring` returns it, and is then not copied."""
        self._rings = [ring if isinstance(ring, bytes) else pack_ring(ring) for ring in rings]
        latitudes, longitudes = (list(chain(*each)) for each in zip(*self._axes(), strict=True))
        self.south, self.north = min(latitudes), max(latitudes)
        self.west, self.east = min(longitudes), max(longitudes)

    def contains(self, point: Point) -> bool:
        """Test by ray casting: a line east from inside crosses an odd number of edges."""
        y, x = point
        if not (self.south <= y <= self.north and self.west <= x <= self.east):
            return False
        crossings = sum(
            x < x1 + (y - y1) / (y2 - y1) * (x2 - x1)
            for y1, x1, y2, x2 in self._edges()
            if (y1 > y) != (y2 > y)
        )
        return crossings % 2 == 1

    def km_from(self, point: Point, *, up_to: float) -> float:
        """0 for a point inside, and infinity for one that is farther than `up_to`."""
        y, x = point
        narrowing = math.cos(math.radians(y))
        gaps = (
            self.south - y,
            y - self.north,
            (self.west - x) * narrowing,
            (x - self.east) * narrowing,
        )
        if max(gaps) * KM_PER_DEGREE > up_to:
            return math.inf
        if self.contains(point):
            return 0
        km = self.km_from_edge(point)
        return km if km <= up_to else math.inf

    def km_from_edge(self, point: Point) -> float:
        y, x = point
        narrowing = math.cos(math.radians(y))
        return KM_PER_DEGREE * min(
            _from_origin(
                complex((x1 - x) * narrowing, y1 - y), complex((x2 - x) * narrowing, y2 - y)
            )
            for y1, x1, y2, x2 in self._edges()
        )

    def along_the_edge(self, degrees: float) -> Iterator[Point]:
        """Yield points along the edge, at most that many degrees apart."""
        for y1, x1, y2, x2 in self._edges():
            steps = math.ceil(math.hypot(y2 - y1, x2 - x1) / degrees)
            for step in range(steps):
                yield y1 + (y2 - y1) * step / steps, x1 + (x2 - x1) * step / steps

    def _edges(self) -> Iterator[tuple[float, float, float, float]]:
        return chain.from_iterable(
            zip(ys, xs, ys[1:] + ys[:1], xs[1:] + xs[:1], strict=True) for ys, xs in self._axes()
        )

    def _axes(self) -> Iterator[tuple[list[float], list[float]]]:
        """Each ring's latitudes and longitudes."""
        for ring in self._rings:
            numbers = array("f", ring).tolist()
            yield numbers[::2], numbers[1::2]


def pack_ring(ring: Sequence[float]) -> bytes:
    """Four bytes for each number, which is exact to about a metre."""
    return array("f", ring).tobytes()


def _from_origin(start: complex, end: complex) -> float:
    """The distance from the origin to the nearest point of a line segment."""
    along = 0 if start == end else (start / (start - end)).real
    return abs(start + min(1, max(0, along)) * (end - start))
