"""Looks at the watches, and tells their owners what has changed, or that nobody is looking.

A watch's notices and its memory of them are saved in one transaction, and only if the watch is as
it was when it was read. So two workers never make the same notice, and a crash loses none.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import structlog
from django.db import OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tools.weather.answers import limits, warnings, wording
from tools.weather.answers.all_clear import assess
from tools.weather.answers.envelope import SIMULATED, Provenance, attribution
from tools.weather.answers.limits import SiteWeather, Status
from tools.weather.answers.places import Site
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import episodes
from tools.weather.domain.alerts import joined
from tools.weather.domain.clock import DAY, HOUR, Interval, hour_of
from tools.weather.domain.limits import Limit
from tools.weather.models import Watch
from tools.weather.watches import notices
from tools.weather.watches.fetching import Round
from tools.weather.watches.notices import WATCHES, Draft
from tools.weather.watches.terms import SiteState, Terms, some_of
from weathermcp.family import number_setting
from weathermcp.family.notices import lost_access, watchdog_job
from weathermcp.family.simulation import is_demo
from weathermcp.family.upstream import health_check, sleep

WATCH_INTERVAL_SECONDS = number_setting("WATCH_INTERVAL_SECONDS", 300, least=1, most=3600)

UNCHECKED_AFTER = 3 * HOUR
LOOK_BEYOND = DAY  # Past the lead time, so that a notice can say how long a breach lasts.
KEPT_STOPPED = timedelta(days=30)
UPDATED_AT_ONCE = 500
PAUSE_SECONDS = 0.01  # After each watch, so that a round leaves the processor to callers.
NOBODY_LOOKED = "The server's worker has not looked at it."

log = structlog.get_logger()
_one_round = threading.Lock()


class SiteLook(NamedTuple):
    """What one look at one site found."""

    state: SiteState
    first_breach: int | None = None  # When the earliest within the lead time begins.
    is_warned: bool = False
    has_no_hours: bool = False  # No watched hour is within the lead time.
    doubt: str = ""  # Why it could not be checked in full.
    drafts: Sequence[Draft] = ()


def all_watches() -> QuerySet[Watch]:
    return Watch.objects.in_this_mode().select_related("owner__key", "owner__person", "key")


def check_all() -> None:
    """Check every watch, unless an earlier round of checks is still running."""
    if _one_round.acquire(blocking=False):
        try:
            _check_all()
        finally:
            _one_round.release()


def _check_all() -> None:
    watched = _still_running(all_watches().order_by("pk"))
    fetched, unchanged = Round(watched), []
    # Those without warnings go first, so that a slow source of warnings does not hold them up.
    for watch, terms in sorted(watched, key=lambda each: bool(each[1].warning_level)):
        with _isolated(watch):
            if not look(watch, terms, fetched.weather, fetched.warnings):
                unchanged.append(watch.pk)
        sleep(PAUSE_SECONDS)
    now = timezone.now()
    for first in range(0, len(unchanged), UPDATED_AT_ONCE):
        some = Watch.objects.filter(pk__in=unchanged[first : first + UPDATED_AT_ONCE])
        some.update(looked_at=now, checked_at=now)


@contextmanager
def _isolated(watch: Watch) -> Iterator[None]:
    """Keep a fault in one watch from stopping the others. Its owner is told if that lasts."""
    try:
        yield
    except OperationalError:
        raise
    except Exception:
        log.exception("unexpected error", watch=watch.pk)


def _still_running(watches: Iterable[Watch]) -> list[tuple[Watch, Terms]]:
    """Stop those whose date has passed or whose owner has lost access, and return the others."""
    running = []
    reasons: dict[str, str] = {}
    for watch in watches:
        with _isolated(watch):
            terms, owner = Terms.model_validate(watch.terms), watch.owner
            if owner.id not in reasons:
                reasons[owner.id] = lost_access(owner, WATCHES)
            reason = reasons[owner.id]
            if terms.is_over(time.time()) or owner.is_revoked:
                _end(watch, terms, reason or "its last day has passed")
            elif not reason:
                running.append((watch, terms))
            elif not watch.stopped:
                told = SiteState(
                    unchecked_since=watch.checked_at.timestamp(), is_told_unchecked=True
                )
                last = notices.stopped(terms, reason, may_resume=True)
                _save(watch, [told] * len(terms.points), [last], stopped=reason, status="unknown")
            elif timezone.now() - watch.looked_at > KEPT_STOPPED:
                _end(watch, terms, reason)
    return running


@transaction.atomic
def _end(watch: Watch, terms: Terms, reason: str) -> None:
    watch.owner.lock()
    if Watch.objects.filter(pk=watch.pk).delete()[0]:
        notices.send(watch, [notices.stopped(terms, reason)])


@transaction.atomic
def _save(
    watch: Watch, states: Sequence[SiteState], drafts: Sequence[Draft], **fields: Any
) -> None:
    watch.owner.lock()
    unchanged = Watch.objects.filter(pk=watch.pk, revision=watch.revision)
    state = [each.model_dump(exclude_defaults=True) for each in states]
    if unchanged.update(revision=watch.revision + 1, state=state, **fields):
        notices.send(watch, drafts)


def _states(watch: Watch, terms: Terms) -> list[SiteState]:
    return list(map(SiteState.model_validate, watch.state or [{}] * len(terms.points)))


# One watch


def look(
    watch: Watch,
    terms: Terms,
    weather_at: Callable[[Site, Terms], SiteWeather],
    warnings_at: Callable[[Site], WarningCheck],
) -> bool:
    """Check the watch, and save what has changed. Return False if only its timestamps would."""
    now, before, looks = time.time(), _states(watch, terms), []
    for site, name, state in zip(terms.sites, terms.names, before, strict=True):
        found = SiteLook(state)
        if terms.limits:
            found = _at_limits(found, terms, weather_at(site, terms), name, int(now))
        if terms.warning_level:
            found = _at_warnings(found, terms, site, warnings_at(site), name, now)
        looks.append(found)
    status, seen = _status(looks), _seen(terms, looks)
    drafts = [draft for each in looks for draft in each.drafts]
    states, lapses = _follow_lapses(watch, terms, looks, now)
    drafts += _tell_of_lapses(terms, looks, lapses, status, seen)
    is_as_it_was = (states, status, seen, "") == (before, watch.status, watch.seen, watch.stopped)
    if is_as_it_was and not any(each.doubt for each in looks) and not drafts:
        return False
    checked = min(each.unchecked_since or now for each in states)
    times = {"looked_at": _at(now), "checked_at": _at(checked)}
    _save(watch, states, drafts, status=status, seen=seen, stopped="", **times)
    return True


def _at_limits(
    found: SiteLook, terms: Terms, weather: SiteWeather, name: str, now: int
) -> SiteLook:
    site, criteria = weather.site, terms.criteria
    lead = Interval(now, now + terms.lead_hours * HOUR)

    def check(start: int, end: int, *only: Limit) -> limits.Finding:
        asked = criteria._replace(limits=only) if only else criteria
        return limits.check(weather, terms.intervals(site, Interval(hour_of(start), end)), asked)

    finding = check(now, lead.end + 1)
    found = found._replace(
        first_breach=finding.breaches[0].span.start if finding.status == "breached" else None,
        has_no_hours=not finding.verdict.hours,
        doubt=finding.doubt,
    )
    if weather.forecast is None or not (finding.breaches or found.state.episodes):
        return found

    def is_clear(limit: Limit, during: Interval) -> bool:
        """Stale data, or a fallback's six-hour steps, can show a breach but cannot clear one."""
        then = check(*during, limit)
        return then.status == "within" and not then.is_coarse

    horizon = hour_of(lead.end + LOOK_BEYOND)
    news = episodes.follow(
        found.state.episodes,
        check(now, horizon).breaches,
        criteria.limits,
        criteria.system,
        lead,
        horizon,
        is_clear,
    )
    drafts, standing = [], news.standing
    # One that has simply passed is no news while another stands.
    if ended := [each for each in news.ended if now < each.start or not standing]:
        drafts.append(notices.cleared(terms, site, name, ended, standing, lead, finding.doubt))
    if news.breaches:
        credit = Provenance.of(weather.forecast, site.place).as_text()
        source = wording.sentences(finding.doubt if finding.is_stale else "", credit)
        drafts.append(notices.breach(terms, site, name, news, source))
    return found._replace(
        state=found.state.model_copy(update={"episodes": news.episodes}), drafts=drafts
    )


