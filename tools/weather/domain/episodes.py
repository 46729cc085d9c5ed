"""Follows breaches and warnings from one forecast to the next, so that each is told only once.

A forecast moves a breach by an hour, splits it, or drops it just under the limit and brings it
back. All of that is one episode, which stands from its notice until it is clearly gone. It is told
again only if what was told would now catch its owner out.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from tools.weather.domain.alerts import Alert
from tools.weather.domain.clock import HOUR, Interval, hour_of
from tools.weather.domain.limits import Breach, Limit
from tools.weather.domain.units import System

SAME_EPISODE = 6 * HOUR  # Breaches of one limit that are less far apart than this are one.
SLACK = 3 * HOUR  # A breach may move this far from its told time unremarked.
# What is within a forecast's wobble, in metric units. An episode ends early only once the forecast
# is this far inside the limit.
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
MUCH_WORSE = 4  # In margins.
SETTLED = 3 * HOUR  # A limit such as "dry" has no room for a margin, so it must hold this long.

IsClear = Callable[[Limit, Interval], bool]


class Episode(BaseModel, frozen=True):
    """A breach that has been told. Episodes are stored, so a new field needs a default."""

    limit: str  # Its name.
    start: int
    end: int  # As it was told, or later if it has lasted longer.
    told_end: int | None = None  # None if it was told that it may last longer.
    told_excess: float = 0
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
    updated: list[Limit]  # The limits of those breaches that replace what was told before.
    ended: list[Episode]  # Those that have passed, or are no longer forecast.


def follow(
    episodes: Sequence[Episode],
    breaches: Sequence[Breach],
    limits: Sequence[Limit],
    system: System,
    lead: Interval,
    horizon: int,
    is_clear: IsClear,
) -> News:
    """Compare the episodes with the latest forecast's breaches.

    `lead` begins now, and `breaches` reach to `horizon`. `is_clear` says whether every watched hour
    of an interval is known to keep within a limit.
    """
    now, news = lead.start, News([], [], [], [])
    unseen = list(episodes)
    for group in _grouped(breaches):
        start, end = group[0].span.start, group[-1].span.end
        near = [each for each in episodes if each.is_near(group)]
        standing = [each for each in near if not each.is_withdrawn]
        if standing and not _is_a_surprise(group, standing, system, lead):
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
            told = Episode(
                limit=group[0].limit.name,
                start=start,
                end=end,
                told_end=end if end < horizon else None,
                told_excess=max(breach.excess for breach in group),
                has_come_back=is_back,
            )
            news.episodes.append(told)
            news.updated.extend([group[0].limit] if standing else [])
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


def _margin(limit: Limit, system: System) -> float:
    return MARGINS.get(limit.variable, 0) * limit.unit(system).per_metric


def _is_a_surprise(
    group: Sequence[Breach], told: Sequence[Episode], system: System, lead: Interval
) -> bool:
    """Whether a breach within the lead time is much sooner, later, longer or worse than told."""
    start, end = min(each.start for each in told), max(each.told_end or math.inf for each in told)
    margin, excess = _margin(group[0].limit, system), max(each.told_excess for each in told)
    much_worse = max(2 * excess, excess + MUCH_WORSE * margin) or math.inf
    if group[0].span.start < start - SAME_EPISODE:
        return group[0].span.start <= lead.end
    return any(
        each.excess >= much_worse
        or not (start - SLACK < each.span.end <= end + SAME_EPISODE)
        or each.span.start >= end + SLACK
        for each in group
        if each.span.start <= lead.end and each.excess > margin
    )


def _has_ended(episode: Episode, limit: Limit, system: System, now: int, is_clear: IsClear) -> bool:
    if episode.has_come_back and now < episode.end:
        return False
    around = Interval(
        max(hour_of(now), episode.start - SAME_EPISODE), max(now, episode.end) + SAME_EPISODE
    )
    if now >= episode.end + SAME_EPISODE:
        return is_clear(limit, Interval(hour_of(now), hour_of(now) + HOUR))
    margin = _margin(limit, system)
    stricter = limit._replace(value=limit.value + (-margin if limit.is_upper else margin))
    if stricter.value > 0 or limit.variable == "temperature":
        return is_clear(stricter, around)
    return now - (episode.gone_since or now) >= SETTLED and is_clear(limit, around)


class ToldWarning(BaseModel, frozen=True):
    """An official warning as it was told. Its updates have new ids, so it is known by these."""

    event: str
    rank: int
    start: float
    end: float | None  # None if no end was given.
    is_certain: bool  # False if its area only may include the place.

    def covers(self, later: "ToldWarning") -> bool:
        """Whether a later message says nothing that is worse, or much sooner or longer."""
        end, later_end = self.end or math.inf, later.end or later.start
        return (
            (self.event == later.event and self.rank <= later.rank)
            and (self.is_certain or not later.is_certain)
            and self.start - SAME_EPISODE <= later.start < end
            and later_end <= end + SAME_EPISODE
        )


def follow_warnings(
    told: Sequence[ToldWarning],
    certain: Sequence[Alert],
    possible: Sequence[Alert],
    now: float,
    *,
    is_complete: bool,
) -> tuple[list[ToldWarning], list[Alert]]:
    """Return what to remember, and the alerts that are news.

    A warning that a complete reading lacks has been lifted, so one like it is news again.
    """
    kept, new = [] if is_complete else list(told), []
    for alert in (*certain, *possible):
        seen = ToldWarning(
            event=alert.event,
            rank=alert.rank,
            start=alert.starts.timestamp() if alert.starts else hour_of(now),
            end=alert.ends.timestamp() if alert.ends else None,
            is_certain=alert in certain,
        )
        if earlier := next((each for each in (*told, *kept) if each.covers(seen)), None):
            kept.append(earlier.model_copy(update={"rank": seen.rank}))
        else:
            kept.append(seen)
            new.append(alert)
    return list(dict.fromkeys(kept)), new
