"""Words official warnings, for get_alerts and for the other answers that carry them.

Warnings that are not known are never reported as none.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from tools.weather.answers import wording
from tools.weather.answers.all_clear import Assessment, Gap, State, assess
from tools.weather.answers.places import Site
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import clock
from tools.weather.domain.alerts import AREA_SEPARATOR, Alert, Level, joined
from tools.weather.domain.clock import Interval
from tools.weather.domain.names import tidy
from tools.weather.sources.feeds.feed import Feed
from weathermcp.family.datasets import Served

MAX_WARNINGS = 12
MAX_AREAS_PER_WARNING = 20

_NO_SOURCE = "Official warnings are not known here."
# An all-clear says what it is for, if the place has a warning for another time.
_NONE_THEN = "No official warning is out for that time so far."
_NONE_THEN_IN = "No official warning is out so far for that time in {}."
# The sentence for each state, in one place's summary and in a comparison.
_FOR_ONE_PLACE: dict[State, str] = {
    "unchecked": "Official warnings could not be checked just now.",
    "none": "No official warning is out so far.",
}
_FOR_SEVERAL_PLACES: dict[State, str] = {
    "none": "No official warning is out so far for {}.",
    "unchecked": "Official warnings could not be checked just now for {}.",
    "not_covered": "Warnings are not known for {}, as no source covers that.",
}

MAX_AREAS = 50
MAX_AREAS_NAMED = 5  # In one sentence of a summary.
MAX_HAZARDS_NAMED = 4

_GAPS: dict[Gap, str] = {
    "unread": "Some of the official warnings could not be read, so there may be more for {}. "
    "This is not an all-clear.",
    "frozen": "The official feed of warnings for {} may not be up to date, so this is not an "
    "all-clear.",
    "old": "The warnings for {} were read over ten minutes ago, so this is not an all-clear.",
    "one_point": "Warnings were looked up for one point, which is not an all-clear for all of {}.",
    "ashore": "Warnings were looked up for one point, which is not an all-clear for the sea "
    "off {}.",
    "border": "{} may be in another country than these warnings, so this is not an all-clear.",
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
    # The description and the instruction. Only the card gets them, in the result's `_meta`.
    texts: tuple[str | None, str | None] = Field((None, None), exclude=True, repr=False)


class WithWarnings(BaseModel):
    warnings: list[WarningRow] | None = None
    unmatched_areas: list[str] | None = None


class WarningReport(NamedTuple):
    """Everything that an answer says about one place's warnings."""

    state: State
    rows: list[WarningRow] | None = None  # None if the warnings are not known.
    opening: str = ""  # The sentences that come before the weather.
    closing: str = ""  # The sentences that follow it.
    credits: Sequence[str] = ()
    unmatched_areas: list[str] | None = None
    is_only_clear_then: bool = False
    events: tuple[str, ...] = ()  # The warnings that `opening` lists.
    leading_doubt: str = ""  # What `opening` says of those that only may apply.

    @property
    def fields(self) -> dict[str, Any]:
        """The values for an answer's WithWarnings fields."""
        return {"warnings": self.rows, "unmatched_areas": self.unmatched_areas}

    @property
    def remark(self) -> str:
        """What follows the weather, in a summary that is about this place alone."""
        if self.is_only_clear_then:
            return _NONE_THEN
        return wording.sentences(_FOR_ONE_PLACE.get(self.state, ""), self.closing)

    @property
    def remark_for_a_plan(self) -> str:
        """As `remark`, but it also says when no source covers the place.

        It is for the tools that help people choose when to go out, where silence about warnings
        would read as safe.
        """
        return _NO_SOURCE if self.state == "not_covered" else self.remark


def during(
    intervals: Sequence[Interval], check: WarningCheck, site: Site, *, with_name: bool = False
) -> WarningReport:
    """Assess and report the warnings for those intervals."""
    return report(assess(site, check, intervals), check, site, with_name=with_name)