def _at_warnings(
    found: SiteLook, terms: Terms, site: Site, check: WarningCheck, name: str, now: float
) -> SiteLook:
    assessed = assess(site, check)
    is_complete = not (assessed.state in ("unchecked", "not_covered") or assessed.gaps)
    if not is_complete:
        doubt = warnings.uncertainties(assessed._replace(unmatched=()), site, site.language)
        doubt = doubt or "Official warnings could not be checked."
        found = found._replace(doubt=wording.sentences(found.doubt, doubt))
    alerts, unmatched = (
        [each for each in some if terms.wants(each)]
        for some in (assessed.alerts, assessed.unmatched)
    )
    told, new = episodes.follow_warnings(
        found.state.warnings, alerts, unmatched, now, is_complete=is_complete
    )
    drafts = list(found.drafts)
    if new and check.served:
        credits = warnings.credits_of(check.served, new, site.place.zone)
        credit = SIMULATED if is_demo() else f"Source: {attribution(*credits).rstrip('.')}."
        certain, possible = (
            joined([each for each in some if each in new], by_area=False)
            for some in (alerts, unmatched)
        )
        drafts.append(notices.warning(site, name, certain, possible, credit))
    state = found.state.model_copy(update={"warnings": told})
    return found._replace(state=state, is_warned=bool(alerts or unmatched), drafts=drafts)


