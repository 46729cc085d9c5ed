"""The official warnings that a forecast carries. What is not known is never told as none."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from tools.weather.answers import alert_wording, wording
from tools.weather.answers.all_clear import Assessment, State, assess
from tools.weather.answers.frame import Site
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.alerts import Alert, Level, joined
from tools.weather.domain.clock import Interval
from weathermcp.datasets.cache import Served

MOST_WARNINGS = 12
MOST_DISTRICTS = 20  # Of each.

_NO_SOURCE = "Official warnings are not known here."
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
    area: str | None = None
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

    @property
    def remark_for_a_plan(self) -> str:
        """Where people choose when to go out, silence about warnings would read as safe."""
        return _NO_SOURCE if self.state == "not_covered" else self.remark


def during(stretches: Sequence[Interval], check: WarningCheck, site: Site) -> Warned:
    return told(assess(site, check, stretches), check, site)


def told(
    found: Assessment,
    check: WarningCheck,
    site: Site,
    *,
    leading: Sequence[Interval] = (),
    with_areas: bool = False,
) -> Warned:
    """A warning leads the summary if it is serious, or if it touches a time in `leading`."""
    if found.state == "none":
        return Warned("none", [])
    if check.served is None or found.state not in ("some", "unsure"):
        return Warned(found.state)

    def leads(alert: Alert) -> bool:
        return alert.is_serious or alert.holds_during(leading)

    zone, with_areas = site.place.zone, with_areas or found.is_whole_area
    alerts = joined([each.in_language(check.language) for each in found.alerts], by_area=with_areas)
    shown, unshown = alerts[:MOST_WARNINGS], len(alerts[MOST_WARNINGS:])
    subject = site.name_as_asked if found.is_whole_area else site.place.name
    first, later = (
        _sentence([each for each in shown if leads(each) == is_first], subject, zone, with_areas)
        for is_first in (True, False)
    )
    more = f"get_alerts has {unshown} more for {subject}, none of them worse." if unshown else ""
    doubts = alert_wording.doubts(found, site, check.language)
    do_doubts_lead = any(map(leads, found.unmatched))
    return Warned(
        found.state,
        rows=[_row(alert, zone, with_areas) for alert in shown] or None,
        serious=wording.sentences(first, doubts if do_doubts_lead else ""),
        lesser=wording.sentences(later, more, "" if do_doubts_lead else doubts),
        credits=_credits(check.served, shown, zone) if shown or found.unmatched else (),
        unmatched_areas=alert_wording.areas_of(found.unmatched) or None,
    )


def remarks_on(places: Sequence[tuple[str, Warned]]) -> list[str]:
    """For a comparison, which names together the places of which the same is to be said."""
    if all(warned.state == "not_covered" for _, warned in places):
        return []
    said = [warned.lesser for _, warned in places]
    # Two legs of a trip, or two towns, can have one name. It is clear only if all of them are.
    unclear = {name for name, warned in places if warned.state != "none"}
    for state, sentence in _OF_SEVERAL.items():
        names = [name for name, warned in places if warned.state == state]
        names = [name for name in dict.fromkeys(names) if state != "none" or name not in unclear]
        said += [sentence.format(wording.listed(names))] if names else []
    return list(dict.fromkeys(said))


def _sentence(alerts: Sequence[Alert], subject: str, zone: ZoneInfo, with_areas: bool) -> str:
    if not alerts:
        return ""
    events = (alert_wording.in_words(alert, zone, with_area=with_areas) for alert in alerts)
    return f"Official warning{'s' if alerts[1:] else ''} for {subject}: {'; '.join(events)}."


def _row(alert: Alert, zone: ZoneInfo, with_area: bool) -> WarningRow:
    return WarningRow(
        event=alert_wording.name(alert.event),
        severity=alert.severity[:20],
        level=alert.level,
        area=alert_wording.districts(alert, MOST_DISTRICTS) if with_area else None,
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
