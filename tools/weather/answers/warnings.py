"""The official warnings that a forecast carries. What is not known is never told as none."""

import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.weather.answers import alert_wording, wording
from tools.weather.answers.frame import Site
from tools.weather.datasets import alert_routes
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.alerts import Alert, Level, joined, not_over
from tools.weather.domain.clock import Stretch
from weathermcp.datasets.cache import Served

MOST_WARNINGS = 12

State = Literal["not_looked_for", "not_covered", "unchecked", "none", "some"]

# What one place's summary says of each, and what a comparison says of several.
_ALONE: dict[State, str] = {
    "unchecked": "Official warnings could not be checked just now.",
    "none": "No official warning is out for that time so far.",
}
_OF_SEVERAL: dict[State, str] = {
    "none": "No official warning is out so far for that time in {}.",
    "unchecked": "Official warnings could not be checked just now for {}.",
    "not_covered": "Warnings are not known for {}, as no source covers that.",
}


class WarningRow(BaseModel):
    event: str
    severity: str
    level: Level | None = None
    starts: str | None = None
    ends: str | None = None
    above_m: int | None = None
    below_m: int | None = None


class WithWarnings(BaseModel):
    warnings: list[WarningRow] | None = None
    unmatched_areas: list[str] | None = None


class Warned(NamedTuple):
    """All that an answer says of one place's warnings."""

    state: State
    rows: list[WarningRow] | None = None  # None while they are not known.
    serious: str = ""  # The summary leads with this.
    lesser: str = ""
    credits: Sequence[str] = ()
    unmatched_areas: list[str] | None = None

    @property
    def fields(self) -> dict[str, Any]:
        """The values for an answer's WithWarnings fields."""
        return {"warnings": self.rows, "unmatched_areas": self.unmatched_areas}

    @property
    def remark(self) -> str:
        """For a summary that is about this place alone."""
        return wording.sentences(_ALONE.get(self.state, ""), self.lesser)


def during(stretches: Sequence[Stretch], check: WarningCheck, site: Site) -> Warned:
    now, place = time.time(), site.place
    # A source drops a warning when it is over, so it says nothing of hours that have passed.
    if check.coverage == "off" or stretches[-1].end <= now:
        return Warned("not_looked_for")
    if check.served is None:
        return Warned("unchecked" if check.coverage == "covered" else "not_covered")
    found = alert_routes.alerts_in(check.served, place)
    if not found.is_covered:
        return Warned("not_covered")
    alerts, unmatched = (
        [alert for alert in not_over(each, now) if alert.holds_during(stretches)]
        for each in (found.alerts, found.unmatched)
    )
    if not (alerts or unmatched):
        limit = f"Warnings were looked up for one point of {site.name_as_asked}."
        return Warned("none", [], lesser=limit if site.is_wider_than_its_point else "")
    alerts = joined([alert.in_language(check.language) for alert in alerts])
    shown, unshown = alerts[:MOST_WARNINGS], len(alerts[MOST_WARNINGS:])
    doubts = alert_wording.unmatched(unmatched, place.name)
    is_grave = any(alert.is_serious for alert in unmatched)
    return Warned(
        "some",
        rows=[_row(alert, place.zone) for alert in shown] or None,
        serious=wording.sentences(
            _sentence([alert for alert in shown if alert.is_serious], site),
            doubts if is_grave else "",
        ),
        lesser=wording.sentences(
            _sentence([alert for alert in shown if not alert.is_serious], site),
            f"get_alerts has {unshown} more for {place.name}, none of them worse."
            if unshown
            else "",
            "" if is_grave else doubts,
        ),
        credits=_credits(check.served, shown, place.zone),
        unmatched_areas=alert_wording.areas_of(unmatched) or None,
    )


def remarks_on(places: Sequence[tuple[str, Warned]]) -> list[str]:
    """For a comparison, which names together the places of which the same is to be said."""
    if all(warned.state == "not_covered" for _, warned in places):
        return []
    said = [warned.lesser for _, warned in places if warned.state == "some"]
    # Two legs of a trip, or two towns, can have one name. It is clear only if all of them are.
    unclear = {name for name, warned in places if warned.state != "none"}
    for state, sentence in _OF_SEVERAL.items():
        names = [name for name, warned in places if warned.state == state]
        names = [name for name in dict.fromkeys(names) if state != "none" or name not in unclear]
        said += [sentence.format(wording.listed(names))] if names else []
    return [*said, *(warned.lesser for _, warned in places if warned.state == "none")]


def _sentence(alerts: Sequence[Alert], site: Site) -> str:
    if not alerts:
        return ""
    events = "; ".join(alert_wording.in_words(alert, site.place.zone) for alert in alerts)
    return f"Official warning{'s' if alerts[1:] else ''} for {site.place.name}: {events}."


def _row(alert: Alert, zone: ZoneInfo) -> WarningRow:
    return WarningRow(
        event=alert_wording.name(alert.event),
        severity=alert.severity[:20],
        level=alert.level,
        starts=alert_wording.local(alert.starts, zone),
        ends=alert_wording.local(alert.ends, zone),
        above_m=alert.above_m,
        below_m=alert.below_m,
    )


def _credits(served: Served[Any], shown: Sequence[Alert], zone: ZoneInfo) -> list[str]:
    """MeteoAlarm's terms ask who issued each warning, and when."""
    issues = (
        f"Warning by {alert_wording.name(alert.sender)}, "
        f"issued {alert_wording.local(alert.issued, zone)}"
        for alert in shown
        if alert.sender and alert.issued
    )
    credits = served.dataset.credit_of(served.encoded.provider).split("; ")
    # The forecast's credit already names the source of places.
    return [*issues, *(each for each in credits if not each.lower().startswith("places from"))]
