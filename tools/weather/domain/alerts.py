"""Official warnings, in one form from every source. They are saved, as readings are."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, TypedDict

from pydantic import AwareDatetime, BaseModel

from tools.weather.domain.clock import DAY, Stretch
from tools.weather.domain.readings import Expiring

Level = Literal["yellow", "orange", "red"]

SEVERITIES = ("Extreme", "Severe", "Moderate", "Minor")
_SEVERITY_OF: dict[Level, str] = {"yellow": "Moderate", "orange": "Severe", "red": "Extreme"}
UNBROKEN_SECONDS = 120  # One day's warning ends at 23:59, and the next day's begins at midnight.


class AlertText(BaseModel):
    event: str
    headline: str | None = None
    area: str | None = None
    description: str | None = None
    instruction: str | None = None
    sender: str | None = None


class Alert(AlertText):
    """Its text is in English, if the source has that."""

    id: str
    severity: str
    level: Level | None = None
    issued: AwareDatetime | None = None
    starts: AwareDatetime | None = None
    ends: AwareDatetime | None = None
    expires: AwareDatetime | None = None  # When the message goes stale, for one that names no end.
    above_m: int | None = None  # These two are for one that holds only at some heights.
    below_m: int | None = None
    translations: dict[str, AlertText] = {}  # By language tag, in lower case.

    @property
    def rank(self) -> int:
        """The most severe has 0."""
        return SEVERITIES.index(self.severity) if self.severity in SEVERITIES else len(SEVERITIES)

    @property
    def is_serious(self) -> bool:
        return self.severity in ("Extreme", "Severe")

    def is_over(self, now: float) -> bool:
        """Not by `expires`: a message can go stale, and be reissued, while its hazard goes on."""
        return _end(self.ends) <= now

    def is_to_come(self, now: float) -> bool:
        return _start(self.starts) > now

    def holds_during(self, stretches: Sequence[Stretch]) -> bool:
        """With no end, a serious one holds for ever, and a lesser one until a day after expiry."""
        starts, ends = _start(self.starts), _end(self.ends)
        if self.ends is None and not self.is_serious:
            ends = _end(self.expires) + DAY
        return any(starts < each.end and each.start < ends for each in stretches)

    def in_language(self, tag: str | None) -> "Alert":
        found = closest_language(tag, self.translations) if tag else None
        text = self.translations[found] if found else None
        return self.model_copy(update=text.model_dump(exclude_none=True)) if text else self


class Alerts(Expiring):
    is_covered: bool = True
    is_verbatim: bool = False  # Whether the source's terms forbid shortening a text.
    alerts: list[Alert] = []
    unmatched: list[Alert] = []  # For areas that may or may not hold the place.


class Grade(TypedDict):
    level: Level | None
    severity: str


def graded(colour: str | None, severity: str | None = None) -> Grade:
    """The colour may be an awareness level, such as "3; orange; Severe".

    A message's own severity can disagree with it, and the colour is what the public is shown.
    """
    words = re.findall("[a-z]+", (colour or "").lower())
    level = next((level for level in _SEVERITY_OF if level in words), None)
    return Grade(level=level, severity=_SEVERITY_OF[level] if level else severity or "Unknown")


def closest_language(tag: str, offered: Iterable[str]) -> str | None:
    """The tag itself, or else the first that is offered of its language."""
    tag = tag.lower()
    same = [each for each in offered if each.partition("-")[0] == tag.partition("-")[0]]
    return tag if tag in same else next(iter(same), None)


def not_over(alerts: Iterable[Alert], now: float) -> list[Alert]:
    """The most severe first, and of those the earliest."""
    found = (alert for alert in alerts if not alert.is_over(now))
    return sorted(found, key=lambda alert: (alert.rank, _start(alert.starts)))


def joined(alerts: Sequence[Alert]) -> list[Alert]:
    """A warning that is issued for each day, or for each of two areas, becomes one.

    They must be in the order that `not_over` gives.
    """
    kept: list[Alert] = []
    for alert in alerts:
        for position, earlier in enumerate(kept):
            if _continues(earlier, alert):
                last = max(earlier, alert, key=lambda each: _end(each.ends))
                kept[position] = last.model_copy(update={"starts": earlier.starts})
                break
        else:
            kept.append(alert)
    return kept


def _continues(earlier: Alert, later: Alert) -> bool:
    hazards = {(each.event, each.severity, each.above_m, each.below_m) for each in (earlier, later)}
    return len(hazards) == 1 and _start(later.starts) <= _end(earlier.ends) + UNBROKEN_SECONDS


def _start(moment: datetime | None) -> float:
    return moment.timestamp() if moment else -math.inf


def _end(moment: datetime | None) -> float:
    return moment.timestamp() if moment else math.inf
