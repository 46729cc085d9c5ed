"""Follows breaches and warnings from one forecast to the next, so that each is told only once.

A forecast moves a breach by an hour, splits it, or drops it just under the limit and brings it
back. All of that is one episode, which stands from its notice until it is clearly gone.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from tools.weather.domain.alerts import UNBROKEN_SECONDS, Alert
from tools.weather.domain.clock import DAY, HOUR, Interval, hour_of
from tools.weather.domain.limits import Breach, Limit
from tools.weather.domain.units import System

SAME_EPISODE = 6 * HOUR  # Breaches of one limit that are less far apart than this are one.
# How far inside its limit a forecast must be for an episode to end early, in metric units.
MARGINS = {
    "temperature": 1,
    "wind_speed": 3,
    "wind_gusts": 5,
    "precipitation": 0.3,
    "precipitation_probability": 10,
    "cloud_cover": 10,
    "humidity": 5,
    "uv_index": 1,
    "snowfall": 0.3,
}
SETTLED = 3 * HOUR  # A limit such as "dry" has no room for a margin, so it must hold this long.

IsClear = Callable[[Limit, Interval], bool]


class Episode(BaseModel, frozen=True):
    """A breach that has been told. Episodes are stored, so a new field needs a default."""

    limit: str  # Its name.
    start: int
    end: int
    gone_since: float | None = None  # When the forecast stopped showing it.
    is_withdrawn: bool = False  # It was told as cleared, and is remembered in case it comes back.
    has_come_back: bool = False  # If so, it is not withdrawn again.

    def is_near(self, breaches: Sequence[Breach]) -> bool:
        start, end = breaches[0].span.start, breaches[-1].span.end
        is_near = start < self.end + SAME_EPISODE and self.start < end + SAME_EPISODE
        return is_near and breaches[0].limit.name == self.limit


class News(NamedTuple):
    episodes: list[Episode]  # What to remember.
    breaches: list[Breach]  # To tell.
    ended: list[Episode]  # Those that have passed, or are no longer forecast.


def follow(
    episodes: Sequence[Episode],
    breaches: Sequence[Breach],
    limits: Sequence[Limit],
    system: System,
    lead: Interval,
    is_clear: IsClear,
) -> News:
    """Compare the episodes with the latest forecast's breaches. `lead` begins now.

    `is_clear` says whether every watched hour of an interval is known to keep within a limit.
    """
    now, news = lead.start, News([], [], [])
    unseen = list(episodes)
    for group in _grouped(breaches):
        start, end = group[0].span.start, group[-1].span.end
        near = [each for each in episodes if each.is_near(group)]
        standing = [each for each in near if not each.is_withdrawn]
        # One that now begins much sooner would catch its owner out, so it is told again.
        if standing and min(each.start for each in standing) - start <= SAME_EPISODE:
            # An episode grows only as it is lived through. Otherwise a forecast that joins two
            # nights' frosts for a moment would hide the second one.
            lived = hour_of(now) + HOUR if start <= now else 0
            seen = [each for each in standing if each in unseen]
            news.episodes.extend(
                each.model_copy(update={"end": max(each.end, lived), "gone_since": None})
                for each in seen
            )
        elif start <= lead.end:
            seen = [each for each in near if each in unseen]
            is_back = any(each.is_withdrawn or each.has_come_back for each in near)
            name = group[0].limit.name
            news.episodes.append(Episode(limit=name, start=start, end=end, has_come_back=is_back))
            news.breaches.extend(group)
        else:
            continue
        unseen = [each for each in unseen if each not in seen]
    by_name = {limit.name: limit for limit in limits}
    for episode in unseen:
        if episode.is_withdrawn:
            news.episodes.extend([episode] if now < episode.end + SAME_EPISODE else [])
            continue
        episode = episode.model_copy(update={"gone_since": episode.gone_since or now})
        if not _has_ended(episode, by_name[episode.limit], system, now, is_clear):
            news.episodes.append(episode)
            continue
        news.ended.append(episode)
        if now < episode.end:
            news.episodes.append(episode.model_copy(update={"is_withdrawn": True}))
    return news


def _grouped(breaches: Sequence[Breach]) -> list[list[Breach]]:
    groups: list[list[Breach]] = []
    latest: dict[Limit, list[Breach]] = {}
    for breach in breaches:
        group = latest.get(breach.limit)
        if group is None or breach.span.start - group[-1].span.end >= SAME_EPISODE:
            groups.append(group := [])
            latest[breach.limit] = group
        group.append(breach)
    return groups


def _has_ended(episode: Episode, limit: Limit, system: System, now: int, is_clear: IsClear) -> bool:
    if episode.has_come_back and now < episode.end:
        return False
    around = Interval(
        max(hour_of(now), episode.start - SAME_EPISODE), max(now, episode.end) + SAME_EPISODE
    )
    if now >= episode.end + SAME_EPISODE:
        return is_clear(limit, Interval(hour_of(now), hour_of(now) + HOUR))
    margin = MARGINS.get(limit.variable, math.inf) * limit.unit(system).per_metric
    stricter = limit._replace(value=limit.value + (-margin if limit.is_upper else margin))
    if stricter.value > 0 or limit.variable == "temperature":
        return is_clear(stricter, around)
    return now - (episode.gone_since or now) >= SETTLED and is_clear(limit, around)


class ToldWarning(BaseModel, frozen=True):
    """An official warning that has been told. Its updates have new ids, so it is known by these."""

    event: str
    rank: int
    start: float
    end: float


def follow_warnings(
    told: Sequence[ToldWarning], alerts: Sequence[Alert], now: float
) -> tuple[list[ToldWarning], list[Alert]]:
    """Return what to remember, and the alerts that are new or have become more severe."""
    known, new = [each for each in told if each.end > now], []
    for alert in alerts:
        start = alert.starts.timestamp() if alert.starts else hour_of(now)
        last = alert.ends or alert.expires
        end = last.timestamp() if last else hour_of(now) + DAY
        for at, each in enumerate(known):
            overlaps = start <= each.end + UNBROKEN_SECONDS and each.start <= end
            if overlaps and each.event == alert.event and each.rank <= alert.rank:
                known[at] = each.model_copy(update={"end": max(each.end, end)})
                break
        else:
            known.append(ToldWarning(event=alert.event, rank=alert.rank, start=start, end=end))
            new.append(alert)
    return known, new
