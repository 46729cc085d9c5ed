"""Official warnings in one form for every source, and helpers to parse and merge them.

These models are stored by their fields' names, so a new field needs a default.
"""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict, TypeVar

from pydantic import AwareDatetime, BaseModel, Field

from tools.weather.domain.clock import DAY, Interval
from tools.weather.domain.readings import Expiring

Level = Literal["yellow", "orange", "red"]
T = TypeVar("T")

SEVERITIES = ("Extreme", "Severe", "Moderate", "Minor")
_SEVERITY_OF: dict[Level, str] = {"yellow": "Moderate", "orange": "Severe", "red": "Extreme"}
UNBROKEN_SECONDS = 120  # One day's warning ends at 23:59, and the next day's begins at midnight.
AREA_SEPARATOR = "; "
NOT_FOR_THE_PUBLIC = ("Test", "Exercise", "System", "Draft")  # CAP's other statuses.

# Warned areas are simplified, so a place this near a border counts as on both sides of it.
BORDER_KM = 2
# A place that lies in no outline, as Helsinki does, counts as in the nearest within this distance.
OUTSIDE_KM = 8
# How far inland a coastal warning reaches. Its area lies offshore, 16 km away in Kiel's case.
COAST_KM = 20


class AlertText(BaseModel):
    event: str
    headline: str | None = None
    area: str | None = None
    description: str | None = None
    instruction: str | None = None
    sender: str | None = None


class Alert(AlertText):
    """One warning. Its own text is in English if the source has that."""

    id: str
    severity: str
    level: Level | None = None
    issued: AwareDatetime | None = None
    starts: AwareDatetime | None = None
    ends: AwareDatetime | None = None
    # When the message goes stale. With an end as well, the warning stands until both have passed.
    expires: AwareDatetime | None = None
    # When it was seen to be in force, for a warning that has no expiry and stands until lifted.
    confirmed: AwareDatetime | None = None
    # `above_m` and `below_m` bound a warning that holds only at some heights.
    above_m: int | None = None
    below_m: int | None = None
    translations: dict[str, AlertText] = {}  # By language tag, in lower case.
    # The next two fields depend on the place and time of a question, and are not stored.
    is_offshore: bool = Field(False, exclude=True)  # For the sea off the place.
    is_overdue: bool = Field(False, exclude=True)  # Its end has passed, but not its expiry.

    @property
    def rank(self) -> int:
        """Its position by severity, where 0 is the most severe."""
        return SEVERITIES.index(self.severity) if self.severity in SEVERITIES else len(SEVERITIES)

    @property
    def areas(self) -> list[str]:
        return self.area.split(AREA_SEPARATOR) if self.area else []

    @property
    def is_serious(self) -> bool:
        return self.severity in ("Extreme", "Severe")

    def is_over(self, now: float) -> bool:
        """Whether both its end and its expiry have passed. A hazard can outlast its message."""
        return max(_end(self.ends), _start(self.expires)) <= now

    def as_of(self, now: float) -> "Alert":
        """A copy with only one of `ends` and `expires`: the end, unless that has passed."""
        if self.ends is None or self.expires is None:
            return self
        is_overdue = _end(self.ends) <= now
        dropped = "ends" if is_overdue else "expires"
        return self.model_copy(update={dropped: None, "is_overdue": is_overdue})

    def is_to_come(self, now: float) -> bool:
        return _start(self.starts) > now

    def holds_during(self, intervals: Sequence[Interval]) -> bool:
        """Whether it overlaps any of the intervals.

        With no end, a serious warning holds for ever, and a lesser one until a day after it
        expires or was confirmed.
        """
        starts, ends = _start(self.starts), _end(self.ends)
        if self.is_overdue:
            ends = _end(self.expires)
        elif self.ends is None and not self.is_serious:
            ends = _end(self.expires or self.confirmed) + DAY
        return any(starts < each.end and each.start < ends for each in intervals)

    def in_language(self, tag: str | None) -> "Alert":
        """A copy with its text in the closest translation, if there is one."""
        found = closest_language(tag, self.translations) if tag else None
        text = self.translations[found] if found else None
        return self.model_copy(update=text.model_dump(exclude_none=True)) if text else self


class Alerts(Expiring):
    """What a source says about one place or area."""

    is_covered: bool = True
    is_whole: bool = True  # False if a message could not be read, or the reply had more pages.
    is_verbatim: bool = False  # Whether the source's terms forbid shortening a text.
    alerts: list[Alert] = []
    unmatched: list[Alert] = []  # Warnings whose areas may or may not include the place.


class Grade(TypedDict):
    level: Level | None
    severity: str


