"""Gets the weather of the watched places, within their quarter of Open-Meteo's quota.

Watches share the callers' cache and batches, so a place costs the same however many watch it.
"""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import structlog

from tools.weather.answers import wording
from tools.weather.answers.limits import SiteWeather
from tools.weather.answers.places import Site
from tools.weather.datasets import warning_checks
from tools.weather.datasets.catalogue import FORECAST, FORECAST_EXTRAS
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.domain.location import Location
from tools.weather.models import Watch
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import forecast
from tools.weather.watches.terms import Terms
from weathermcp.family import Call, Caller, Unavailable
from weathermcp.family.datasets import Dataset, Served
from weathermcp.family.notices import record_background_work
from weathermcp.family.upstream import (
    RESERVED,
    Deadline,
    ShareSpent,
    UpstreamError,
    as_a_tenant,
    run_all,
)

SHARE = 0.25  # Of the quota. The priority RESERVED holds the fetches to that share.
FREE_PLAN_AGE = 2 * HOUR
ROUND_SECONDS = 120  # Data that would become too old during a round is fetched before it.
FALLBACK_AGE = 1800  # A fallback's forecast lacks some variables, so it is replaced sooner.
WARNING_SECONDS = 240  # For all the places together. A country's feed can take half a minute.
WARNINGS_AT_ONCE = 4
NOT_FETCHED = "Nothing newer could be fetched."
SHARE_SPENT = "The watches have used their quarter of Open-Meteo's quota for now."
OVER_QUOTA = "The watches no longer all fit in their quarter of Open-Meteo's quota."

_WEIGHTS: dict[Dataset[Location, Any], float] = {
    FORECAST: forecast.WEIGHT,
    FORECAST_EXTRAS: forecast.EXTRAS_WEIGHT,
}

log = structlog.get_logger()

Need = tuple[Dataset[Location, Any], str]  # A dataset, and the id of a place.
Watched = Sequence[tuple[Watch, Terms]]


# The quota


def max_age() -> float:
    """The age up to which a watch trusts a forecast."""
    fresh = FORECAST.fresh_seconds()
    return fresh if open_meteo.is_paid() else max(fresh, FREE_PLAN_AGE)


def _refresh_age() -> float:
    return max(max_age() - ROUND_SECONDS, max_age() / 2)


def capacity() -> float | None:
    """How many places' forecasts the watches can keep fresh. None on a plan without limits."""
    limits = open_meteo.quota().limits
    if not limits["day"]:
        return None
    calls_a_day = SHARE * min(limits["day"], limits["month"] / 31)
    return calls_a_day / (forecast.WEIGHT * DAY / _refresh_age())


def cost(all_terms: Iterable[Terms]) -> float:
    """What these watches take together, in places. One with extra variables counts for more."""
    return _cost({need for terms in all_terms for need, _ in _needs(terms)})


def _cost(needs: Iterable[Need]) -> float:
    return sum(_WEIGHTS[dataset] / forecast.WEIGHT for dataset, _ in needs)


def _needs(terms: Terms) -> Iterator[tuple[Need, Location]]:
    datasets: list[Dataset[Location, Any]] = [FORECAST] if terms.limits else []
    datasets += [FORECAST_EXTRAS] if terms.criteria.extras else []
    return (((each, site.subject.id), site.subject) for each in datasets for site in terms.sites)


# One round


