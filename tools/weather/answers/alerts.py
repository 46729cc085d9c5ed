"""The official warnings that are in force, or still to come."""

import textwrap
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from tools.weather.answers import times, wording
from tools.weather.answers.frame import PlaceAnswer, Site, frame
from tools.weather.domain import clock
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Alert, Alerts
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
    expires: str | None = None
    description: str | None = None
    instruction: str | None = None

    def as_text(self) -> str:
        until = f" until {self.ends}" if self.ends else ", with no end given"
        expiry = f"; the message expires {self.expires}" if self.expires else ""
        title = f"{self.event} ({self.severity}), from {self.starts or 'now'}{until}{expiry}"
        return "\n".join(filter(None, [title, self.area, self.description, self.instruction]))


class AlertsAnswer(PlaceAnswer):
    status: Literal["active", "none", "not_covered"]
    alerts: list[AlertRow] = []

    def details(self) -> Iterator[str]:
        return (alert.as_text() for alert in self.alerts)


def alerts_answer(
    site: Site, served: Served[Alerts] | None, *, is_whole_area: bool
) -> AlertsAnswer:
    """Nothing is served for a place that no source covers."""
    place, area = site.place, site.resolved.area
    subject, scope = place.label, ""
    if area and is_whole_area:
        subject, scope = f"All of {area.name}", f"Times are those of {place.name}."
        kept = tuple(each for each in site.resolved.remarks if not each.code.startswith("seat_of"))
        site = site._replace(resolved=site.resolved._replace(remarks=kept))
    elif area or place.kind in ("area", "island", "park"):
        scope = f"This is for one point, and is not an all-clear for all of {(area or place).name}."
    elif place.country_code == "US" and place.name.removesuffix(" City") == place.region:
        scope = f"This is for the city. Ask for {place.region} state to get all of the state's."
    if served is None or not served.data.is_covered:
        summary = (
            f"{place.label} is not covered: alerts are available only for the United States and "
            "Norway. This is not an all-clear, so check the national weather service."
        )
        return AlertsAnswer(**frame(site, served, summary), status="not_covered")

    alerts = sorted(filter(_is_in_force, served.data.alerts), key=_urgency)
    if not alerts:
        when = times.moment(served.encoded.fetched_at, place.zone)
        summary = wording.sentences(f"{subject}: no weather alerts are in force on {when}.", scope)
        is_unsure = area and not is_whole_area
        return AlertsAnswer(
            **frame(site, served, summary), status="not_covered" if is_unsure else "none"
        )
    shown, later = alerts[:MAX_ALERTS], sum(map(_is_to_come, alerts))
    counts = [
        wording.counted(len(alerts) - later, "active alert") if later < len(alerts) else "",
        f"{wording.counted(later, 'alert')} still to come" if later else "",
    ]
    summary = wording.sentences(
        f"{subject}: {' and '.join(filter(None, counts))}:",
        "; ".join(dict.fromkeys(_in_words(alert, place) for alert in shown)) + ".",
        f"Only the {MAX_ALERTS} most severe are shown." if len(alerts) > MAX_ALERTS else "",
        scope,
    )
    rows = [_row(alert, place, max(80, TEXT_BUDGET // (2 * len(shown)))) for alert in shown]
    return AlertsAnswer(**frame(site, served, summary), status="active", alerts=rows)


def _is_to_come(alert: Alert) -> bool:
    return alert.starts is not None and alert.starts.timestamp() > time.time()


def _is_in_force(alert: Alert) -> bool:
    return alert.ends is None or alert.ends.timestamp() > time.time()


def _urgency(alert: Alert) -> int:
    return SEVERITIES.index(alert.severity) if alert.severity in SEVERITIES else len(SEVERITIES)


def _in_words(alert: Alert, place: Location) -> str:
    def at(moment: datetime) -> str:
        return times.moment(moment.timestamp(), place.zone)

    words = alert.event + (
        f" from {at(alert.starts)}" if alert.starts and _is_to_come(alert) else ""
    )
    if alert.ends:
        return f"{words} until {at(alert.ends)}"
    return words + (
        f" (no end is given; the message expires {at(alert.expires)})" if alert.expires else ""
    )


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
        expires=local(alert.expires),
        description=short(alert.description, room),
        instruction=short(alert.instruction, room),
    )