def parse_grade(colour: str | None, severity: str | None = None) -> Grade:
    """The level and severity of a warning, from a colour such as "3; orange; Severe".

    A message's own severity can disagree with its colour. The colour wins, since that is what the
    public is shown.
    """
    words = re.findall("[a-z]+", (colour or "").lower())
    level = next((level for level in _SEVERITY_OF if level in words), None)
    return Grade(level=level, severity=_SEVERITY_OF[level] if level else severity or "Unknown")


def parse_each(messages: object, parse: Callable[[Any], T | None]) -> tuple[list[T], bool]:
    """Parse each message with `parse`. Return the results, and whether all could be parsed.

    `parse` returns None for a message that is not a warning, and may raise for a damaged one.
    """
    if not isinstance(messages, list):
        raise TypeError("it has no list of messages")
    found, is_whole = [], True
    for message in messages:
        try:
            found.append(parse(message))
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            is_whole = False
    return [each for each in found if each is not None], is_whole


def is_actual(status: object) -> bool:
    """Whether a CAP status is that of a real warning.

    An unknown status raises ValueError, so that the message counts as unreadable and cannot lead to
    an all-clear.
    """
    if status != "Actual" and status not in NOT_FOR_THE_PUBLIC:
        raise ValueError("its status is not known")
    return status == "Actual"


def parse_time(text: str | None) -> datetime | None:
    """Parse an ISO time with an offset.

    pydantic would read a number as a time in 1970, and the warning would then seem to be over.
    """
    if text in (None, ""):
        return None
    found = datetime.fromisoformat(text)
    if found.tzinfo is None or not 2000 <= found.year < 9000:
        raise ValueError("it is no time of a warning")
    return found


def closest_language(tag: str, offered: Iterable[str]) -> str | None:
    """The offered tag that equals `tag`, or else the first of the same language."""
    tag = tag.lower()
    same = [each for each in offered if each.partition("-")[0] == tag.partition("-")[0]]
    return tag if tag in same else next(iter(same), None)


def not_over(alerts: Iterable[Alert], now: float) -> list[Alert]:
    """The warnings still to end, without duplicates, by severity and then by start."""
    found = (alert.as_of(now) for alert in alerts if not alert.is_over(now))
    in_order = sorted(found, key=lambda alert: (alert.rank, _start(alert.starts)))
    # When a warning in force is sent again, it may get the time of sending as its start.
    once = _merged(in_order, lambda each: (each.area, max(now, _start(each.starts)), _texts(each)))
    return _merged(once, lambda each: (each.starts, _texts(each)))


def joined(alerts: Sequence[Alert], *, by_area: bool) -> list[Alert]:
    """Merge a warning that was issued separately for consecutive days, or for several areas.

    The alerts must be in the order that `not_over` gives. With `by_area`, each area keeps its own
    times.
    """
    kept: list[Alert] = []
    latest: dict[Hashable, int] = {}  # For each hazard, a position in `kept`.
    for alert in alerts:
        hazard = (_hazard(alert), by_area and alert.area)
        earlier = kept[latest[hazard]] if hazard in latest else None
        if earlier and _start(alert.starts) <= _end(earlier.ends) + UNBROKEN_SECONDS:
            last = max(earlier, alert, key=lambda each: _end(each.ends))
            kept[latest[hazard]] = last.model_copy(update={"starts": earlier.starts})
        else:
            latest[hazard] = len(kept)
            kept.append(alert)
    return _merged(kept, lambda each: each.starts)


def _merged(alerts: Iterable[Alert], key: Callable[[Alert], Hashable]) -> list[Alert]:
    """Merge alerts with the same hazard, end and key into the latest one, with all their areas."""
    alike: dict[Hashable, list[Alert]] = {}
    for alert in alerts:
        alike.setdefault((_hazard(alert), alert.ends, key(alert)), []).append(alert)
    return [_with_every_area(same) if same[1:] else same[0] for same in alike.values()]


def _with_every_area(same: list[Alert]) -> Alert:
    last = max(same, key=lambda alert: (_start(alert.expires), _start(alert.issued)))
    areas = dict.fromkeys(name for alert in same for name in alert.areas)
    return last.model_copy(update={"area": AREA_SEPARATOR.join(areas) or None})


def _hazard(alert: Alert) -> Hashable:
    return alert.event, alert.severity, alert.above_m, alert.below_m, alert.is_offshore


def _texts(alert: Alert) -> Hashable:
    return alert.description, alert.instruction


def _start(moment: datetime | None) -> float:
    return moment.timestamp() if moment else -math.inf


def _end(moment: datetime | None) -> float:
    return moment.timestamp() if moment else math.inf
