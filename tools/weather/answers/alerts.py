"""The official warnings that are in force."""

import textwrap
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.answers.frame import PlaceAnswer, frame
from tools.weather.domain import clock
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Alert, Alerts
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served

SEVERITIES = ("Extreme", "Severe", "Moderate", "Minor")

MAX_ALERTS = 20
TEXT_BUDGET = 1000  # Characters of description and instruction, shared among the alerts.


class AlertRow(BaseModel):
    id: str
    event: str
    severity: str
    headline: str | None = None
    area: str | None = None
    starts: str | None = None
    ends: str | None = None
    description: str | None = None
    instruction: str | None = None

    def as_text(self) -> str:
        times = f"from {self.starts or 'now'} until {self.ends or 'further notice'}"
        title = f"{self.event} ({self.severity}), {times}"
        return "\n".join(filter(None, [title, self.area, self.description, self.instruction]))


class AlertsAnswer(PlaceAnswer):
    status: Literal["active", "none", "not_covered"]
    alerts: list[AlertRow] = []

    def details(self) -> Iterator[str]:
        return (alert.as_text() for alert in self.alerts)


def alerts_answer(resolved: Resolved, served: Served[Alerts] | None) -> AlertsAnswer:
    """Nothing is served for a place that no source covers."""
    place = resolved.place
    if served is None or not served.data.is_covered:
        summary = (
            f"{place.label} is not covered: alerts are available only for the United States and "
            "Norway. This is not an all-clear, so check the national weather service."
        )
        return AlertsAnswer(**frame(resolved, served, summary), status="not_covered")

    alerts = sorted(filter(_is_in_force, served.data.alerts), key=_urgency)
    if not alerts:
        summary = f"{place.label}: no weather alerts are in force."
        return AlertsAnswer(**frame(resolved, served, summary), status="none")
    shown = alerts[:MAX_ALERTS]
    summary = wording.sentences(
        f"{place.label}: {wording.counted(len(alerts), 'active alert')}:",
        "; ".join(dict.fromkeys(_in_words(alert, place) for alert in shown)) + ".",
        f"Only the {MAX_ALERTS} most severe are shown." if len(alerts) > MAX_ALERTS else "",
    )
    rows = [_row(alert, place, max(80, TEXT_BUDGET // (2 * len(shown)))) for alert in shown]
    return AlertsAnswer(**frame(resolved, served, summary), status="active", alerts=rows)


def _is_in_force(alert: Alert) -> bool:
    return alert.ends is None or alert.ends.timestamp() > time.time()


def _urgency(alert: Alert) -> int:
    return SEVERITIES.index(alert.severity) if alert.severity in SEVERITIES else len(SEVERITIES)


def _in_words(alert: Alert, place: Location) -> str:
    until = f" until {alert.ends.astimezone(place.zone):%A %H:%M}" if alert.ends else ""
    return alert.event + until


def _row(alert: Alert, place: Location, room: int) -> AlertRow:
    def short(text: str | None, width: int) -> str | None:
        return textwrap.shorten(text, width, placeholder=" […]") if text else None

    def local(moment: datetime | None) -> str | None:
        return clock.iso(moment.timestamp(), place.zone) if moment else None

    return AlertRow(
        id=alert.id[:200],
        event=alert.event[:100],
        severity=alert.severity[:20],
        headline=short(alert.headline, 160),
        area=short(alert.area, 80),
        starts=local(alert.starts),
        ends=local(alert.ends),
        description=short(alert.description, room),
        instruction=short(alert.instruction, room),
    )
