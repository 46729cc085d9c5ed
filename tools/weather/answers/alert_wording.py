"""How any answer words an official warning."""

import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.weather.answers import times, wording
from tools.weather.answers.all_clear import Assessment, Gap
from tools.weather.answers.frame import Site
from tools.weather.domain import clock
from tools.weather.domain.alerts import AREA_SEPARATOR, Alert
from tools.weather.domain.names import tidy

MOST_AREAS = 50
MOST_AREAS_NAMED = 5  # In a sentence.
MOST_HAZARDS_NAMED = 4

_GAPS: dict[Gap, str] = {
    "unread": "Some of the official warnings could not be read, so there may be more for {}. "
    "This is not an all-clear.",
    "old": "The warnings for {} were read over ten minutes ago, so this is not an all-clear.",
    "one_point": "Warnings were looked up for one point, which is not an all-clear for all of {}.",
    "ashore": "Warnings were looked up for one point, which is not an all-clear for the sea "
    "off {}.",
    "border": "{} may be in another country than these warnings, so this is not an all-clear.",
}


def name(text: str | None) -> str:
    """An upstream's name for an event, an area or itself: on one line, and not endless."""
    return tidy(text or "")[:100]


def local(moment: datetime | None, zone: ZoneInfo) -> str | None:
    return clock.iso(moment.timestamp(), zone) if moment else None


def heights(above_m: int | None, below_m: int | None) -> str:
    limits = {"above": above_m, "below": below_m}
    return " and ".join(f"{side} {metres} m" for side, metres in limits.items() if metres)


def hazard(alert: Alert) -> str:
    """As in "Strong wind (orange, above 1000 m)"."""
    notes = ", ".join(filter(None, [alert.level, heights(alert.above_m, alert.below_m)]))
    return name(alert.event) + (notes and f" ({notes})")


def in_words(alert: Alert, zone: ZoneInfo, *, with_area: bool = False) -> str:
    """As in "Strong wind (orange) for Kreis Regen until Friday 25 December 18:00"."""

    def at(moment: datetime) -> str:
        return times.moment(moment.timestamp(), zone)

    words = hazard(alert) + (f" for {_some_areas([alert])}" if with_area and alert.area else "")
    if alert.starts and alert.is_to_come(time.time()):
        words += f" from {at(alert.starts)}"
    if alert.ends:
        return f"{words} until {at(alert.ends)}"
    return words + (
        f" (no end is given; the message expires {at(alert.expires)})" if alert.expires else ""
    )


def districts(alert: Alert, most: int = MOST_AREAS) -> str | None:
    """For a row."""
    return AREA_SEPARATOR.join(_at_most(most, _all_areas([alert]), "more area")) or None


def areas_of(alerts: Sequence[Alert]) -> list[str]:
    return _all_areas(alerts)[:MOST_AREAS]


def doubts(found: Assessment, site: Site, language: str | None) -> str:
    """Why an answer may not have every warning."""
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


def _out_for(alerts: Sequence[Alert]) -> str:
    by_hazard = defaultdict(list)
    for alert in alerts:
        by_hazard[hazard(alert)].append(alert)
    said = [f"{each} is out for {_some_areas(same)}" for each, same in by_hazard.items()]
    return "; ".join(_at_most(MOST_HAZARDS_NAMED, said, "more warning"))


def _all_areas(alerts: Sequence[Alert]) -> list[str]:
    return list(dict.fromkeys(name(area) for alert in alerts for area in alert.areas))


def _some_areas(alerts: Sequence[Alert]) -> str:
    return wording.listed(_at_most(MOST_AREAS_NAMED, _all_areas(alerts), "more area"))


def _at_most(count: int, items: list[str], noun: str) -> list[str]:
    return [*items[:count], wording.counted(len(items) - count, noun)] if items[count:] else items