def _status(looks: Sequence[SiteLook]) -> Status:
    if any(each.first_breach or each.is_warned for each in looks):
        return "breached"
    return "unknown" if any(each.doubt for each in looks) else "within"


def _seen(terms: Terms, looks: Sequence[SiteLook]) -> str:
    """What the watch sees, in a sentence or two."""
    named = list(zip(terms.names, looks, strict=True))
    starts = sorted((each.first_breach, at) for at, each in enumerate(looks) if each.first_breach)
    breached = [
        f"{terms.names[at]} from {wording.moment(start, terms.sites[at].place.zone)}"
        for start, at in starts
    ]
    warned = [name for name, each in named if each.is_warned]
    doubts = {name: each.doubt for name, each in named if each.doubt}
    seen = wording.sentences(
        f"Forecast to be out of limits: {some_of(breached)}." if breached else "",
        f"Under an official warning: {some_of(warned)}." if warned else "",
        f"Not known for {some_of(list(doubts))}: {next(iter(doubts.values()))}" if doubts else "",
    )
    if not seen and all(each.has_no_hours for each in looks):
        return "No watched hour is within the lead time."
    return seen or ("No breach is forecast." if terms.limits else "No such warning is out.")


# Gaps in the checks, which an owner must hear of so that silence means safe


class Lapses(NamedTuple):
    """The sites whose going unchecked is news, each with the time of its last check."""

    overdue: dict[str, float]
    untold: dict[str, float]  # Checked again after a long gap, which nobody was told of.
    resumed: dict[str, float]


def _follow_lapses(
    watch: Watch, terms: Terms, looks: Sequence[SiteLook], now: float
) -> tuple[list[SiteState], Lapses]:
    states, lapses = [], Lapses({}, {}, {})
    for name, each in zip(terms.names, looks, strict=True):
        since = each.state.unchecked_since or watch.looked_at.timestamp()
        is_long, was_told = now - since >= UNCHECKED_AFTER, each.state.is_told_unchecked
        if was_told and not each.doubt:
            lapses.resumed[name] = since
        elif is_long and not was_told:
            (lapses.overdue if each.doubt else lapses.untold)[name] = since
        changes = {
            "unchecked_since": since if each.doubt else None,
            "is_told_unchecked": bool(each.doubt) and (was_told or is_long),
        }
        states.append(each.state.model_copy(update=changes))
    return states, lapses


def _tell_of_lapses(
    terms: Terms, looks: Sequence[SiteLook], lapses: Lapses, status: Status, seen: str
) -> Iterator[Draft]:
    overdue, untold, resumed = lapses
    if overdue:
        reason = looks[terms.names.index(next(iter(overdue)))].doubt
        yield notices.unchecked(terms, list(overdue), min(overdue.values()), reason)
    if untold:
        yield notices.gap(terms, list(untold), min(untold.values()), seen)
    # A new breach at a site shows by itself that its checks have resumed.
    told = {draft.place for each in looks for draft in each.drafts if draft.kind == "breach"}
    if names := [name for name in resumed if name not in told]:
        yield notices.resumed(names, status, seen)


def _overdue() -> QuerySet[Watch]:
    return all_watches().filter(stopped="", checked_at__lte=_at(time.time() - UNCHECKED_AFTER))


@watchdog_job
def tell_of_neglected_watches() -> None:
    """Tell owners that their watches are not being checked, when the worker has stopped."""
    for watch, terms in _still_running(filter(is_neglected, _overdue())):
        with _isolated(watch):
            looks = [SiteLook(state, doubt=NOBODY_LOOKED) for state in _states(watch, terms)]
            states, lapses = _follow_lapses(watch, terms, looks, time.time())
            if drafts := list(_tell_of_lapses(terms, looks, lapses, "unknown", "")):
                _save(watch, states, drafts, status="unknown", seen=NOBODY_LOOKED)


@health_check("watches", "Watches")
def unchecked_watches() -> str | None:
    if not (running := all_watches().filter(stopped="").count()):
        return None
    count = _overdue().count()
    return f"{count} of {running} could not be checked for three hours or more" if count else ""


def is_neglected(watch: Watch) -> bool:
    """Whether the worker has missed more than one round."""
    return time.time() - watch.looked_at.timestamp() > 2 * WATCH_INTERVAL_SECONDS.value + 300


def current(watch: Watch) -> tuple[Status, str]:
    """A watch's status and its description, for display. It is unknown after a lapse."""
    if watch.stopped:
        return "unknown", f"It has stopped, as {watch.stopped}."
    if is_neglected(watch):
        age = wording.duration(time.time() - watch.looked_at.timestamp())
        return "unknown", f"The server's worker has not looked at it for {age}."
    status: Status = watch.status  # type: ignore[assignment]
    return status, watch.seen


def _at(instant: float) -> datetime:
    return datetime.fromtimestamp(instant, UTC)
