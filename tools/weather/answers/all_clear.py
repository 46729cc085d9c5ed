"""Decides what is known of a place's warnings.

Every tool calls `assess`, so that one function alone can give an all-clear.
"""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tools.weather.answers.places import Site
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.alerts import BORDER_KM, Alert, Alerts, not_over
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import country_code_of, is_near_a_border
from tools.weather.sources.feeds import towns
from tools.weather.sources.feeds.feed import Feed

# An all-clear needs data no older than this. MET Norway's Expires header can forbid a new request
# for longer, so data that the cache calls fresh may still be too old.
JUST_READ_SECONDS = 600
# How far from its point a place of each kind may reach into another country.
REACH_KM = {"mountain": BORDER_KM, "island": towns.SURROUNDINGS_KM}

State = Literal[
    "not_looked_for",  # Warnings are switched off, or the asked time has passed.
    "not_covered",  # There is no source for the place.
    "unchecked",  # The source failed, or has not answered yet.
    "unsure",  # No warning is known to apply, but one may.
    "some",  # At least one warning applies.
    "none",  # The all-clear.
]
# Why there may be warnings that are not known. `answers.warnings` has a sentence for each.
Gap = Literal["unread", "frozen", "old", "one_point", "ashore", "border"]


class Assessment(NamedTuple):
    state: State
    alerts: Sequence[Alert] = ()
    unmatched: Sequence[Alert] = ()  # Warnings whose area may or may not include the place.
    gaps: Sequence[Gap] = ()
    is_whole_area: bool = False  # Whether it is for all of a country, a region or a county.
    is_verbatim: bool = False  # Whether the source's terms forbid shortening its texts.
    has_others: bool = False  # Whether there are warnings for other times than the asked ones.


def assess(
    site: Site,
    check: WarningCheck,
    intervals: Sequence[Interval] | None = None,
    *,
    at_sea: bool = False,
) -> Assessment:
    """Find the warnings for the intervals, or without intervals all that are not over.

    The state is "none" only if the source was just read, its whole reply was understood, it was
    asked about all of the place or area, and it had nothing that applies or may apply there.
    """
    now, served = time.time(), check.served
    # A source drops a warning when it is over, so it says nothing of hours that have passed.
    if check.coverage == "off" or (intervals and intervals[-1].end <= now):
        return Assessment("not_looked_for")
    if served is None:
        return Assessment("unchecked" if check.coverage == "covered" else "not_covered")
    data: Feed | Alerts = served.data
    found, is_whole_area = _for_site(data, site, check.area_code, at_sea=at_sea)
    if not found.is_covered:
        return Assessment("not_covered")

    def at_that_time(alerts: Sequence[Alert]) -> list[Alert]:
        current = not_over(alerts, now)
        return [each for each in current if not intervals or each.holds_during(intervals)]

    alerts, unmatched = at_that_time(found.alerts), at_that_time(found.unmatched)
    is_one_point = site.is_wider_than_its_point and not is_whole_area
    if is_one_point and isinstance(data, Feed) and not site.may_span_countries:
        # If the whole country has no warning, it does not matter how far the place extends.
        is_one_point = bool(at_that_time(data.everywhere().alerts))
    knows_the_sea = not data.is_for_land if isinstance(data, Feed) else is_whole_area
    has_gap: dict[Gap, bool] = {
        "unread": not found.is_whole,
        "frozen": isinstance(data, Feed) and data.may_be_frozen,
        "old": not served.encoded.is_younger_than(JUST_READ_SECONDS),
        "one_point": is_one_point,
        # A service that is not a feed answers for the exact point. If that point is in a country,
        # it is ashore or close inshore, and says nothing of the open sea. Nor does a feed for land.
        "ashore": at_sea and not knows_the_sea and bool(country_code_of(site.place)),
        "border": _may_be_abroad(data, site),
    }
    gaps = [gap for gap in has_gap if has_gap[gap]]
    state: State = "some" if alerts else "unsure" if unmatched or gaps else "none"
    has_others = len(found.alerts) > len(alerts)
    return Assessment(state, alerts, unmatched, gaps, is_whole_area, found.is_verbatim, has_others)


def _may_be_abroad(data: Feed | Alerts, site: Site) -> bool:
    """Whether the place may lie, or reach, beyond the country whose warnings were read."""
    if km := REACH_KM.get(site.place.kind):
        return is_near_a_border(site.place, km)
    return isinstance(data, Feed) and towns.may_be_abroad(data.country_code, site.place)


def _for_site(
    data: Feed | Alerts, site: Site, area_code: str, *, at_sea: bool
) -> tuple[Alerts, bool]:
    """Select the site's warnings, and say whether they are those of a whole area."""
    if isinstance(data, Alerts):  # The service has already selected them.
        return data, bool(area_code)
    area = site.resolved.area
    if area and area.code == data.country_code:
        return data.everywhere(), True
    footprint = towns.footprint_of(site.place, area.name, area.code) if area else None
    if footprint is None and site.is_wider_than_its_point:
        footprint = towns.surroundings(data.country_code, site.place)
    return data.at(site.place, footprint, at_sea=at_sea), bool(footprint and footprint.is_exact)
