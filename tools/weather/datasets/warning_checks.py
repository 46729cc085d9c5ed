"""Gets a place's warnings: in full for `get_alerts`, or with a short wait beside a forecast."""

from typing import Any, Literal, NamedTuple

from tools.weather.datasets import alert_routes
from tools.weather.domain.location import Location
from tools.weather.places.resolution import Resolved
from tools.weather.places.results import NamedArea
from tools.weather.sources.registry import warning_source_for
from weathermcp.family import Call, switch_setting
from weathermcp.family.datasets import BackgroundFetch, Served

FORECAST_WARNINGS = switch_setting("FORECAST_WARNINGS", default=True)

WAIT_SECONDS = 0.8  # With the rest of a call's work, the wait for warnings stays under a second.


class WarningCheck(NamedTuple):
    """What is known of a place's warnings, and the fetch of them if one is still running."""

    coverage: Literal["covered", "not_covered", "off"]
    language: str | None = None
    served: Served[Any] | None = None  # None for as long as the warnings are not known.
    fetch: BackgroundFetch[Served[Any]] | None = None
    area_code: str = ""  # The area that the service was asked about. It is empty for a point.

    def finished(self) -> "WarningCheck":
        """Wait briefly for the fetch. Call it after getting the forecast, so the two overlap."""
        if self.fetch is None:
            return self
        return self._replace(served=self.fetch.result_within(WAIT_SECONDS), fetch=None)

    @property
    def is_missing(self) -> bool:
        return self.coverage == "covered" and self.served is None

    @property
    def version(self) -> float | None:
        """A value that changes whenever the warnings may have, for the response cache."""
        return self.served.encoded.fetched_at if self.served else None


_OFF, _NOT_COVERED = WarningCheck("off"), WarningCheck("not_covered")


def in_full(resolved: Resolved, language: str | None, call: Call) -> WarningCheck:
    """Wait for the warnings, for a caller who asked for them. Raises Unavailable."""
    if (source := warning_source_for(resolved.place)) is None:
        return _NOT_COVERED
    code = alert_routes.area_code_for(source, resolved.area, with_states=True)
    served = alert_routes.get(source, resolved.place, language, code, call)
    return WarningCheck("covered", language, served, area_code=code)


def begin(place: Location, language: str | None, area: NamedArea | None = None) -> WarningCheck:
    """Start to get the warnings that go beside a forecast. This neither fails nor waits.

    `area` is the country or region that the place stands for. A whole US state's warnings are too
    many for a forecast, so only the place's own are asked for there.
    """
    if not FORECAST_WARNINGS.value:
        return _OFF
    if (source := warning_source_for(place)) is None:
        return _NOT_COVERED
    code = alert_routes.area_code_for(source, area, with_states=False)
    served, fetch = alert_routes.peek_or_prefetch(source, place, language, code)
    return WarningCheck("covered", language, served, fetch, code)
