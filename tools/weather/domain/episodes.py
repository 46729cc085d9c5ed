"""Follows breaches and warnings from one forecast to the next, so that each is told only once.

A forecast moves a breach by an hour, splits it, or drops it just under the limit and brings it
back. All of that is one episode, which stands from its notice until it is clearly gone. It is told
again only if what was told would now catch its owner out.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from pydantic import BaseModel

from tools.weather.domain.alerts import Alert
from tools.weather.domain.clock import DAY, HOUR, Interval, hour_of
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

NEVER = 2**53

IsClear = Callable[[Limit, Interval], bool]


class Episode(BaseModel, frozen=True):
    """A breach that has been told. Episodes are stored, so a new field needs a default."""

    limit: str  # Its name.
    start: int
    end: int  # As it was told, or later if it has lasted longer.
    told: tuple[Interval, ...] = ()  # Every time that its notices have named.
    may_last_longer: bool = False  # It was told so, since it reached the end of what was looked at.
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
    ended: list[Episode]  # Those that have passed, or are no longer forecast.
    is_an_update: bool = False  # Whether the breaches replace some that were told before.
    may_last_longer: bool = False

    @property
    def standing(self) -> list[Episode]:
        return _standing(self.episodes)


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
    now, news, unseen = lead.start, News([], [], []), list(episodes)
    groups = [
        (group, [each for each in episodes if each.is_near(group)]) for group in _grouped(breaches)
    ]
    outdated = {
        episode
        for group, near in groups
        if _is_a_surprise(group, _standing(near), system, lead)
        for episode in _standing(near)
    }
    for group, near in groups:
        standing, seen = _standing(near), [each for each in near if each in unseen]
        begins = group[0].span.start
        if standing and outdated.isdisjoint(standing):
            # An episode grows only as it is lived through. Otherwise a forecast that joins two
            # nights' frosts for a moment would hide the second one.
            lived = hour_of(now) + HOUR if begins <= now else 0
            seen = _standing(seen)
            news.episodes.extend(
                each.model_copy(update={"end": max(each.end, lived), "gone_since": None})
                for each in seen
            )
        elif standing or begins <= lead.end:
            news.episodes.append(told := _as_told(group, near, now, horizon))
            news = news._replace(
                breaches=[*news.breaches, *group],
                is_an_update=news.is_an_update or bool(standing),
                may_last_longer=news.may_last_longer or told.may_last_longer,
            )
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


def _standing(episodes: Sequence[Episode]) -> list[Episode]:
    return [each for each in episodes if not each.is_withdrawn]


def _as_told(group: Sequence[Breach], near: Sequence[Episode], now: int, horizon: int) -> Episode:
    """The episode for a notice. It keeps what was told before, so small changes send no repeat."""
    standing, end = _standing(near), group[-1].span.end
    earlier = (span for each in standing for span in each.told if now < span.end + SAME_EPISODE)
    return Episode(
        limit=group[0].limit.name,
        start=group[0].span.start,
        end=end,
        told=tuple(dict.fromkeys([*earlier, *(breach.span for breach in group)])),
        may_last_longer=horizon < end + SAME_EPISODE,
        told_excess=max(
            [*(each.excess for each in group), *(each.told_excess for each in standing)]
        ),
        has_come_back=any(each.is_withdrawn or each.has_come_back for each in near),
    )


def _is_a_surprise(
    group: Sequence[Breach], episodes: Sequence[Episode], system: System, lead: Interval
) -> bool:
    """Whether a breach within the lead time is far from the told times, or far worse."""
    if not episodes or group[0].span.start > lead.end:
        return False
    told = [span for each in episodes for span in each.told]
    told += [Interval(each.end, NEVER) for each in episodes if each.may_last_longer]
    if all(group[0].span.start < span.start - SAME_EPISODE for span in told):
        return True

    def is_told(hour: int, give_or_take: int) -> bool:
        return any(span.start - give_or_take <= hour < span.end + give_or_take for span in told)

    margin, excess = _margin(group[0].limit, system), max(each.told_excess for each in episodes)
    much_worse = max(2 * excess, excess + MUCH_WORSE * margin) or math.inf
    return any(
        breach.excess >= much_worse
        or not any(is_told(hour, SLACK) for hour in breach.span.hours)
        or not all(is_told(hour, SAME_EPISODE) for hour in breach.span.hours)
        for breach in group
        if breach.span.start <= lead.end and breach.excess > margin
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
    """A warning that has been told. Its updates have new ids, so these fields identify it."""

    event: str
    rank: int
    start: float
    end: float | None  # None if no end was given.
    stands_until: float = NEVER  # By its latest update.
    is_certain: bool = True  # False if its area only may include the place.

    @classmethod
    def of(cls, alert: Alert, now: float, *, is_certain: bool) -> Self:
        end = alert.ends.timestamp() if alert.ends else now if alert.is_overdue else None
        expires = alert.expires.timestamp() + DAY if alert.expires else NEVER
        return cls(
            event=alert.event,
            rank=alert.rank,
            start=alert.starts.timestamp() if alert.starts else hour_of(now),
            end=end,
            stands_until=alert.ends.timestamp() if alert.ends else expires,
            is_certain=is_certain,
        )

    def covers(self, later: Self) -> bool:
        """Whether a later message overlaps it, and is no worse, and not much sooner or longer."""
        return (
            (self.event == later.event and self.rank <= later.rank)
            and (self.is_certain or not later.is_certain)
            and (later.start < self.stands_until and self.start < later.stands_until)
            and self.start - SAME_EPISODE <= later.start
            and (later.end or NEVER) <= (self.end or NEVER) + SAME_EPISODE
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
    kept, new = [] if is_complete else [each for each in told if now < each.stands_until], []
    for alert in (*certain, *possible):
        seen = ToldWarning.of(alert, now, is_certain=alert in certain)
        if earlier := next((each for each in (*told, *kept) if each.covers(seen)), None):
            kept.append(
                earlier.model_copy(update=seen.model_dump(include={"rank", "stands_until"}))
            )
        else:
            kept.append(seen)
            new.append(alert)
    return list(dict.fromkeys(kept)), new
