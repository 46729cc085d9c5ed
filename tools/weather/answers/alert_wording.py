"""How any answer words an official warning."""

import time
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from tools.weather.answers import times, wording
from tools.weather.domain import clock
from tools.weather.domain.alerts import Alert
from tools.weather.domain.names import tidy

MOST_AREAS = 50
MOST_AREAS_NAMED = 5  # In a sentence.


def name(text: str | None) -> str:
    """An upstream's name for an event, an area or itself: on one line, and not endless."""
    return tidy(text or "")[:100]


def local(moment: datetime | None, zone: ZoneInfo) -> str | None:
    return clock.iso(moment.timestamp(), zone) if moment else None


def heights(above_m: int | None, below_m: int | None) -> str:
    limits = {"above": above_m, "below": below_m}
    return " and ".join(f"{side} {metres} m" for side, metres in limits.items() if metres)


def in_words(alert: Alert, zone: ZoneInfo) -> str:
    """As in "Strong wind (orange, above 1000 m) until Friday 25 December 18:00"."""

    def at(moment: datetime) -> str:
        return times.moment(moment.timestamp(), zone)

    notes = ", ".join(filter(None, [alert.level, heights(alert.above_m, alert.below_m)]))
    words = name(alert.event) + (notes and f" ({notes})")
    if alert.starts and alert.is_to_come(time.time()):
        words += f" from {at(alert.starts)}"
    if alert.ends:
        return f"{words} until {at(alert.ends)}"
    return words + (
        f" (no end is given; the message expires {at(alert.expires)})" if alert.expires else ""
    )


def areas_of(alerts: Sequence[Alert]) -> list[str]:
    return _all_areas(alerts)[:MOST_AREAS]


def _all_areas(alerts: Sequence[Alert]) -> list[str]:
    return list(dict.fromkeys(name(alert.area) for alert in alerts))


def unmatched(alerts: Sequence[Alert], place_name: str) -> str:
    if not alerts:
        return ""
    areas = _all_areas(alerts)
    if len(areas) > MOST_AREAS_NAMED:
        others = wording.counted(len(areas) - MOST_AREAS_NAMED, "more area")
        areas = [*areas[:MOST_AREAS_NAMED], others]
    worst = min(alerts, key=lambda alert: alert.rank)
    return (
        f"Warnings{f' up to {worst.level}' if worst.level else ''} are out for "
        f"{wording.listed(areas)}, and it is not known whether they include {place_name}. "
        "This is not an all-clear."
    )