class Round:
    """The weather and the warnings for one look at the watches. Each place is read once."""

    def __init__(self, watched: Watched) -> None:
        self._started = time.time()
        self._places: dict[Need, Location] = {}
        self._payers: defaultdict[Need, set[int | None]] = defaultdict(set)
        self._failures: dict[Dataset[Location, Any], str] = {}
        self._read: dict[Need, Served[Any] | None] = {}
        room, spent = capacity(), 0.0
        for watch, terms in watched:  # The oldest first, in case the plan has shrunk.
            needs = dict(_needs(terms))
            more = _cost(needs.keys() - self._places.keys())
            if room is None or spent + more <= room + 1e-6:
                spent += more
                self._places |= needs
                for need in needs:
                    self._payers[need].add(watch.key_id)
        self._charge(watched, self._refresh())
        self._watched = watched

    def weather(self, site: Site, terms: Terms) -> SiteWeather:
        weather = SiteWeather(site, self._stored(FORECAST, site.subject))
        dataset: Dataset[Location, Any] = FORECAST
        if weather.forecast and not weather.forecast.is_stale:
            if not weather.lacks(terms.criteria):
                return weather
            dataset = FORECAST_EXTRAS
            weather = weather._replace(extras=self._stored(dataset, site.subject))
            if weather.extras and not weather.extras.is_stale:
                return weather
        if (dataset, site.subject.id) not in self._places:
            return weather._replace(failure=OVER_QUOTA)
        return weather._replace(failure=self._failures.get(dataset, NOT_FETCHED))

    def warnings(self, site: Site) -> WarningCheck:
        return self._warnings[site.place.id, site.language]

    @cached_property
    def _warnings(self) -> dict[tuple[str, str | None], WarningCheck]:
        sites = {
            (site.place.id, site.language): site
            for _, terms in self._watched
            if terms.warning_level
            for site in terms.sites
        }
        # In a new order each time, so that no place is always among those for which time runs out.
        order = random.sample(list(sites), len(sites))
        with Deadline.after(WARNING_SECONDS):
            checks = run_all(
                lambda at: _warnings_in_a_round(sites[at]), order, at_once=WARNINGS_AT_ONCE
            )
        return dict(zip(order, checks, strict=True))

    def _stored(self, dataset: Dataset[Location, Any], place: Location) -> Served[Any] | None:
        if (need := (dataset, place.id)) not in self._read:
            served = dataset.read(place, younger_than=max(dataset.usable_seconds(), 2 * max_age()))
            # Its age is taken at the start, so that a slow round does not make its own data stale.
            oldest = max_age() + time.time() - self._started
            is_stale = served and not served.encoded.is_younger_than(oldest)
            self._read[need] = served and replace(served, is_stale=bool(is_stale))
        return self._read[need]

    def _refresh(self) -> float:
        """Fetch what is getting old, and return how much of the quota that took."""
        with as_a_tenant("watches") as costs:
            for dataset in _WEIGHTS:
                places = [place for (each, _), place in self._places.items() if each is dataset]
                try:
                    dataset.refresh_many(
                        places,
                        RESERVED,
                        older_than=_refresh_age(),
                        fallback_older_than=min(FALLBACK_AGE, _refresh_age()),
                    )
                except ShareSpent:
                    self._failures[dataset] = SHARE_SPENT
                except UpstreamError as error:
                    self._failures[dataset] = dataset.unavailable(error).problem
                except Exception:  # What is stored can still be checked.
                    log.exception("unexpected error")
        return sum(costs)

    def _charge(self, watched: Watched, quota_used: float) -> None:
        """Add the cost to the keys' usage. Keys that watch the same place share its cost evenly."""
        if quota_used <= 0:
            return
        fetched = [
            need
            for need, place in self._places.items()
            if (served := self._stored(need[0], place))
            and served.encoded.fetched_at >= self._started
        ]
        shares: defaultdict[int | None, float] = defaultdict(float)
        counts: Counter[int | None] = Counter()
        for need in fetched:
            for key_id in self._payers[need]:
                shares[key_id] += _cost([need]) / len(self._payers[need])
                counts[key_id] += 1
        keys, whole = {watch.key_id: watch.key for watch, _ in watched}, _cost(fetched)
        for key_id, share in shares.items():
            summary = f"Fetched {wording.counted(counts[key_id], 'forecast')} for watches."
            record_background_work(keys[key_id], "watch", quota_used * share / whole, summary)


def _warnings_in_a_round(site: Site) -> WarningCheck:
    try:
        return warnings_at(site, Call(Caller("watches", frozenset())))
    except Exception:  # One place must not stop the others.
        log.exception("unexpected error")
        return WarningCheck("covered")


def warnings_at(site: Site, call: Call) -> WarningCheck:
    """Wait for the site's warnings. If that fails, they count as unchecked."""
    try:
        return warning_checks.in_full(site.resolved, site.language, call)
    except Unavailable:
        return WarningCheck("covered")