def report(
    found: Assessment,
    check: WarningCheck,
    site: Site,
    *,
    leading: Sequence[Interval] = (),
    with_areas: bool = False,
    with_name: bool = False,
) -> WarningReport:
    """Word an assessment. `with_name` is for a summary that is about several places.

    Every warning that applies comes before the weather. So does one that only may apply, if it is
    serious or overlaps `leading`.
    """
    if found.state == "none":
        return WarningReport("none", [], is_only_clear_then=found.has_others)
    if check.served is None or found.state not in ("some", "unsure"):
        return WarningReport(found.state)

    def leads(alert: Alert) -> bool:
        return alert.is_serious or alert.holds_during(leading)

    zone, with_areas = site.place.zone, with_areas or found.is_whole_area
    alerts = joined([each.in_language(check.language) for each in found.alerts], by_area=with_areas)
    shown, unshown = alerts[:MAX_WARNINGS], len(alerts[MAX_WARNINGS:])
    subject = site.name_as_asked if found.is_whole_area else site.name
    whose = f" for {subject}" if with_name or found.is_whole_area else ""
    events = [describe(alert, zone, with_area=with_areas) for alert in shown]
    events += [f"and {unshown} more, none of them worse"] if unshown else []
    uncertainty = uncertainties(found, site, check.language)
    does_uncertainty_lead = any(map(leads, found.unmatched))
    leading_doubt = uncertainty if does_uncertainty_lead else ""
    opening = [_listing(events, whose) if shown else "", leading_doubt]
    if not any(alert.is_serious for alert in shown):  # What may apply can then be the worse.
        opening.reverse()
    return WarningReport(
        found.state,
        rows=[_row(alert, zone, with_areas) for alert in shown] or None,
        opening=wording.sentences(*opening),
        closing="" if does_uncertainty_lead else uncertainty,
        credits=credits_of(check.served, shown, zone) if shown or found.unmatched else (),
        unmatched_areas=area_names(found.unmatched) or None,
        events=tuple(events),
        leading_doubt=leading_doubt,
    )


def openings_for_several(places: Sequence[tuple[str, WarningReport]]) -> list[str]:
    """What leads a summary of many places. Those with the same warnings share a sentence."""
    names: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, warning_report in places:
        if warning_report.events:
            names[warning_report.events].append(name)
    return [
        *(_listing(events, f" for {wording.listed(same)}") for events, same in names.items()),
        *dict.fromkeys(warning_report.leading_doubt for _, warning_report in places),
    ]


def comparison_remarks(
    places: Sequence[tuple[str, WarningReport]], *, is_for_a_plan: bool = False
) -> list[str]:
    """The remarks for several places, with one sentence for all those in the same state."""
    if all(warning_report.state == "not_covered" for _, warning_report in places):
        return [_NO_SOURCE] if is_for_a_plan else []
    parts = [warning_report.closing for _, warning_report in places]
    # Two legs of a trip, or two towns, can share a name. That name gets an all-clear only if every
    # one of them has it.
    unclear = {name for name, warning_report in places if warning_report.state != "none"}
    sentences = dict(_FOR_SEVERAL_PLACES)
    if any(warning_report.is_only_clear_then for _, warning_report in places):
        sentences["none"] = _NONE_THEN_IN
    for state, sentence in sentences.items():
        names = [name for name, warning_report in places if warning_report.state == state]
        names = [name for name in dict.fromkeys(names) if state != "none" or name not in unclear]
        parts += [sentence.format(wording.listed(names))] if names else []
    return list(dict.fromkeys(parts))


def clean_name(text: str | None) -> str:
    """Put an upstream's name for an event, area or sender on one line, and limit its length."""
    return tidy(text or "")[:100]


def local_time(moment: datetime | None, zone: ZoneInfo) -> str | None:
    return clock.iso(moment.timestamp(), zone) if moment else None


def height_limits(above_m: int | None, below_m: int | None) -> str:
    limits = {"above": above_m, "below": below_m}
    return " and ".join(f"{side} {metres} m" for side, metres in limits.items() if metres)


def hazard(alert: Alert) -> str:
    """Name the hazard, as "Strong wind (orange, above 1000 m)"."""
    notes = ", ".join(filter(None, [alert.level, height_limits(alert.above_m, alert.below_m)]))
    return clean_name(alert.event) + (notes and f" ({notes})")


def describe(alert: Alert, zone: ZoneInfo, *, with_area: bool = False, dated: bool = False) -> str:
    """Word a warning, as "Strong wind (orange) for Kreis Regen until Friday 18:00".

    `dated` adds the date to each weekday, for a text that may be read days later.
    """

    def at(moment: datetime) -> str:
        if dated:
            return wording.moment(moment.timestamp(), zone)
        return wording.soon(moment.timestamp(), zone, time.time())

    words = hazard(alert) + (f" for {_some_areas([alert])}" if with_area and alert.area else "")
    if alert.starts and alert.is_to_come(time.time()):
        words += f" from {at(alert.starts)}"
    if alert.ends:
        return f"{words} until {at(alert.ends)}"
    return words + (
        f" (no end is given; the message expires {at(alert.expires)})" if alert.expires else ""
    )


def area_list(alert: Alert, limit: int = MAX_AREAS) -> str | None:
    """The `area` of a warning's row: its first areas, and a count of the rest."""
    return AREA_SEPARATOR.join(_at_most(limit, _all_areas([alert]), "more area")) or None


def area_names(alerts: Sequence[Alert]) -> list[str]:
    return _all_areas(alerts)[:MAX_AREAS]


def uncertainties(found: Assessment, site: Site, language: str | None) -> str:
    """Say why the answer may not have every warning for the place."""
    subject = site.name_as_asked
    unmatched = [alert.in_language(language) for alert in found.unmatched]
    elsewhere = _out_for([alert for alert in unmatched if not alert.is_offshore])
    offshore = _out_for([alert for alert in unmatched if alert.is_offshore])
    return wording.sentences(
        elsewhere and f"{elsewhere}. It is not known whether that includes {subject}.",
        offshore and f"At sea nearby, {offshore}.",
        "This is not an all-clear." if unmatched and not (found.alerts or found.gaps) else "",
        *(_GAPS[gap].format(subject) for gap in found.gaps),
    )


def _listing(events: Sequence[str], whose: str) -> str:
    return f"Official warning{'s' if events[1:] else ''}{whose}: {'; '.join(events)}."


def _row(alert: Alert, zone: ZoneInfo, with_area: bool) -> WarningRow:
    return WarningRow(
        event=clean_name(alert.event),
        severity=alert.severity[:20],
        level=alert.level,
        area=area_list(alert, MAX_AREAS_PER_WARNING) if with_area else None,
        starts=local_time(alert.starts, zone),
        ends=local_time(alert.ends, zone),
        above_m=alert.above_m,
        below_m=alert.below_m,
        texts=(alert.description, alert.instruction),
    )


def credits_of(served: Served[Any], shown: Sequence[Alert], zone: ZoneInfo) -> list[str]:
    """Credit the source, and each warning's sender and time of issue as MeteoAlarm requires."""
    issues = (
        f"Warning by {clean_name(alert.sender)}, issued {local_time(alert.issued, zone)}"
        for alert in shown
        if alert.sender and alert.issued
    )
    credits = served.dataset.credit_of(served.encoded.provider).split("; ")
    # The forecast's credit already names the source of places.
    return [
        *issues,
        *issuer_of(served),
        *(each for each in credits if not each.lower().startswith("places from")),
    ]


def issuer_of(served: Served[Any]) -> list[str]:
    """The credit of a feed whose source has a different issuer for each country."""
    return [served.data.credit] if isinstance(served.data, Feed) and served.data.credit else []


def _out_for(alerts: Sequence[Alert]) -> str:
    by_hazard = defaultdict(list)
    for alert in alerts:
        by_hazard[hazard(alert)].append(alert)
    parts = [f"{each} is out for {_some_areas(same)}" for each, same in by_hazard.items()]
    return "; ".join(_at_most(MAX_HAZARDS_NAMED, parts, "more warning"))


def _all_areas(alerts: Sequence[Alert]) -> list[str]:
    return list(dict.fromkeys(clean_name(area) for alert in alerts for area in alert.areas))


def _some_areas(alerts: Sequence[Alert]) -> str:
    return wording.listed(_at_most(MAX_AREAS_NAMED, _all_areas(alerts), "more area"))


def _at_most(count: int, items: list[str], noun: str) -> list[str]:
    return [*items[:count], wording.counted(len(items) - count, noun)] if items[count:] else items
